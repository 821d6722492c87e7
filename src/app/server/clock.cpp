#include "app/server/clock.hpp"

#include "base/format.hpp"

namespace rowhaul::server {

Time now() {
    return std::chrono::floor<Time::duration>(std::chrono::system_clock::now());
}

std::string stamp(Time time) {
    return formatted("{:%FT%T}Z", time);
}

double seconds_between(Time from, Time to) {
    return std::chrono::duration<double>(to - from).count();
}

}  // namespace rowhaul::server
