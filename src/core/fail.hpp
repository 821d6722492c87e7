#pragma once

#include <format>
#include <utility>

#include "rowhaul/error.hpp"

namespace rowhaul {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, std::format_string<Args...> message, Args&&... args) {
    throw Error(kind, std::format(message, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail(std::format_string<Args...> message, Args&&... args) {
    fail(ErrorKind::failed, message, std::forward<Args>(args)...);
}

/// Runs `step`, and puts `context` before the message of an error from it.
template <class Step>
decltype(auto) in_context(const std::string& context, Step&& step) {
    try {
        return std::forward<Step>(step)();
    } catch (const Error& error) {
        throw Error(error.kind(), context + ": " + error.what(), error.column());
    }
}

}  // namespace rowhaul
