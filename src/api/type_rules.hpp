#pragma once

#include "data/alteration.hpp"
#include "data/expressions/sql_tokens.hpp"
#include "data/name_space.hpp"
#include "data/schema.hpp"

namespace rowhaul {

struct ExpressionRules;
struct TablePlan;

/// How rows that refer to each other get into existing tables.
enum class CycleLoading {
    /// Foreign keys are checked at the end of a statement, and one statement can fill many tables.
    one_statement,
    /// The checks are turned off, and made up for by a query.
    unchecked,
};

struct Capabilities {
    std::string engine;
    /// Engines of one family spell most types alike.
    std::string family;
    SqlSyntax syntax;
    std::size_t max_name_bytes = std::string::npos;
    std::size_t max_name_characters = std::string::npos;
    std::size_t max_columns = 0;
    /// The most that one statement can have: bytes of SQL, and rows in a VALUES list.
    std::size_t max_statement_bytes = 500'000'000;
    std::size_t max_values_rows = std::string::npos;
    bool table_names_ignore_case = false;
    bool column_names_ignore_case = false;
    /// A database holds several schemas, and a copy may create them.
    bool schemas = false;
    bool transactional_ddl = true;
    bool parallel_writes = true;
    /// NOT NULL can be added to a filled table, and dropped, without rewriting it.
    bool late_not_null = false;
    /// Foreign keys can be added to a table at all.
    bool late_foreign_keys = true;
    /// A statement that fails leaves the rest of its transaction as it was, at little cost.
    bool savepoints = true;
    /// A transaction that writes sees the tables that others have filled since it began.
    bool sees_later_commits = true;
    /// Rows can be read and written without decoding them.
    bool whole_rows = false;
    CycleLoading cycles = CycleLoading::unchecked;
    /// Why the server's bulk path is closed, if it is.
    std::string bulk_obstacle;
    /// The bulk path to an existing table is a staging table and one statement.
    bool stages_bulk = false;
    /// What `--write-batch-rows` is if it is not given.
    std::size_t batch_rows = 1000;
    /// What the user of this connection should know.
    Strings remarks;
    /// It takes rows as bytes, and has no tables that a load could look into.
    bool is_write_only = false;
    /// It takes any table's rows as new files, side by side, and then settles them with the old.
    bool stages_in_files = false;
    /// The same by a work table, which outlasts an interrupted run.
    bool stages_in_tables = false;
    /// Statements that follow each other can read one moment.
    bool has_snapshots = true;
    /// A column of arrays can hold NULL in place of one.
    bool has_null_arrays = true;
    /// The zone in which its other sessions read and show times is UTC, or it has none.
    bool is_utc = true;
    /// A foreign key's check can wait for the commit.
    bool defers_foreign_keys = false;
    /// An index can be on the starts of values, and still serve look-ups.
    bool has_prefix_indexes = false;
    /// The most characters of a column that surely fit in an index; 0 if there is no such limit.
    std::int64_t max_key_characters = 0;
};

/// A load that has begun its transaction makes its work tables within it, and not over another
/// connection.
inline bool builds_in_transaction(const Capabilities& can) {
    return (!can.parallel_writes || !can.sees_later_commits) && can.transactional_ddl;
}

/// What the planner must know of a source's types. It does no input or output.
class TypeRules {
public:
    explicit TypeRules(Capabilities capabilities) : can(std::move(capabilities)) {}
    virtual ~TypeRules() = default;

    const Capabilities can;

    /// The form in which a column of this type goes to another engine.
    virtual Type portable_type(const Type& type) const { return type; }
    /// The type in which to read a column that is bound for one of type `to`. Text in a file has no
    /// type of its own, and is what its destination takes it for.
    virtual Type reading_type(const Type& from, const Type& /*to*/) const { return from; }
    /// The type can go, undecoded, to a column of the same type in this engine.
    virtual bool passes_undecoded(const Type& /*type*/) const { return false; }

    /// Null if its expressions are not translated.
    virtual const ExpressionRules* expressions() const { return nullptr; }
};

/// What a target needs, and gives back, when it fits a source's table to its own database.
struct TableMapping {
    bool same_engine;
    NameSpace& names;
    Strings& notes;
    Strings& left_behind;
    /// As `PlanOptions::carries_behaviour`.
    bool carries_behaviour = false;
    /// Later runs will bring rows that no profile has seen.
    bool will_grow = false;
};

/// The same of a target's, for new and existing columns.
class TargetRules : public TypeRules {
public:
    using TypeRules::TypeRules;

    /// A new column can have this type of another database just as that one spells it.
    virtual bool keeps(const Type& /*type*/, const Capabilities& source) const {
        return source.engine == can.engine;
    }
    /// A new column's type depends on the values.
    virtual bool wants_profile(const Type& type, bool in_key) const = 0;
    /// Gives a type to each column that has no native one, and fits the rest of the table.
    virtual void map_table(Table& table, const TableMapping& mapping) const = 0;
    /// The values that a column of type `column` keeps exactly when they come as `from`.
    virtual Type receiving_type(const Type& /*from*/, const Type& column) const { return column; }
    /// The bulk path can write values of this type.
    virtual bool loads_in_bulk(const Type& /*type*/) const { return true; }
    /// The table's rows, which it holds itself, arrive just the same without leaving it.
    virtual bool copies_within(const TablePlan& /*table*/) const { return false; }
    /// A new column's default reaches the rows that are there, and exactly.
    virtual bool fills_by_default(const Column& /*column*/) const { return true; }
    /// The statements that make the change, for a user to run.
    virtual Strings statements_for(const Table& /*table*/, const Alteration& /*change*/) const {
        return {};
    }
    /// A name as it stands in an expression.
    virtual std::string quote(std::string_view name) const { return quoted(name, '"'); }
    virtual std::string literal(std::string_view text) const { return quoted(text, '\''); }

    /// What makes a sequence that belongs to no column.
    virtual std::vector<Prerequisite> free_sequence(const Identity& /*sequence*/) const {
        return {};
    }
};

}  // namespace rowhaul
