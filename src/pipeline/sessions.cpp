#include "pipeline/sessions.hpp"

#include <atomic>
#include <future>

#include "base/background.hpp"
#include "base/fail.hpp"
#include "base/units.hpp"
#include "plan/naming.hpp"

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

Sessions::Sessions(Endpoints ends, const Cancellation& cancellation)
    : ends_(std::move(ends)),
      on_cancel_(cancellation.token(), [this, &cancellation] { stop(cancellation.reason()); }) {}

std::shared_ptr<Source> Sessions::open_source() {
    return open("source", [source = ends_.source] { return source->open_source(); });
}

Sources Sessions::open_sources(std::size_t count) {
    return open_up_to(count, [this] { return open_source(); });
}

std::shared_ptr<Target> Sessions::open_target() {
    return open("target", [target = ends_.target] { return target->open_target(); });
}

std::shared_ptr<Source> Sessions::open_read_back() {
    return open("target", [target = ends_.target->read_back()] { return target->open_source(); });
}

std::pair<std::shared_ptr<Source>, std::shared_ptr<Target>> Sessions::open_both() {
    auto target = std::async(std::launch::async, [this] { return open_target(); });
    try {
        auto source = open_source();
        return {std::move(source), target.get()};
    } catch (const Error& error) {
        // A target that does not answer must not hold up the error.
        stop(error);
        throw;
    }
}

void Sessions::include(const std::shared_ptr<Session>& session) {
    {
        const std::scoped_lock lock(mutex_);
        open_.push_back(session);
    }
    check();
}

Error Sessions::stop(const Error& reason) {
    std::vector<std::future<void>> interrupts;
    {
        const std::scoped_lock lock(mutex_);
        if (reason_) return *reason_;
        reason_ = reason;
        if (shielded_) return reason;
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
    return reason;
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

void Sessions::lock(const TableName& table, const std::function<bool()>& try_lock,
                    std::chrono::milliseconds patience) const {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!try_lock()) {
        if (std::chrono::steady_clock::now() > deadline)
            fail(ErrorKind::busy, "table {}: another load is writing to it; nothing was done",
                 shown(table));
        sleep(25ms);
    }
}

void lock_tables(const Sessions& sessions, Target& target, std::span<const TableName> tables) {
    for (const TableName& table : tables)
        sessions.lock(table, [&] { return target.try_lock(table); });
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
