#pragma once

#include <map>
#include <optional>

#include "connector/selection.hpp"
#include "plan/mapping.hpp"
#include "plan/naming.hpp"
#include "values/profile.hpp"

namespace rowhaul {

/// Reads some columns of the rows that a transform has returned.
using Reread = std::function<std::unique_ptr<Reader>(const Selection&)>;

struct TableFacts {
    /// For a query, only its columns.
    Table source;
    TableName target_name;
    std::optional<Table> target;
    /// Nothing if the user may not read the target.
    std::optional<bool> has_rows = false;
    /// By source column.
    std::map<std::string, Profile> profiles;
    /// They are from some of its rows only.
    bool is_sampled = false;
    /// It is replaced, whatever the job's mode.
    bool replaces = false;
    /// Its place in the job's `table_jobs`.
    std::optional<std::size_t> own_job;
    /// `make_plan` fills it, unless the table has a transform. Then it has the columns that this
    /// returned, and `reread` is set.
    Mapping mapping;
    Reread reread;
    /// The transform has returned none, so its columns are a guess.
    bool has_no_rows = false;
};

struct Cast {
    /// As typed, and as the source spells it if it is a type.
    std::string from;
    std::string from_type;
    Type to;
    /// It is for the tables with this `own_job`.
    std::optional<std::size_t> own_job;
    /// It is from `--map`, and `from` is the name that this gives a column.
    bool of_map = false;
};

/// All that a plan rests on.
struct Facts {
    const Dialect& source;
    const Dialect& target;
    TableNaming naming;
    std::vector<TableFacts> tables;
    NameSpace names;
    std::vector<Cast> casts;
    /// `--work-schema` as the target spells it, if given.
    std::optional<std::string> work_schema;
    /// Tells this command's work tables from those of any other.
    std::string command;
    /// The plan is for writing only the rows that differ.
    bool repairs = false;
    /// It is a sync's, so more rows will come; and it is for the changes, not for a snapshot.
    bool follows_log = false;
    bool applies_changes = false;
    /// Several processes load the rows, so every table needs a work table.
    bool sharded = false;
    /// The target's connection may read the source in its place.
    bool one_database = false;
    /// A transform has begun the transaction that will commit the load.
    bool in_transaction = false;

    bool same_engine() const { return source.can.engine == target.can.engine; }
};

}  // namespace rowhaul
