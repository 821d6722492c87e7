#include "app/server/runs/samples.hpp"

#include "app/server/http.hpp"

namespace rowhaul::server {
namespace {

constexpr std::size_t max_recent = 120;
constexpr std::size_t max_older = 480;

Sample merged(const Sample& earlier, const Sample& later) {
    return {later.at, later.rows, std::max(earlier.lag_seconds, later.lag_seconds),
            std::max(earlier.behind_bytes, later.behind_bytes)};
}

/// A run that starts over counts its rows again.
double rate_between(const Sample& earlier, const Sample& later) {
    if (later.at <= earlier.at || later.rows <= earlier.rows) return 0;
    return static_cast<double>(later.rows - earlier.rows) / seconds_between(earlier.at, later.at);
}

}  // namespace

void Samples::add(const Sample& sample) {
    recent_.push_back(sample);
    if (recent_.size() <= max_recent) return;
    age(recent_.front());
    recent_.pop_front();
}

void Samples::age(const Sample& sample) {
    if (in_last_ < stride_) {
        older_.back() = merged(older_.back(), sample);
        ++in_last_;
        return;
    }
    if (older_.size() == max_older) {
        for (std::size_t i = 0; i < max_older / 2; ++i)
            older_[i] = merged(older_[2 * i], older_[2 * i + 1]);
        older_.resize(max_older / 2);
        stride_ *= 2;
    }
    older_.push_back(sample);
    in_last_ = 1;
}

double Samples::recent_rate() const {
    if (recent_.empty()) return 0;
    return rate_between(recent_[recent_.size() - std::min<std::size_t>(recent_.size(), 5)],
                        recent_.back());
}

std::string Samples::to_json(Time start) const {
    Strings items;
    Sample before{start};
    const auto add = [&](const Sample& sample) {
        items.push_back(formatted(
            R"({{"at":"{}","seconds":{},"rows":{},"rows_per_second":{:.1f},"lag_seconds":{},)"
            R"("behind_bytes":{}}})",
            stamp(sample.at), seconds_between(start, sample.at), sample.rows,
            rate_between(before, sample),
            sample.lag_seconds ? formatted("{:.3f}", *sample.lag_seconds) : "null",
            sample.lag_seconds ? std::to_string(sample.behind_bytes) : "null"));
        before = sample;
    };
    std::ranges::for_each(older_, add);
    std::ranges::for_each(recent_, add);
    return json_array(items);
}

}  // namespace rowhaul::server
