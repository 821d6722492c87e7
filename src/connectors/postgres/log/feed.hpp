#pragma once

#include "connectors/postgres/link.hpp"

namespace rowhaul::postgres {

std::string lsn_text(std::uint64_t position);

struct FeedItem {
    enum class Form {
        message,
        /// Everything before `position` has been sent.
        progress,
        /// Nothing came for a moment.
        silence,
    };
    Form form;
    /// Valid until the next item.
    std::string_view message;
    std::uint64_t position = 0;
};

/// A slot's messages, from a walsender.
class Feed {
public:
    /// `link` is a replication connection.
    Feed(Link& link, const std::string& slot, const std::string& publication, std::uint64_t from);
    FeedItem next();
    void acknowledge(std::uint64_t position);
    /// Returns once the server has let go of the slot.
    void close();

private:
    using Clock = std::chrono::steady_clock;

    void send_status(bool wants_answer);
    void let_messages_gather();

    Link& link_;
    const bool is_local_;
    std::chrono::milliseconds pause_{1};
    std::int64_t bytes_since_pause_ = 0;
    Handle<char, PQfreemem> data_;
    std::uint64_t acknowledged_ = 0;
    Clock::time_point asked_ = Clock::now();
    std::optional<WatchedSocket::Wait> unanswered_;
};

}  // namespace rowhaul::postgres
