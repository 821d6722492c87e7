#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "app/server/clock.hpp"

namespace rowhaul::server {

struct Sample {
    Time at;
    std::uint64_t rows = 0;
    /// Of a sync that follows the log.
    std::optional<double> lag_seconds;
    std::uint64_t behind_bytes = 0;
};

/// A run's progress over time, in bounded room: the latest samples as they came, and the older
/// ones merged evenly. Merging keeps the worst lag.
class Samples {
public:
    void add(const Sample& sample);
    /// Rows a second, over the last few samples.
    double recent_rate() const;
    std::string to_json(Time start) const;

private:
    void age(const Sample& sample);

    std::deque<Sample> recent_;
    std::vector<Sample> older_;
    /// How many samples each of `older_` stands for, and the last of them so far.
    std::size_t stride_ = 1;
    std::size_t in_last_ = 1;
};

}  // namespace rowhaul::server
