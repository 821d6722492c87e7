#pragma once

#include <cstdint>
#include <string_view>

#include "data/batch.hpp"

namespace rowhaul {

/// A value of Kind::dynamic: one byte for its class, then its content.
struct Dynamic {
    enum Class : char { integer, real, text, blob };

    explicit Dynamic(std::string_view stored)
        : type(static_cast<Class>(stored[0])), bytes(stored.data() + 1, stored.size() - 1) {}

    std::int64_t as_integer() const { return load<std::int64_t>(bytes.data()); }
    double as_real() const { return load<double>(bytes.data()); }

    template <class Number>
    static void push_number(Values& out, Class type, Number value) {
        char* at = out.open_value().room(1 + sizeof value);
        *at = type;
        store(at + 1, value);
        out.open_value().end_at(at + 1 + sizeof value);
        out.end_value();
    }
    static void push_bytes(Values& out, Class type, std::string_view value) {
        out.open_value().put(type);
        out.push_bytes(value);
    }

    Class type;
    std::string_view bytes;
};

}  // namespace rowhaul
