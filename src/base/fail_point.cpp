#include "base/fail_point.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/fail.hpp"
#include "base/strings.hpp"

namespace rowhaul {

void fail_point(std::string_view name) {
    static const char* const setting = std::getenv("ROWHAUL_FAIL_AT");
    static const Strings parts = split(setting == nullptr ? "" : setting, ':');
    static std::atomic<std::int64_t> reached = 0;
    if (parts.size() != 3 || parts[0] != name || ++reached != to_integer(parts[1])) return;
    if (parts[2] == "kill" || parts[2] == "stop") {
        std::raise(parts[2] == "kill" ? SIGKILL : SIGSTOP);
        return;
    }
    fail(parts[2] == "transient" ? ErrorKind::transient : ErrorKind::failed,
         "stopped at the fail point {}", name);
}

}  // namespace rowhaul
