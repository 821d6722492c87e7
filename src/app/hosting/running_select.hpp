#pragma once

#include <atomic>
#include <mutex>

#include "app/hosting/running_command.hpp"
#include "data/arrow/stream.hpp"

namespace rowhaul::hosting {

/// Some rows, in Arrow's types. They can be exported any number of times.
struct ArrowBatch {
    Columns columns;
    Batch batch;

    bridge::Owned<ArrowArray> array() const;
    bridge::Owned<ArrowArrayStream> stream() const;
};

bridge::Owned<ArrowSchema> arrow_schema(const Columns& columns);

/// A statement whose rows one consumer takes, from any thread. It reads a few batches ahead.
class RunningSelect {
public:
    /// Waits for the columns. While it waits, here and later, it calls `check_host` now and then,
    /// which throws to stop the statement.
    RunningSelect(Request request, std::function<void()> check_host);
    RunningSelect(const RunningSelect&) = delete;
    ~RunningSelect() { close(); }

    const Columns& columns() const { return columns_; }
    /// Nothing after the last batch. Once it has failed, it fails each time.
    std::optional<ArrowBatch> next();
    /// Returns once the statement has stopped, on the server too.
    void close();

    /// Refuses if a consumer has taken rows, since another would get only a part.
    void check_unread() const;
    /// Makes `consumer` the one that reads, or refuses it.
    void claim(const void* consumer);
    /// Closes, if `consumer` is the one that reads.
    void leave(const void* consumer);

private:
    RunningCommand::Event await();

    RunningCommand command_;
    std::function<void()> check_host_;
    Clock::time_point next_check_;
    Columns columns_;
    std::atomic<const void*> consumer_ = nullptr;
    std::mutex mutex_;
    bool ended_ = false;
    std::optional<Error> failure_;
};

/// Its reading is done within `waiting`. Releasing a stream that has given rows stops the
/// statement.
bridge::Owned<ArrowArrayStream> arrow_stream(std::shared_ptr<RunningSelect> rows,
                                             void (*waiting)(const std::function<void()>& step));

}  // namespace rowhaul::hosting
