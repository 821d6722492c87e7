#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.hpp"
#include "base/fail.hpp"

namespace rowhaul {

[[noreturn, gnu::noinline]] inline void fail_malformed(std::string_view what) {
    fail("the server sent a malformed {}", what);
}

/// Takes fields from the front of a server's message, and never reads past its end.
class WireReader {
public:
    explicit WireReader(std::string_view bytes) : rest_(bytes) {}

    std::string_view rest() const { return rest_; }
    bool done() const { return rest_.empty(); }

    std::string_view bytes(std::size_t count) {
        if (rest_.size() < count) [[unlikely]]
            fail_malformed("message: it is cut short");
        const std::string_view taken(rest_.data(), count);
        rest_.remove_prefix(count);
        return taken;
    }
    std::uint8_t byte() { return static_cast<std::uint8_t>(bytes(1)[0]); }
    template <class T>
    T little() {
        return load<T>(bytes(sizeof(T)).data());
    }
    template <class T>
    T big() {
        return load_big_endian<T>(bytes(sizeof(T)).data());
    }
    /// These two take up to eight bytes.
    std::uint64_t little(std::size_t count) {
        std::uint64_t value = 0;
        const auto taken = bytes(count);
        for (std::size_t i = count; i-- > 0;) value = value << 8 | std::uint8_t(taken[i]);
        return value;
    }
    std::uint64_t big(std::size_t count) {
        std::uint64_t value = 0;
        for (const char each : bytes(count)) value = value << 8 | std::uint8_t(each);
        return value;
    }
    std::string_view up_to_nul() {
        const auto text = bytes(rest_.find('\0'));
        rest_.remove_prefix(1);
        return text;
    }

private:
    std::string_view rest_;
};

}  // namespace rowhaul
