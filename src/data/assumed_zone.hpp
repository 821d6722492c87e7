#pragma once

#include <chrono>

#include "data/text_form.hpp"

namespace rowhaul {

/// Makes instants of timestamps that have no zone, as a written type asks. For one thread.
class AssumedZone {
public:
    explicit AssumedZone(const Type& instant);

    /// Changes a local time to UTC. One that is no single instant is refused.
    ValueError to_utc(std::int64_t& timestamp);

private:
    const std::chrono::time_zone* zone_;
    /// Local seconds that have the offset of the last value.
    std::int64_t from_ = 0;
    std::int64_t until_ = 0;
    std::int64_t offset_ = 0;
};

/// Values without a zone cannot be taken for UTC.
inline bool minds_zone(const Type& type) {
    return type.needs_zone || !type.assumed_zone.empty();
}

}  // namespace rowhaul
