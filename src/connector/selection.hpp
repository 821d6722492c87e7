#pragma once

#include <map>
#include <string>

#include "connector/dialect.hpp"

namespace rowhaul {

using Parameters = std::map<std::string, std::string>;

/// A value that the server works out.
struct Computed {
    std::string sql;
    Type type;
};

/// Rows to read: those of a table or a query that meet all conditions.
struct Selection {
    /// Its columns are the ones to read, with the types in which to deliver them.
    Table table;
    /// If set, read in place of the table. It and the conditions may hold :parameters.
    std::string query;
    Strings conditions;
    Parameters parameters;
    /// Deliver one column that holds each row undecoded.
    bool whole_rows = false;
    /// Delivered after the columns.
    std::vector<Computed> computed;
    /// The table will be read again, so a source that is a stream must keep its rows.
    bool is_preview = false;

    /// With one more condition, unless that is empty.
    Selection where(const std::string& condition) const;
};

struct BoundSql {
    std::string sql;
    Strings values;
    /// It is a user's own statement, whose warnings are no errors.
    bool may_warn = false;
};

/// "FROM ... WHERE ...", with `after_table` between the two.
std::string from_and_where(const Dialect& dialect, const Selection& selection,
                           std::string_view after_table = {});
/// The whole SELECT. `columns` has an expression for each of the table's.
BoundSql select_statement(const Dialect& dialect, const Selection& selection, Strings columns);
BoundSql select_statement(const Dialect& dialect, const Selection& selection);
/// The types of a batch's columns.
std::vector<Type> delivered_types(const Selection& selection);
/// Puts the database's markers in place of the :parameters.
BoundSql bind_parameters(const Dialect& dialect, const std::string& sql,
                         const Parameters& parameters);

}  // namespace rowhaul
