#include "connectors/mysql/binlog/prepared_transactions.hpp"

#include <ranges>

#include "base/units.hpp"

namespace rowhaul::mysql {

std::optional<std::string> xa_id(const std::optional<QueryEvent>& query, std::string_view verb) {
    if (!query || !query->sql.starts_with("XA ") || !query->sql.substr(3).starts_with(verb))
        return std::nullopt;
    return lower(trim(query->sql.substr(3 + verb.size())));
}

void PreparedTransactions::begin(const FilePlace& start) {
    open_ = {start};
}

void PreparedTransactions::hold(const Event& event) {
    constexpr std::size_t most_bytes = 8 * mebibyte;
    if (const auto id = xa_id(query_in(event), "END")) open_id_ = *id;
    if (open_.is_whole && bytes_ + open_.bytes + event.size > most_bytes)
        open_ = {.start = open_.start, .is_whole = false};
    if (!open_.is_whole || event.ignorable) return;
    open_.events.emplace_back(event.type, event.body);
    open_.bytes += event.size;
}

std::string PreparedTransactions::end() {
    forget(open_id_);
    bytes_ += open_.bytes;
    prepared_.emplace(open_id_, std::move(open_));
    return open_id_;
}

void PreparedTransactions::forget(const std::string& id) {
    if (const auto held = prepared_.extract(id)) bytes_ -= held.mapped().bytes;
}

void PreparedTransactions::replay(const std::string& id, const FilePlace& place) {
    const auto held = prepared_.find(id);
    if (held == prepared_.end()) {
        dump_.emplace(connect_(), search(id, place));
    } else if (!held->second.is_whole) {
        dump_.emplace(connect_(), held->second.start);
    } else {
        replayed_ = std::move(held->second);
        next_ = 0;
    }
    forget(id);
}

std::optional<Event> PreparedTransactions::next() {
    if (dump_) {
        if (const Event event = dump_->next(); event.type != EventType::xa_prepare) return event;
    } else if (next_ < replayed_->events.size()) {
        const auto& [type, body] = replayed_->events[next_++];
        return Event{.type = type, .body = body};
    }
    dump_.reset();
    replayed_.reset();
    return std::nullopt;
}

/// For one that was prepared before this run's first position. Ids may be used again.
FilePlace PreparedTransactions::search(const std::string& id, const FilePlace& before) {
    for (const LogFile& file : log_files(catalog_) | std::views::reverse) {
        if (FilePlace{file.name}.order() > before.order()) continue;
        BinlogDump dump(connect_(), FilePlace{file.name});
        std::optional<FilePlace> found;
        FilePlace group;
        while (dump.place().file == file.name && dump.place().order() < before.order()) {
            const std::uint64_t offset = dump.place().offset;
            const Event event = dump.next();
            if (event.begins_group()) group = {file.name, offset};
            if (xa_id(query_in(event), "END") == id) found = group;
        }
        if (found) return *found;
    }
    fail("an XA transaction was committed whose changes have been purged from the binary log");
}

}  // namespace rowhaul::mysql
