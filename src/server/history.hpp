#pragma once

#include <array>

#include "server/clock.hpp"
#include "server/order.hpp"
#include "server/store.hpp"

namespace rowhaul::server {

constexpr std::array end_statuses{Status::ok,   Status::rejects,   Status::failed, Status::usage,
                                  Status::busy, Status::cancelled, Status::timeout};

/// A run as it is stored. The texts are JSON, as the API gives it.
struct Record {
    RunId id = 0;
    std::string status;
    /// Empty until then.
    std::string ended_at;
    std::string summary;
    std::string report;
    std::string samples;
};

struct RunFilter {
    /// Values of the columns name, kind, status and started_by.
    std::map<std::string, std::string> equal;
    RunId before = std::numeric_limits<RunId>::max();
    std::int64_t limit = 0;
};

/// What the runs have left behind.
class History {
public:
    enum class Entries { log, rejects };

    /// Marks the runs that a crash cut off as failed.
    explicit History(Store& store);

    /// `describe` gets the new run's id. A run that `is_result` can be its name's last result.
    void add(const Order& order, bool is_result, const std::function<Record(RunId)>& describe);
    /// Does nothing to a run that has ended.
    void save(const Record& record);
    void log(RunId run, std::string_view level, const std::string& text);
    /// Each is the members of a JSON object.
    void add_entries(Entries kind, RunId run, const Strings& entries);

    std::optional<Record> find(RunId run);
    /// With only their ids and summaries.
    std::vector<Record> list(const RunFilter& filter);
    Strings entries(Entries kind, RunId run, std::int64_t after, std::int64_t limit);
    /// By name, with no reports or samples.
    std::map<std::string, Record> last_results() const;
    /// Keeps each name's last result, however old.
    void forget_before(Time time);

    /// The syncs that are to carry on after a restart.
    std::vector<Order> following();
    void set_following(const Order& order, bool follows);

private:
    void fail_unfinished();

    Store& store_;
    mutable std::mutex mutex_;
    std::map<std::string, Record> last_results_;
};

}  // namespace rowhaul::server
