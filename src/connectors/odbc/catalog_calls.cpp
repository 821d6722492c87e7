#include "connectors/odbc/catalog_calls.hpp"

namespace rowhaul::odbc {
namespace {

/// A table's name, as arguments of either width.
class Place {
public:
    Place(const Link& link, const OdbcDialect& dialect, const TableName& table)
        : schema_(table.name.empty() ? "" : dialect.schema_of(table)),
          parts_{Argument(link, ""), Argument(link, schema_), Argument(link, table.name)} {}

    /// Catalog, schema and table, each with its length.
    template <class Char>
    auto arguments() {
        const auto part = [](Argument& text) {
            return std::tuple(reinterpret_cast<Char*>(text.narrow()),
                              SQLSMALLINT(text.size() == 0 ? 0 : SQL_NTS));
        };
        return std::tuple_cat(part(parts_[0]), part(parts_[1]), part(parts_[2]));
    }

    /// Names are patterns to some functions, in which _ matches any character.
    Rows own(Rows rows, bool any_table = false, const std::string& table = {}) const {
        std::erase_if(rows, [&](const Row& row) {
            const std::string schema = row.text(1);
            return (!schema_.empty() && !schema.empty() && schema != schema_) ||
                   (!any_table && row.text(2) != table);
        });
        return rows;
    }

private:
    std::string schema_;
    std::array<Argument, 3> parts_;
};

/// Calls the function that suits the driver, with what `arguments` gives for its characters.
Rows call(Link& link, auto narrow, auto wide, auto arguments) {
    Command command(link);
    const std::tuple handle(command.handle());
    command.await([&] {
        return link.quirks().wide
                   ? std::apply(wide, std::tuple_cat(handle, arguments(SQLWCHAR())))
                   : std::apply(narrow, std::tuple_cat(handle, arguments(SQLCHAR())));
    });
    return command.rows();
}

Rows call_on(Link& link, auto narrow, auto wide, Place& place, auto... more) {
    return call(link, narrow, wide, [&]<class Char>(Char) {
        return std::tuple_cat(place.arguments<Char>(), std::tuple(more...));
    });
}

}  // namespace

Rows list_tables(Link& link, const OdbcDialect& dialect, const std::string& schema) {
    Place place(link, dialect, {schema, "%"});
    return place.own(call_on(link, SQLTables, SQLTablesW, place, nullptr, 0), true);
}

Rows list_columns(Link& link, const OdbcDialect& dialect, const TableName& table) {
    const std::string escape = link.text_info(SQL_SEARCH_PATTERN_ESCAPE);
    Place place(link, dialect,
                {table.schema, escape.empty() ? table.name : replace_all(table.name, escape, "_")});
    return place.own(call_on(link, SQLColumns, SQLColumnsW, place, nullptr, 0), false, table.name);
}

Rows list_primary_key(Link& link, const OdbcDialect& dialect, const TableName& table) {
    Place place(link, dialect, table);
    return place.own(call_on(link, SQLPrimaryKeys, SQLPrimaryKeysW, place), false, table.name);
}

Rows list_statistics(Link& link, const OdbcDialect& dialect, const TableName& table) {
    Place place(link, dialect, table);
    return place.own(call_on(link, SQLStatistics, SQLStatisticsW, place, SQL_INDEX_ALL, SQL_QUICK),
                     false, table.name);
}

Rows list_foreign_keys(Link& link, const OdbcDialect& dialect, const TableName& parent,
                       const TableName& child) {
    Place referred(link, dialect, parent);
    Place referring(link, dialect, child);
    return call(link, SQLForeignKeys, SQLForeignKeysW, [&]<class Char>(Char) {
        return std::tuple_cat(referred.arguments<Char>(), referring.arguments<Char>());
    });
}

}  // namespace rowhaul::odbc
