#pragma once

#include "connectors/postgres/link.hpp"

// The two ways to get a slot's messages. A walsender sends each one by itself, which costs several
// times as much as decoding it; a query sends them in bulk, but decodes from the slot's start.

namespace rowhaul::postgres {

std::string lsn_text(std::uint64_t position);

struct FeedItem {
    enum class Form {
        message,
        /// Everything before `position` has been sent.
        progress,
        /// Nothing came for a moment.
        silence,
        /// The query has ended.
        end,
    };
    Form form;
    /// Valid until the next item.
    std::string_view message;
    std::uint64_t position = 0;
};

/// Looks at a part of the backlog, and consumes nothing.
class BacklogFeed {
public:
    /// Returns once the server has decoded it.
    BacklogFeed(Link& link, const std::string& slot, std::uint64_t up_to);
    FeedItem next();
    /// It ended at `up_to`, not at its limit of messages.
    bool is_complete() const;

private:
    FeedItem receive();

    Link& link_;
    Handle<char, PQfreemem> data_;
    std::uint64_t messages_ = 0;
    std::optional<FeedItem> first_;
};

class LiveFeed {
public:
    /// `link` is a replication connection.
    LiveFeed(Link& link, const std::string& slot, std::uint64_t from);
    FeedItem next();
    void acknowledge(std::uint64_t position);
    /// Returns once the server has let go of the slot.
    void close();

private:
    using Clock = std::chrono::steady_clock;

    void send_status(bool wants_answer);

    Link& link_;
    Handle<char, PQfreemem> data_;
    std::uint64_t acknowledged_ = 0;
    Clock::time_point asked_ = Clock::now();
    std::optional<WatchedSocket::Wait> unanswered_;
};

}  // namespace rowhaul::postgres
