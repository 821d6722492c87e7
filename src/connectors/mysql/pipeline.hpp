#pragma once

#include <deque>

#include "connectors/mysql/link.hpp"

namespace rowhaul::mysql {

/// Sends a transaction's writes without waiting for each answer. The server goes on after a fault,
/// and keeps only the last statement's warnings, so after either they are all taken back.
class Pipeline {
public:
    explicit Pipeline(Link& link);

    void send(MYSQL_STMT* statement);
    /// Reads the answers so far. Call it before any other use of the link or the statement's end.
    void drain() { read_down_to(0); }
    bool is_spoilt() const { return fault_ || has_warnings_; }
    /// The rows that each statement wrote. Nothing if they were taken back, to be written one
    /// statement at a time.
    std::optional<std::vector<std::uint64_t>> finish();

private:
    void read_down_to(std::size_t unanswered);

    Link& link_;
    /// Oldest first; null for those that open the pipeline.
    std::deque<MYSQL_STMT*> unanswered_;
    std::vector<std::uint64_t> rows_;
    std::optional<Error> fault_;
    bool has_warnings_ = false;
};

}  // namespace rowhaul::mysql
