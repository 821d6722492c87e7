#include "connectors/mysql/binlog/open_writes.hpp"

#include "base/format.hpp"
#include "connectors/mysql/activity.hpp"
#include "connectors/mysql/errors.hpp"

namespace rowhaul::mysql {
namespace {

/// Of a row of PROCESSLIST.
constexpr auto client_sql = "CONCAT('session ', ID, ' (user ', USER, ', from ', HOST, ')')";

/// With only SELECT, nothing shows an open write but its locks. This reads each row, and holds it
/// for an instant.
bool has_locked_rows(Link& link, const std::string& table) {
    try {
        link.query(
            formatted("SELECT 1 FROM {} USE INDEX () WHERE RAND() < 0 LOCK IN SHARE MODE", table));
        return false;
    } catch (const Error&) {
        constexpr unsigned lock_wait_timeout = 1205;
        if (mysql_errno(link.handle()) != lock_wait_timeout) throw;
        return true;
    }
}

std::string suspects(Link& link) {
    Strings found;
    const bool sees_all = is_allowed([&] {
        found = first_cells(link.query(formatted(
            "SELECT IFNULL({}, 'a prepared transaction that XA RECOVER lists') FROM "
            "information_schema.INNODB_TRX LEFT JOIN information_schema.PROCESSLIST ON ID = "
            "trx_mysql_thread_id WHERE trx_rows_modified > 0 LIMIT 5",
            client_sql)));
    });
    if (!sees_all) return " (it takes the PROCESS right to see whose)";
    return found.empty() ? "" : ", and these have uncommitted writes: " + join(found, ", ");
}

}  // namespace

Strings open_writes(Link& link, Connection& source, std::span<const TableName> tables) {
    const auto status = innodb_status(source);
    if (status && std::ranges::none_of(status->open, &OpenTransaction::writes)) return {};
    link.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
    link.execute("SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1");
    for (const TableName& table : tables) {
        if (!has_locked_rows(link, source.dialect().qualified(table))) continue;
        return {formatted("an open or prepared transaction is writing to table {}{}",
                          table.dotted(), suspects(link))};
    }
    return {};
}

Strings clients(Link& link) {
    return first_cells(link.query(
        formatted("SELECT {} FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND ID < "
                  "CONNECTION_ID() ORDER BY TIME",
                  client_sql)));
}

}  // namespace rowhaul::mysql
