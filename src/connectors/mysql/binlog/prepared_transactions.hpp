#pragma once

#include <deque>

#include "connectors/mysql/binlog/dump.hpp"

namespace rowhaul::mysql {

using Connect = std::function<std::shared_ptr<Link>()>;

/// The log has an XA transaction's changes where it was prepared, before its outcome is known.
/// Small ones wait in memory; others are read from the log again if they are committed.
class PreparedTransactions {
public:
    PreparedTransactions(Link& catalog, Connect connect)
        : catalog_(catalog), connect_(std::move(connect)) {}

    void begin(const FilePlace& start);
    void hold(const Event& event);
    /// Returns the id of the transaction that was held.
    std::string end();
    void forget(const std::string& id);

    /// `place` is that of the commit.
    void replay(const std::string& id, const FilePlace& place);
    bool is_replaying() const { return replayed_ || dump_; }
    /// Nothing at its end.
    std::optional<Event> next();

private:
    struct Held {
        FilePlace start;
        std::deque<std::pair<EventType, std::string>> events;
        std::size_t bytes = 0;
        bool is_whole = true;
    };

    FilePlace search(const std::string& id, const FilePlace& before);

    Link& catalog_;
    Connect connect_;
    std::map<std::string, Held> prepared_;
    Held open_;
    std::string open_id_;
    std::size_t bytes_ = 0;
    std::optional<Held> replayed_;
    std::size_t next_ = 0;
    std::optional<BinlogDump> dump_;
};

/// The id in "XA <verb> id", if that is the statement.
std::optional<std::string> xa_id(const std::optional<QueryEvent>& query, std::string_view verb);

}  // namespace rowhaul::mysql
