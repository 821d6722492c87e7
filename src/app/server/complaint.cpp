#include "app/server/complaint.hpp"

#include "base/format.hpp"
#include "pipeline/outcome.hpp"

namespace rowhaul::server {

void or_complain(std::string_view doing, const std::function<void()>& step) {
    try {
        step();
    } catch (...) {
        std::fputs(formatted("rowhaul: {}: {}\n", doing, message_of(current_error())).c_str(),
                   stderr);
    }
}

}  // namespace rowhaul::server
