#pragma once

#include <deque>

#include "connectors/postgres/log/feed.hpp"
#include "connectors/postgres/log/pgoutput.hpp"

namespace rowhaul::postgres {

/// Passes a feed's items on, and finds where in them a snapshot ends. Transactions may become
/// visible in another order than that of the log, and then the snapshot has no such place.
class Lookahead {
public:
    explicit Lookahead(std::function<FeedItem()> feed) : feed_(std::move(feed)) {}

    FeedItem next();
    /// Between transactions, with all before `position` given.
    Approach approach(const SnapshotMark& mark, std::uint64_t position);

private:
    struct Waiting {
        FeedItem::Form form;
        std::string message;
        std::uint64_t position;

        FeedItem item() const { return {form, message, position}; }
    };

    FeedItem peek(std::size_t place);

    std::function<FeedItem()> feed_;
    std::deque<Waiting> waiting_;
    Waiting current_{};
    /// The last transactions that were given. The log has one before it is visible.
    std::deque<std::uint32_t> given_;
    std::string checked_snapshot_;
};

}  // namespace rowhaul::postgres
