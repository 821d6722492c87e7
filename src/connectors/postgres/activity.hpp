#pragma once

#include "connectors/postgres/link.hpp"
#include "sql/connection.hpp"

// What the server tells of transactions, ours and others'.

namespace rowhaul::postgres {

/// Changes when the server restarts or recovers from a crash.
constexpr auto server_life_sql =
    "concat(extract(epoch FROM pg_postmaster_start_time()), '/', "
    "extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time()))";

Activity activity(Link& link, const Dialect& dialect, std::span<const TableName> tables);
std::string transaction_token(Link& link);
std::optional<bool> committed(Link& link, const std::string& token);

}  // namespace rowhaul::postgres
