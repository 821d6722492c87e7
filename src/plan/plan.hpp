#pragma once

#include "api/source.hpp"
#include "plan/input.hpp"
#include "rowhaul/report.hpp"

namespace rowhaul {

/// The way that a table's rows take in the target.
enum class Route {
    /// To a work table, which then gets the new table's name.
    new_table,
    /// Straight to the existing table.
    direct,
    /// To a temporary table of the connection that then merges them into the table.
    temporary_staging,
    /// The same by a table that several connections fill, and that outlasts an interrupted run.
    kept_staging,
    /// To a temporary table as well, but only those that the table lacks.
    changed_rows,
    /// To a work table, which then takes the existing table's place.
    swap,
    /// Through an encoder, to a target that has no tables.
    encoded,
    /// To new files of the table, which its next snapshot takes in.
    data_files,
    /// To a work table, whose rows the target then settles with the table's in its own way.
    work_table,
};

/// How they get to their first stop.
enum class WriteMethod { batch, bulk, in_database };

/// A change that makes room in a column for a value that it has refused.
struct Widening {
    TableName table;
    /// For a table that is yet to be made, only its `name` counts, which is the source's.
    Alteration change;
    /// Empty if rowhaul may make the change. Otherwise it says what the user can do.
    std::string advice;
};

struct TablePlan {
    /// The options that hold for this table, which may not be those of the run's job.
    JobSpec job;
    /// The whole table or query, and the part of it that is read.
    Table source_table;
    Scan source;
    /// As it is, or will be.
    Table target;
    /// The target's columns, with the types in which they are written: one for each that is read,
    /// whatever its name there, and then one for each of `constants`. See `mapped`.
    std::vector<Column> written;
    std::vector<Constant> constants;
    /// By the target's names, the written columns that never make a row count as changed.
    Strings stamps;
    /// In a history, the column that tells when a version began.
    std::string start_column;
    /// Columns that are not written since an existing target generates them: the source's name,
    /// and the target's.
    std::vector<std::pair<std::string, std::string>> generated;
    /// If set, a transform's rows take the place of the source's.
    Reread reread;

    /// Those that `--add-columns` adds.
    std::vector<Column> added;
    bool exists = false;
    std::optional<bool> has_rows;

    Mode mode = Mode::fresh;
    DuplicateRule rule = DuplicateRule::error;
    /// The target's names.
    Strings key;
    /// No two incoming rows can have one key.
    bool keys_are_distinct = false;
    /// The target has no index that would refuse a row with a key that it holds.
    bool checks_key_itself = false;
    /// The cursor's place among the columns.
    std::optional<std::size_t> cursor;

    Route route = Route::new_table;
    /// Its staging or work table can have `position_column` too.
    bool has_room = true;
    WriteMethod method = WriteMethod::batch;
    std::string write_reason;
    /// The bulk path is open to its rows as they come, whatever the method.
    bool may_go_in_bulk = false;
    TableName work;
    TableName staging_table;

    /// Given the place of a written column, and one row with the value that it refused if that is
    /// at hand. Nothing if no wider column is called for.
    std::function<std::optional<Widening>(const TablePlan&, std::size_t, const Values*)> widening;
    /// The target's checks that the source lacks, if the job lets one go when it refuses a row.
    Strings yielding_checks;
    /// Source columns whose values must be seen before their types are chosen.
    std::vector<Column> undecided;

    /// The rows go to a table that only this run uses, in transactions of their own.
    bool is_resumable() const {
        return route == Route::new_table || route == Route::kept_staging || route == Route::swap ||
               route == Route::work_table;
    }
    bool is_staged() const {
        return route == Route::temporary_staging || route == Route::kept_staging ||
               route == Route::changed_rows;
    }
    bool is_bulk() const { return method == WriteMethod::bulk; }
    bool runs_in_database() const { return method == WriteMethod::in_database; }
    /// Its rows are read from the source, in chunks that a later run can read again.
    bool reads_chunks() const { return !reread && !runs_in_database(); }
    /// `rows` is `source`, or a part of it.
    std::unique_ptr<Reader> read(Source& from, const Scan& rows, BatchLimits limits) const {
        return reread ? reread(rows) : from.read(rows, limits);
    }
    const TableName& first_stop() const {
        return is_staged() ? staging_table : exists && route != Route::swap ? target.name : work;
    }
    std::size_t place_of(const std::string& written_column) const;
    /// By the target's names.
    bool writes(const std::string& column) const { return place_of(column) < written.size(); }
    bool writes_all(const Strings& columns) const;
    bool is_stamp(const std::string& column) const { return std::ranges::contains(stamps, column); }
    /// A column of the target that the SQL may read, and that staged rows lack. Null if none.
    const Column* unwritten_in(const std::string& sql) const;
    /// The option's name, as the context of an error in its SQL.
    std::string condition_context(std::string_view option, const std::string& sql) const;
    /// Those of the columns that are no stamps.
    std::vector<Column> compared(std::vector<Column> columns) const;
    /// The target has an index by which a key finds no more than one current row.
    bool has_unique_key() const;
    /// A load must look for rows with the same key.
    bool minds_key() const {
        return !key.empty() &&
               (rule != DuplicateRule::error || has_unique_key() || checks_key_itself);
    }
    /// The columns by which a row is known: the key, or else all that are compared.
    Strings identity() const {
        return key.empty() ? collect(compared(written), &Column::name) : key;
    }
    /// The key, and in a history the `start_column`.
    Strings version_key() const;
    bool replaces_all() const { return mode == Mode::replace && job.replace_where.empty(); }
    /// A column of the target that needs a value and gets none.
    const Column* lacking_column() const;
    /// The target's own definitions of the written columns.
    std::vector<Column> stored_columns() const;
    /// Those that are read, by the target's names and with the source's types.
    std::vector<Column> origins() const;
};

/// Existing tables that refer to each other, or one that is in no such cycle.
struct Group {
    std::vector<std::size_t> tables;
    bool cyclic = false;
};

struct Plan {
    std::vector<TablePlan> tables;
    /// Parents before children.
    std::vector<Group> order;
    Strings notes;
    Strings left_behind;
    /// For some of those, the source's SQL.
    std::map<std::string, std::string> definitions;
};

/// Does no input or output.
Plan make_plan(const JobSpec& job, const PlanInput& input);
/// The table's entry in the report. A dry run's also has columns.
TableReport summary(const TablePlan& table, bool dry_run);

}  // namespace rowhaul
