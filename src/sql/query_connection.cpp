#include "sql/query_connection.hpp"

#include "base/fail.hpp"

namespace rowhaul {

void fail_no_result() {
    fail("the statement gives no rows, or would write, so it was not run; select only reads");
}

StatementResult QueryConnection::read_statement(const std::string& sql,
                                                const Parameters& parameters, BatchLimits limits) {
    Scan rows{.query = sql, .parameters = parameters};
    rows.table.columns = describe_query(select_statement(dialect(), rows, {"*"}));
    for (Column& column : rows.table.columns) column.type = dialect().portable_type(column.type);
    return {rows.table.columns, read(rows, limits)};
}

std::vector<SourceObject> QueryConnection::objects() {
    return collect(inventory({}).others, [](const std::string& what) {
        const std::size_t space = what.find(' ');
        return SourceObject{what.substr(0, space), what.substr(space + 1)};
    });
}

}  // namespace rowhaul
