#include "engine/sessions.hpp"

#include <atomic>
#include <future>

#include "core/background.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"

namespace rowhaul {

using namespace std::chrono_literals;

Cancellation::Cancellation(const std::stop_token& user,
                           std::optional<std::chrono::milliseconds> timeout)
    : user_(user), timeout_(timeout), on_user_(user, [this] { source_.request_stop(); }) {
    if (!timeout) return;
    timer_ = std::jthread([this](const std::stop_token& finished) {
        if (sleep_unless_stopped(finished, *timeout_)) source_.request_stop();
    });
}

Error Cancellation::reason() const {
    if (user_.stop_requested() || !timeout_) return {ErrorKind::cancelled, "cancelled"};
    return {ErrorKind::timeout,
            formatted("stopped at the --timeout of {}", format_span(*timeout_))};
}

void Cancellation::sleep(std::chrono::milliseconds span) const {
    if (!sleep_unless_stopped(token(), span)) throw reason();
}

Sessions::Sessions(Databases databases, const Cancellation& cancellation)
    : databases_(std::move(databases)),
      on_cancel_(cancellation.token(), [this, &cancellation] { stop(cancellation.reason()); }) {}

std::shared_ptr<Connection> Sessions::open(std::shared_ptr<Database> database, Side role,
                                           const std::string& name) {
    check();
    auto connecting =
        in_background([database = std::move(database), role] { return database->connect(role); });
    while (connecting.wait_for(20ms) != std::future_status::ready) check();
    auto connection = in_context(name, [&] { return connecting.get(); });
    include(connection);
    return connection;
}

std::shared_ptr<Connection> Sessions::open(Side side, bool for_reading) {
    if (side == Side::source) return open(databases_.source, side, "source");
    auto connection = open(databases_.target, for_reading ? Side::source : side, "target");
    const std::scoped_lock lock(mutex_);
    target_sessions_.push_back(connection->session());
    return connection;
}

std::pair<std::shared_ptr<Connection>, std::shared_ptr<Connection>> Sessions::open_both() {
    auto target = std::async(std::launch::async, [this] { return open(Side::target); });
    try {
        auto source = open(Side::source);
        return {std::move(source), target.get()};
    } catch (const Error& error) {
        // A target that does not answer must not hold up the error.
        stop(error);
        throw;
    }
}

void Sessions::include(const std::shared_ptr<Connection>& connection) {
    {
        const std::scoped_lock lock(mutex_);
        open_.push_back(connection);
    }
    check();
}

Connections Sessions::open_up_to(Side side, std::size_t count, bool for_reading) {
    std::vector<std::future<std::shared_ptr<Connection>>> opening;
    for (std::size_t i = 0; i < count; ++i)
        opening.push_back(
            std::async(std::launch::async, [=, this] { return open(side, for_reading); }));
    Connections connections;
    for (auto& each : opening) {
        try {
            connections.push_back(each.get());
        } catch (const Error&) {
            check();
        }
    }
    return connections;
}

Strings Sessions::target_sessions() const {
    const std::scoped_lock lock(mutex_);
    return target_sessions_;
}

void Sessions::stop(const Error& reason) {
    std::vector<std::future<void>> interrupts;
    {
        const std::scoped_lock lock(mutex_);
        if (reason_) return;
        reason_ = reason;
        if (shielded_) return;
        for (const auto& each : open_) {
            if (auto connection = each.lock()) {
                interrupts.push_back(in_background(
                    [connection]() mutable { std::exchange(connection, nullptr)->interrupt(); }));
            }
        }
    }
    stopped_.request_stop();
    // A server that does not answer must not hold up the end.
    const auto deadline = std::chrono::steady_clock::now() + 1s;
    for (const auto& interrupt : interrupts) interrupt.wait_until(deadline);
}

void Sessions::check() const {
    const std::scoped_lock lock(mutex_);
    if (reason_ && !shielded_) throw Error(*reason_);
}

void Sessions::sleep(std::chrono::milliseconds span) const {
    sleep_unless_stopped(token(), span);
    check();
}

void Sessions::shielded(const std::function<void()>& work) {
    {
        const std::scoped_lock lock(mutex_);
        if (reason_) throw Error(*reason_);
        shielded_ = true;
    }
    const auto lower_shield = [this](Sessions*) {
        const std::scoped_lock lock(mutex_);
        shielded_ = false;
    };
    const std::unique_ptr<Sessions, decltype(lower_shield)> shield(this, lower_shield);
    work();
}

void Sessions::in_parallel(std::size_t threads, const std::function<void(std::size_t)>& work) {
    {
        std::vector<std::jthread> running;
        for (std::size_t thread = 0; thread < threads; ++thread) {
            running.emplace_back([&, thread] {
                try {
                    work(thread);
                } catch (...) {
                    stop(current_error());
                }
            });
        }
    }
    check();
}

void Sessions::for_each(std::size_t items, const Connections& connections,
                        const std::function<void(std::size_t, Connection&)>& work) {
    std::atomic<std::size_t> next = 0;
    in_parallel(std::min(items, connections.size()), [&](std::size_t thread) {
        for (std::size_t item = next++; item < items; item = next++) {
            check();
            work(item, *connections[thread]);
        }
    });
}

Error current_error() {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return {ErrorKind::exhausted, "out of memory; lower --memory or --jobs"};
    } catch (const std::exception& error) {
        return {ErrorKind::failed, std::string("unexpected fault: ") + error.what()};
    }
}

}  // namespace rowhaul
