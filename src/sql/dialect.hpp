#pragma once

#include "sql/ddl_syntax.hpp"

namespace rowhaul {

/// A column of staging and work tables: each row's chunk, and place in it.
constexpr auto position_column = "_rowhaul_position";

/// One database's types and SQL. To its bases it adds the statements that move rows between the
/// database's own tables. It does no input or output.
///
/// SQL that is not made here must be standard, which rules out LIMIT, IF EXISTS, row values, a
/// SELECT without FROM and AS before a table's alias. Bare names that start with an underscore
/// are rowhaul's own, and a connection quotes them if its database needs that.
class Dialect : public DdlSyntax {
public:
    using DdlSyntax::DdlSyntax;

    // Loads within one database.

    bool copies_within(const TablePlan& table) const final;
    /// What an INSERT ... SELECT selects to put `value` into `to`. The statement must either fail
    /// or store just what a reader and a writer would. Nothing if that is not certain.
    virtual MaybeSql insert_select_expression(const std::string& /*value*/, const Column& /*from*/,
                                              const Column& /*to*/) const {
        return std::nullopt;
    }
    /// Numbers a SELECT's rows from 0, in their order. It is used once on a connection.
    virtual std::string row_counter() const { return "row_number() OVER () - 1"; }
    /// Gives a target's transaction those settings of a source's session that a query can tell
    /// apart, or takes them back.
    virtual MaybeSql read_as_source(bool /*on*/) const { return std::nullopt; }

    // Merging into tables that are in use.

    /// Makes a table of bare columns and, if there is room, `position_column`. A temporary one has
    /// no schema.
    virtual std::string create_staging(const TableName& name, std::span<const Column> columns,
                                       bool temporary) const = 0;
    /// Readies a filled staging table for joins on the key. These may fail.
    virtual Strings prepare_staging(const TableName& name, const Strings& key) const;
    /// After that, tells the planner how few rows it may have beside `table`.
    virtual MaybeSql size_staging(const TableName& /*staging*/, const Table& /*table*/) const {
        return std::nullopt;
    }
    /// Makes ranges of positions quick to find, if they are not.
    virtual MaybeSql index_positions(const TableName& /*staging*/) const { return std::nullopt; }
    virtual std::string drop_temporary(const TableName& name) const;
    /// Makes joins look each row up in an index, or lets the database choose again.
    virtual MaybeSql prefer_lookups(bool /*on*/) const { return std::nullopt; }
    /// Sets columns of `table`, as _t, to those of `staging`, as _s. `indexed` is whether `table`
    /// has an index for the join.
    virtual std::string update_from(const Table& table, const TableName& staging,
                                    const Strings& columns, const std::string& condition,
                                    bool indexed) const;
    /// In one pass: updates `changing` in the rows that `same_key` matches and that differ in
    /// `compared`, and inserts the others. Nothing if the database has no such statement.
    virtual MaybeSql merge(const Table& /*table*/, const TableName& /*staging*/,
                           const std::string& /*same_key*/, const Strings& /*columns*/,
                           std::span<const Column> /*changing*/,
                           std::span<const Column> /*compared*/) const {
        return std::nullopt;
    }
    /// As `update_from`, and columns that stamp themselves stay as they are.
    virtual std::string update_quietly(const Table& table, const TableName& staging,
                                       const Strings& columns, const std::string& condition) const {
        return update_from(table, staging, columns, condition, true);
    }
    /// Deletes the rows of `table` whose key a row of `staging` has. `condition`, unless empty,
    /// chooses among those rows, as _s.
    virtual std::string delete_matching(const Table& table, const TableName& staging,
                                        const Strings& key, const std::string& condition) const;
    /// For a condition with a subquery, which it plans as a join.
    virtual std::string delete_joining(const Table& table, const std::string& condition) const;
    /// A condition: `query` gives the values that `row`, the innermost table, has in these
    /// columns, and by their names.
    virtual std::string is_among(const std::string& row, const Strings& columns,
                                 const std::string& query) const;
    /// Inserts the rows of `staging`, as _s, that meet `range` and whose key `table` lacks. Nothing
    /// if an INSERT may read its own table.
    virtual MaybeSql insert_missing(const Table& /*table*/, const TableName& /*staging*/,
                                    const Strings& /*columns*/, const Strings& /*key*/,
                                    const std::string& /*range*/) const {
        return std::nullopt;
    }
    /// "INSERT INTO table (columns) ", before a SELECT that gives identities their values too.
    virtual std::string insert_into(const TableName& table, const Strings& columns) const;
    /// A condition: in `row` and _s these columns are the same to the bit, whatever the collation.
    virtual std::string identical(const std::string& row,
                                  std::span<const Column> columns) const = 0;
    /// An expression that is equal for two rows only if these columns are the same to the bit.
    virtual std::string fingerprint(std::span<const Column> columns) const = 0;
    /// Waits for the table's writers, and keeps others out until the transaction ends.
    virtual MaybeSql exclude_writers(const TableName& /*table*/) const { return std::nullopt; }
    /// Makes deferred constraints blame the statement that breaks them.
    virtual MaybeSql check_at_once() const { return std::nullopt; }
    /// Ends a query whose rows must stay until the transaction ends, where no check sees to that.
    virtual std::string share_lock() const { return {}; }
    /// Turns the checks of foreign keys off or on, for CycleLoading::unchecked.
    virtual MaybeSql check_foreign_keys(bool /*on*/) const { return std::nullopt; }

    /// `position_column`, with the type in which it is written.
    Column written_position() const;

protected:
    /// CREATE TABLE for `create_staging`, with the definitions that it is given.
    std::string staging_statement(const TableName& name, Strings columns, std::string_view position,
                                  bool temporary) const;
};

}  // namespace rowhaul
