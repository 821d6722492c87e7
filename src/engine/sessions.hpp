#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

#include "connector/connection.hpp"
#include "rowhaul/error.hpp"

namespace rowhaul {

using Connections = std::vector<std::shared_ptr<Connection>>;

struct Databases {
    std::shared_ptr<Database> source;
    std::shared_ptr<Database> target;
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
    Sessions(Databases databases, const Cancellation& cancellation);

    Database& database(Side side) const {
        return side == Side::source ? *databases_.source : *databases_.target;
    }
    const Databases& databases() const { return databases_; }
    /// A target can be opened `for_reading`, as a source is.
    std::shared_ptr<Connection> open(Side side, bool for_reading = false);
    /// The source and the target, at once. A fault of the source comes first.
    std::pair<std::shared_ptr<Connection>, std::shared_ptr<Connection>> open_both();
    /// A connection to any database. Errors start with `name`.
    std::shared_ptr<Connection> open(std::shared_ptr<Database> database, Side role,
                                     const std::string& name);
    /// Fewer if the server takes no more.
    Connections open_up_to(Side side, std::size_t count, bool for_reading = false);
    /// Has a connection from elsewhere interrupted with the rest.
    void include(const std::shared_ptr<Connection>& connection);
    /// The sessions that were opened on the target's server.
    Strings target_sessions() const;

    void stop(const Error& reason);
    /// Throws the reason, if there is one.
    void check() const;
    std::stop_token token() const { return stopped_.get_token(); }
    void sleep(std::chrono::milliseconds span) const;
    /// Runs `work` to its end even if the run is cancelled meanwhile.
    void shielded(const std::function<void()>& work);

    /// Runs `work` on this many threads, and throws the first fault.
    void in_parallel(std::size_t threads, const std::function<void(std::size_t thread)>& work);
    /// Shares out the items among the connections.
    void for_each(std::size_t items, const Connections& connections,
                  const std::function<void(std::size_t item, Connection&)>& work);

private:
    Databases databases_;
    mutable std::mutex mutex_;
    std::vector<std::weak_ptr<Connection>> open_;
    Strings target_sessions_;
    std::optional<Error> reason_;
    bool shielded_ = false;
    std::stop_source stopped_;
    std::stop_callback<std::function<void()>> on_cancel_;
};

/// The exception being handled, as one of ours.
Error current_error();

}  // namespace rowhaul
