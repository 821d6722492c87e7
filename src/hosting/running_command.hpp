#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <thread>

#include "bridge/abi.hpp"
#include "hosting/request.hpp"

namespace rowhaul::hosting {

/// A table that the host hands over as a copy's source.
struct Frame {
    std::string name;
    bridge::Owned<ArrowArrayStream> stream;
    /// Its arrays exist already, so holding on to all of them costs nothing.
    bool is_in_memory = false;
};

/// A command on a thread of its own, which leaves the host's thread free for signals and callbacks.
/// Dropping it cancels the command, and does not wait.
class RunningCommand {
public:
    explicit RunningCommand(Request request, std::optional<Frame> frame = {});
    RunningCommand(const RunningCommand&) = delete;
    ~RunningCommand();

    /// Returns the report, as JSON, once the command has ended. The frame is read in here, since
    /// its producer may be tied to the host's thread.
    std::optional<std::string> wait(std::chrono::milliseconds span);
    void cancel();
    /// JSON, or nothing if it draws or has not begun.
    std::optional<std::string> progress() const;

private:
    struct State;

    std::optional<Frame> frame_;
    std::shared_ptr<State> state_;
    std::jthread thread_;
};

}  // namespace rowhaul::hosting
