#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "data/schema.hpp"

namespace rowhaul {

struct OpenTransaction {
    std::string id;
    /// In microseconds, if this user may see it.
    std::optional<std::int64_t> age;
    bool writes = false;
    /// It may have had another id before.
    bool renamed = false;
};

/// What a later run needs to find the rows of a table that were written from now on.
struct WriteMarks {
    /// Changes when the server restarts, and so when it is restored or another takes its place.
    std::string server;
    /// All transactions with a lower number have ended.
    std::int64_t horizon = 0;
    /// Changes when the table is written to, but perhaps some seconds later.
    std::uint64_t writes = 0;
    /// The ids of the table or its partitions, and whether each may have rows.
    std::map<std::string, bool> parts;
};

/// A source's clock, and the work that it has not yet committed. Times are in microseconds.
struct Activity {
    std::int64_t now = 0;
    std::int64_t zone_offset = 0;
    /// How far the zone's clocks are about to go back.
    std::int64_t falls_back = 0;
    std::vector<OpenTransaction> open;
    /// All open transactions are listed.
    bool complete = true;
    /// For the tables whose rows tell which transaction wrote them.
    std::map<TableName, WriteMarks> marks;
};

}  // namespace rowhaul
