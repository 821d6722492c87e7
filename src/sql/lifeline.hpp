#pragma once

#include <mutex>

#include "sql/connection.hpp"

namespace rowhaul {

/// How a database keeps a lifeline. In each statement, $id stands for a session's number.
struct LifelineSql {
    /// Gives no row if the server ends a dead client's statement by itself.
    std::string_view own_id;
    /// Takes a lock that says: this session's client lives. Gives whether it got it.
    std::string_view vouch;
    /// Takes a lock that says: a lifeline vouches for me.
    std::string_view mark;
    /// This user's working sessions that are marked, and that nobody vouches for.
    std::string_view abandoned;
    std::string_view kill;
};

extern const LifelineSql mysql_lifeline;
extern const LifelineSql postgres_lifeline;

/// Some servers notice that a client is dead only when its statement ends, and keep its locks until
/// then. An idle connection ends at once, so one vouches for the sessions that lock tables or build
/// indexes. The next run ends those that have lost their lifeline.
class Lifeline {
public:
    /// Runs statements on a connection, which it may own.
    using Query = std::function<Rows(const std::string&)>;
    /// Makes a bare connection. It may be called after the lifeline is gone.
    using Open = std::function<Query()>;
    Lifeline(const LifelineSql& sql, Open open) : sql_(sql), open_(std::move(open)) {}

    struct Keeper;

    /// One connection's part. Without a lifeline it does nothing.
    class Session {
    public:
        /// `id` spares asking the server for it.
        Session(Connection& connection, std::shared_ptr<Lifeline> lifeline, std::string id = {})
            : connection_(connection), lifeline_(std::move(lifeline)), id_(std::move(id)) {}

        /// Calls `lock`, and again if its holder may have been a dead run's session.
        bool try_lock(const std::function<bool()>& lock);
        /// Call this before each statement that may write.
        void before(std::string_view sql);

    private:
        void enrol(bool starts_keeper);

        Connection& connection_;
        std::shared_ptr<Lifeline> lifeline_;
        std::string id_;
        std::shared_ptr<Keeper> keeper_;
        bool settled_ = false;
    };

private:
    const LifelineSql& sql_;
    Open open_;
    std::mutex mutex_;
    /// The idle connection lasts as long as a session needs it.
    std::weak_ptr<Keeper> keeper_;
};

}  // namespace rowhaul
