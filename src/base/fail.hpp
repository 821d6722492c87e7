#pragma once

#include <stop_token>
#include <utility>

#include "base/format.hpp"
#include "rowhaul/error.hpp"

namespace rowhaul {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, std::format_string<const Args&...> message,
                       const Args&... args) {
    throw Error(kind, formatted(message, args...));
}

template <class... Args>
[[noreturn]] void fail(std::format_string<const Args&...> message, const Args&... args) {
    fail(ErrorKind::failed, message, args...);
}

/// Throws once the run is stopped.
inline void check_going(const std::stop_token& stop) {
    if (stop.stop_requested()) fail(ErrorKind::cancelled, "cancelled");
}

/// Runs `action`, and puts `context` before the message of an error from it.
template <class Action>
decltype(auto) in_context(const std::string& context, Action&& action) {
    try {
        return std::forward<Action>(action)();
    } catch (const Error& error) {
        throw Error(error.kind(), context + ": " + error.what(), error.column());
    }
}

}  // namespace rowhaul
