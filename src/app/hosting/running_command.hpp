#pragma once

#include <unistd.h>

#include <chrono>
#include <memory>
#include <optional>
#include <thread>
#include <variant>

#include "app/hosting/request.hpp"
#include "data/arrow/abi.hpp"
#include "data/batch.hpp"
#include "data/schema.hpp"

namespace rowhaul::hosting {

using Clock = std::chrono::steady_clock;
using Columns = std::shared_ptr<const std::vector<Column>>;

/// A table that the host hands over as a copy's source.
struct HandedTable {
    std::string name;
    bridge::Owned<ArrowArrayStream> stream;
    /// A `files::Frame::Keeping`: "held", "if_needed" or "at_once".
    std::string keeping;
};

/// A command on a thread of its own, which leaves the host's thread free for signals and callbacks.
/// Dropping it cancels the command, and does not wait.
class RunningCommand {
public:
    /// The last event is the report, as JSON. `select` first gives its columns, then its batches.
    using Event = std::variant<std::string, Columns, Batch>;

    explicit RunningCommand(Request request, std::optional<HandedTable> table = {});
    RunningCommand(const RunningCommand&) = delete;
    ~RunningCommand();

    /// A handed table is read in here, since its producer may be tied to the host's thread.
    std::optional<Event> wait_until(Clock::time_point deadline);
    void cancel();
    /// This is a forked child, which has the parent's sockets but not its threads.
    bool is_inherited() const { return getpid() != process_; }
    /// JSON, or nothing if it draws or has not begun.
    std::optional<std::string> progress() const;

private:
    struct Shared;

    void pass_next_array();

    std::optional<HandedTable> table_;
    std::shared_ptr<Shared> shared_;
    std::optional<std::string> report_;
    pid_t process_ = getpid();
    std::jthread thread_;
};

}  // namespace rowhaul::hosting
