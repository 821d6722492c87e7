#include "connectors/mysql/dialect/dialect.hpp"
#include "data/check.hpp"

namespace rowhaul::mysql {

std::string MySqlDialect::value_literal(Kind kind, std::string_view text) const {
    return kind == Kind::text ? literal(text) : Dialect::value_literal(kind, text);
}

std::string MySqlDialect::row_counter() const {
    // MariaDB's window functions sort the rows first, and equal ones come in any order.
    return server_.mariadb ? "@rowhaul_row := IFNULL(@rowhaul_row, -1) + 1"
                           : Dialect::row_counter();
}

MaybeSql MySqlDialect::insert_select_expression(const std::string& value, const Column& from,
                                                const Column& to) const {
    // For a log of statements, the rows that an INSERT reads are locked.
    if (server_.logs_statements) return {};
    // These make up a value for NULL.
    if (from.nullable && !to.nullable && (to.identity || to.type.kind == Kind::instant)) return {};
    // A computed decimal has more digits within the server than it shows.
    const bool widens = to.type.kind == Kind::integer ||
                        (to.type.kind == Kind::text && !to.type.fixed && !from.type.fixed) ||
                        (to.type.kind == Kind::decimal && to.type.scale == from.type.scale);
    return from.type.native == to.type.native || (widens && holds(to.type, from.type)) ? value
                                                                                       : MaybeSql();
}

}  // namespace rowhaul::mysql
