#pragma once

#include "sql/connection.hpp"

// What InnoDB tells of open transactions.

namespace rowhaul::mysql {

struct InnoDbStatus {
    /// The next transaction's id.
    std::int64_t counter;
    std::vector<OpenTransaction> open;
};

/// Nothing if the list is cut short, or the user lacks the PROCESS right.
std::optional<InnoDbStatus> innodb_status(Connection& connection);
Activity activity(Connection& connection);

}  // namespace rowhaul::mysql
