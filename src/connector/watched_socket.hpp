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

    /// Makes every call on the connection fail, from any thread.
    void cut() const;
    bool went_silent() const;

private:
    std::shared_ptr<State> state_;
};

}  // namespace rowhaul
