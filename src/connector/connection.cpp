#include "connector/connection.hpp"

#include "core/fail.hpp"

namespace rowhaul {

void fail_no_result() {
    fail("the statement gives no rows, or would write, so it was not run; select only reads");
}

void Connection::execute_together(const Strings& statements) {
    for (const std::string& sql : statements) execute(sql);
}

StatementResult Connection::read_statement(const std::string& sql, const Parameters& parameters,
                                           BatchLimits limits) {
    Selection rows{.query = sql, .parameters = parameters};
    rows.table.columns = describe_query(
        bind_parameters(dialect(), "SELECT * " + from_and_where(dialect(), rows), parameters));
    for (Column& column : rows.table.columns) column.type = dialect().portable_type(column.type);
    return {rows.table.columns, read(rows, limits)};
}

std::vector<Type> types_of(std::span<const Column> columns) {
    return collect(columns, &Column::type);
}

}  // namespace rowhaul
