#pragma once

#include <functional>
#include <memory>

namespace rowhaul {

/// A connection's socket. If the client waits and nothing moves, the server is asked over another
/// connection whether it is working. If it is not, or cannot be reached, the socket is cut.
class WatchedSocket {
public:
    explicit WatchedSocket(int descriptor);
    WatchedSocket(const WatchedSocket&) = delete;
    ~WatchedSocket();

    /// Until this is called, a silent socket is cut without asking.
    void ask_when_silent(std::function<bool()> is_working);

    struct State;
    struct EndWait {
        void operator()(State* state) const;
    };
    using Wait = std::unique_ptr<State, EndWait>;
    Wait wait() const;

    /// Counts bytes that were taken from a stream of rows. Servers send a few kilobytes at a time,
    /// and waking this thread for each costs both sides, so now and then it lets more gather.
    void took(std::size_t bytes) {
        taken_ += bytes;
        if (taken_ >= gathered_bytes) gather();
    }

    /// Makes every call on the connection fail, from any thread.
    void cut() const;
    bool went_silent() const;

private:
    static constexpr int gathered_bytes = 192 << 10;

    void gather();

    std::shared_ptr<State> state_;
    std::size_t taken_ = 0;
};

}  // namespace rowhaul
