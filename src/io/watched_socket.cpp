#include "io/watched_socket.hpp"

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "base/units.hpp"
#include "rowhaul/error.hpp"

namespace rowhaul {

struct WatchedSocket::State {
    /// Our own descriptor: the client library may close its one at any time.
    int socket = -1;
    std::atomic<int> waits = 0;
    std::atomic<std::uint64_t> waits_ended = 0;
    std::atomic<bool> silent = false;

    std::mutex mutex;
    std::condition_variable changed;
    bool closed = false;
    std::function<bool()> is_working;

    /// Grows whenever anything happens. Nothing for a socket that is not TCP's.
    std::optional<std::uint64_t> progress() const {
        tcp_info info{};
        socklen_t size = sizeof info;
        if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return std::nullopt;
        return info.tcpi_bytes_acked + info.tcpi_bytes_received + waits_ended;
    }
};

namespace {

using State = WatchedSocket::State;

std::chrono::milliseconds check_interval() {
    const char* setting = std::getenv("ROWHAUL_SILENCE");
    return parse_span(setting == nullptr ? "" : setting).value_or(std::chrono::seconds(15)) / 3;
}

bool shows_life(const std::function<bool()>& is_working) {
    try {
        return is_working && is_working();
    } catch (const Error& error) {
        // A server that refuses the question is at least there.
        return error.kind() != ErrorKind::transient;
    }
}

void watch(const std::shared_ptr<State>& state) {
    std::unique_lock lock(state->mutex);
    std::optional<std::uint64_t> last;
    int strikes = 0;
    while (!state->changed.wait_for(lock, check_interval(), [&] { return state->closed; })) {
        const auto progress = state->progress();
        if (!progress) return;
        if (std::exchange(last, progress) != progress || state->waits == 0) {
            strikes = 0;
            continue;
        }
        const auto is_working = state->is_working;
        lock.unlock();
        strikes = shows_life(is_working) ? 0 : strikes + 1;
        lock.lock();
        // Twice, since the answer may have been on its way the first time.
        if (state->closed || strikes < 2 || state->progress() != last) continue;
        state->silent = true;
        shutdown(state->socket, SHUT_RDWR);
        return;
    }
}

}  // namespace

WatchedSocket::WatchedSocket(int descriptor) : state_(std::make_shared<State>()) {
    state_->socket = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    // Detached, so that closing a connection never waits for a question to a dead server.
    std::thread(watch, state_).detach();
}

WatchedSocket::~WatchedSocket() {
    const std::scoped_lock lock(state_->mutex);
    state_->closed = true;
    close(state_->socket);
    state_->changed.notify_all();
}

void WatchedSocket::ask_when_silent(std::function<bool()> is_working) {
    const std::scoped_lock lock(state_->mutex);
    state_->is_working = std::move(is_working);
}

void WatchedSocket::EndWait::operator()(State* state) const {
    --state->waits;
    ++state->waits_ended;
}

WatchedSocket::Wait WatchedSocket::wait() const {
    ++state_->waits;
    return Wait(state_.get());
}

void WatchedSocket::gather() {
    taken_ = 0;
    const auto wake_at = [&](int bytes) {
        setsockopt(state_->socket, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
    };
    wake_at(gathered_bytes);
    pollfd readable{state_->socket, POLLIN, 0};
    // Briefly, since the rows may be at their end.
    poll(&readable, 1, 2);
    wake_at(1);
}

void WatchedSocket::cut() const {
    shutdown(state_->socket, SHUT_RDWR);
}

bool WatchedSocket::went_silent() const {
    return state_->silent;
}

}  // namespace rowhaul
