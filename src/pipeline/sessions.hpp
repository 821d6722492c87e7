#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

#include "api/target.hpp"
#include "base/background.hpp"
#include "base/fail.hpp"
#include "rowhaul/error.hpp"

namespace rowhaul {

struct Endpoints {
    std::shared_ptr<SourceEndpoint> source;
    std::shared_ptr<TargetEndpoint> target;
    /// For the other addresses that a transform writes to.
    std::function<std::shared_ptr<TargetEndpoint>(const std::string& address)> open_other;
};

/// The user's wish to stop, or the time limit.
class Cancellation {
public:
    Cancellation(const std::stop_token& user, std::optional<std::chrono::milliseconds> timeout);

    std::stop_token token() const { return source_.get_token(); }
    Error reason() const;
    /// Returns early, by throwing, if the run is cancelled.
    void sleep(std::chrono::milliseconds span) const;

private:
    std::stop_source source_;
    std::stop_token user_;
    std::optional<std::chrono::milliseconds> timeout_;
    std::stop_callback<std::function<void()>> on_user_;
    std::jthread timer_;
};

/// The connections of one attempt. The first fault, or a cancellation, stops them all.
class Sessions {
public:
    Sessions(Endpoints ends, const Cancellation& cancellation);

    const Endpoints& ends() const { return ends_; }

    std::shared_ptr<Source> open_source();
    std::shared_ptr<Target> open_target();
    /// A reader of the target. It must have a `read_back`.
    std::shared_ptr<Source> open_read_back();
    /// The source and the target, at once. A fault of the source comes first.
    std::pair<std::shared_ptr<Source>, std::shared_ptr<Target>> open_both();
    /// Any other connection. `connect` may outlast the call, and its errors get `name` before them.
    template <class Connect>
    auto open(const std::string& name, Connect connect) {
        check();
        auto connecting = in_background(std::move(connect));
        while (connecting.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
            check();
        auto session = in_context(name, [&] { return connecting.get(); });
        include(session);
        return session;
    }
    /// Calls `open_one` so many times at once. Gives fewer if the server takes no more.
    template <class Open>
    auto open_up_to(std::size_t count, const Open& open_one) {
        std::vector<std::future<std::invoke_result_t<Open>>> opening;
        while (opening.size() < count) opening.push_back(std::async(std::launch::async, open_one));
        std::vector<std::invoke_result_t<Open>> opened;
        for (auto& each : opening) {
            try {
                opened.push_back(each.get());
            } catch (const Error&) {
                check();
            }
        }
        return opened;
    }
    Sources open_sources(std::size_t count);
    /// Has a connection from elsewhere interrupted with the rest.
    void include(const std::shared_ptr<Session>& session);

    /// Returns the first reason that was given.
    Error stop(const Error& reason);
    /// Throws the reason, if there is one.
    void check() const;
    std::stop_token token() const { return stopped_.get_token(); }
    void sleep(std::chrono::milliseconds span) const;
    /// Runs `work` to its end even if the run is cancelled meanwhile.
    void shielded(const std::function<void()>& work);

    /// Runs `work` on this many threads, and throws the first fault.
    void in_parallel(std::size_t threads, const std::function<void(std::size_t thread)>& work);
    /// Shares out the items among the connections.
    template <class Connection, class Work>
    void for_each(std::size_t items, const std::vector<std::shared_ptr<Connection>>& connections,
                  const Work& work) {
        std::atomic<std::size_t> next = 0;
        in_parallel(std::min(items, connections.size()), [&](std::size_t thread) {
            for (std::size_t item = next++; item < items; item = next++) {
                check();
                work(item, *connections[thread]);
            }
        });
    }
    /// Calls `try_lock` until it succeeds, or throws `busy`. A server takes a moment to notice that
    /// a killed run is gone.
    void lock(const TableName& table, const std::function<bool()>& try_lock,
              std::chrono::milliseconds patience = std::chrono::milliseconds(700)) const;

private:
    Endpoints ends_;
    mutable std::mutex mutex_;
    std::vector<std::weak_ptr<Session>> open_;

    std::optional<Error> reason_;
    bool shielded_ = false;
    std::stop_source stopped_;
    std::stop_callback<std::function<void()>> on_cancel_;
};

/// As `Sessions::lock`, in this order.
void lock_tables(const Sessions& sessions, Target& target, std::span<const TableName> tables);

/// The exception being handled, as one of ours.
Error current_error();

}  // namespace rowhaul
