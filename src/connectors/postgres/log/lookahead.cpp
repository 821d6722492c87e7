#include "connectors/postgres/log/lookahead.hpp"

#include "base/units.hpp"

namespace rowhaul::postgres {
namespace {

struct Beginning {
    std::uint64_t commit_position;
    std::uint32_t transaction;
};

std::optional<Beginning> beginning_in(const FeedItem& item) {
    if (!item.message.starts_with('B')) return std::nullopt;
    WireReader in(item.message.substr(1));
    const auto commit_position = in.big<std::uint64_t>();
    in.bytes(8);
    return Beginning{commit_position, in.big<std::uint32_t>()};
}

}  // namespace

FeedItem Lookahead::next() {
    const bool has_waited = !waiting_.empty();
    if (has_waited) {
        current_ = std::move(waiting_.front());
        waiting_.pop_front();
    }
    const FeedItem item = has_waited ? current_.item() : feed_();
    if (const auto beginning = beginning_in(item)) {
        given_.push_back(beginning->transaction);
        if (given_.size() > 4096) given_.pop_front();
    }
    return item;
}

FeedItem Lookahead::peek(std::size_t place) {
    if (place == waiting_.size()) {
        const FeedItem item = feed_();
        waiting_.push_back({item.form, std::string(item.message), item.position});
    }
    return waiting_[place].item();
}

Approach Lookahead::approach(const SnapshotMark& mark, std::uint64_t position) {
    const HiddenTransactions hidden(mark.detail);
    if (checked_snapshot_ != mark.detail) {
        if (std::ranges::any_of(given_, [&](std::uint32_t id) { return hidden.contains(id); }))
            return Approach::missed;
        checked_snapshot_ = mark.detail;
    }
    if (position >= mark.end) return Approach::at;
    const auto first = beginning_in(peek(0));
    if (!first || !hidden.contains(first->transaction)) return Approach::short_of;
    for (std::size_t place = 0, bytes = 0; bytes < 16 * mebibyte; ++place) {
        const FeedItem item = peek(place);
        const auto beginning = beginning_in(item);
        if ((beginning ? beginning->commit_position : item.position) >= mark.end)
            return Approach::at;
        if (beginning && !hidden.contains(beginning->transaction)) break;
        bytes += sizeof(Waiting) + item.message.size();
    }
    return Approach::missed;
}

}  // namespace rowhaul::postgres
