#pragma once

#include "api/source_parts.hpp"
#include "sql/rows.hpp"
#include "sql/select.hpp"

namespace rowhaul {

/// Refuses a statement that would give no rows.
[[noreturn]] void fail_no_result();

/// All that a source needs of a database that has SQL. It need have no transactions.
class QueryConnection : public Session {
public:
    virtual const QuerySyntax& dialect() const = 0;

    virtual Rows query(const BoundSql& bound) = 0;
    Rows query(const std::string& sql) { return query(BoundSql{sql}); }
    bool finds(const std::string& sql) { return !query(dialect().limited(sql, 1, 0)).empty(); }

    /// Equal for two connections if, and only if, the name means the same table on both.
    virtual std::string place_of(const TableName& table) = 0;
    /// `schemas` names places outside the database that are listed too, if they exist.
    virtual Inventory inventory(const Strings& schemas) = 0;
    virtual Table describe(const TableName& table) = 0;
    virtual std::vector<Column> describe_query(const BoundSql& bound) = 0;
    /// The columns by whose ranges the table's rows are quick to find.
    virtual Strings range_columns(const Table& table) { return table.key(); }
    /// These two are those of `ObjectSource`.
    virtual std::vector<SourceObject> objects();
    virtual std::vector<Prerequisite> needs_of(const TableName& /*table*/) { return {}; }
    /// A transaction counts as writing if it may have written to one of `tables`; to any, if none.
    virtual Activity activity(std::span<const TableName> tables) = 0;
    /// A type as a user spells it.
    virtual Type resolve_type(const std::string& native) = 0;

    virtual std::unique_ptr<Reader> read(const Scan& scan, BatchLimits limits) = 0;
    /// Runs a user's statement that gives rows, within a snapshot. By default it must be a query
    /// that can stand in a FROM clause.
    virtual StatementResult read_statement(const std::string& sql, const Parameters& parameters,
                                           BatchLimits limits);
};

}  // namespace rowhaul
