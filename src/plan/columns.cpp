#include "plan/columns.hpp"

#include "base/fail.hpp"
#include "base/time_zone.hpp"
#include "data/alteration.hpp"
#include "data/convert.hpp"
#include "plan/casts.hpp"
#include "plan/job_rules.hpp"
#include "plan/new_table.hpp"

namespace rowhaul {
namespace {

bool has_all(std::span<const Column> columns, const Strings& names) {
    return std::ranges::all_of(names, [&](const std::string& name) {
        return std::ranges::contains(columns, name, &Column::name);
    });
}

bool has_instants(const Type& type) {
    return type.kind == Kind::instant || type.flavour == Flavour::instant_range ||
           (type.kind == Kind::array && has_instants(*type.element));
}

class ColumnPlanner {
public:
    ColumnPlanner(const JobSpec& job, const PlanInput& input, const TableInput& table,
                  NameSpace& names, TablePlan& planned, Plan& plan)
        : job_(job),
          input_(input),
          table_(table),
          names_(names),
          planned_(planned),
          plan_(plan),
          mapping_(table.mapping) {}

    void plan() {
        read_ = mapping_.columns;
        extend(plan_.notes, mapping_.remarks);
        const Strings key = source_key();
        if (table_.target) {
            match_columns();
        } else {
            design_table(job_, input_, table_, key, read_, names_, planned_, plan_);
            for (const Column& column : planned_.target.columns) {
                if (!column.generated) planned_.written.push_back(column);
            }
        }
        put_constants_last();
        if (read_.empty() || is_constant(read_[0])) fail("it has no column that can be written");
        for (std::size_t i = 0; i < read_.size(); ++i) pair_types(read_[i], planned_.written[i]);
        find_stamps();
        choose_key(key);
        for (const Column& column : read_) {
            if (is_constant(column))
                planned_.constants.push_back({column.type, mapping_.constants.at(column.name)});
        }
        read_.resize(read_.size() - planned_.constants.size());
        if (!job_.cursor.empty())
            planned_.cursor =
                &named_column(job_, input_, mapping_, read_, job_.cursor, "--cursor") -
                read_.data();
        for (Column& column : read_) column.name = mapping_.source_of(column.name);
        planned_.source.table.columns = std::move(read_);
    }

private:
    std::string styled(const std::string& name) const {
        return target_name(mapping_.name_of(name), job_.names, input_.target.can);
    }

    std::string given_names(std::span<const Column> columns) const {
        return join(columns, ", ",
                    [&](const Column& column) { return mapping_.name_of(column.name); });
    }

    bool is_constant(const Column& column) const {
        return mapping_.constants.contains(column.name);
    }

    /// Columns that the target lacks were put after them.
    void put_constants_last() {
        for (std::size_t i = 0, next = 0; i < read_.size(); ++i) {
            if (is_constant(read_[i])) continue;
            std::swap(read_[i], read_[next]);
            std::swap(planned_.written[i], planned_.written[next++]);
        }
    }

    void find_stamps() {
        const std::string end = end_column_of(job_);
        for (std::size_t i = 0; i < read_.size(); ++i) {
            const std::string& name = planned_.written[i].name;
            // A row that moves into the replaced part has changed.
            const bool tells_part =
                !is_constant(read_[i]) && mentions(lower(job_.replace_where), lower(name));
            if (mapping_.stamps.contains(read_[i].name) && !tells_part)
                planned_.stamps.push_back(name);
            if (!is_constant(read_[i])) continue;
            if (mapping_.name_of(read_[i].name) == end) planned_.target.end_column = name;
            if (job_.mode == Mode::history && mapping_.name_of(read_[i].name) == valid_from_column)
                planned_.start_column = name;
        }
    }

    Strings source_key() const {
        if (job_.key.empty())
            return has_all(read_, table_.source.key()) ? table_.source.key() : Strings();
        return collect(job_.key, [&](const std::string& name) {
            return named_column(job_, input_, mapping_, read_, name, "--key").name;
        });
    }

    void match_columns() {
        Table& target = planned_.target = *table_.target;
        const Strings existing = collect(target.columns, &Column::name);
        const Strings wanted =
            collect(read_, [&](const Column& column) { return styled(column.name); });
        std::vector<Column> matched;
        std::vector<Column> missing;
        for (std::size_t i = 0; i < read_.size(); ++i) {
            auto place = match_name(wanted[i], existing);
            if (place && existing[*place] != wanted[i] &&
                std::ranges::contains(wanted, existing[*place]))
                place.reset();
            if (!place) {
                missing.push_back(read_[i]);
            } else if (const Column& column = target.columns[*place]; !column.generated) {
                if (planned_.writes(column.name))
                    fail("two columns would both go to {}; rename one with --map", column.name);
                matched.push_back(read_[i]);
                planned_.written.push_back(column);
            } else if (is_constant(read_[i]) && !input_.options.allows_generated) {
                fail("the target generates column {}, so --map cannot give it a value",
                     column.name);
            } else if (!read_[i].generated && !input_.options.allows_generated) {
                fail(
                    "the target generates column {}, so it would not get the source's values; make "
                    "it a plain column, or leave it out with --map '{}={{drop: true}}'",
                    column.name, mapping_.source_of(read_[i].name));
            } else if (!is_constant(read_[i])) {
                planned_.generated.emplace_back(mapping_.source_of(read_[i].name), column.name);
            }
        }
        read_ = std::move(matched);
        const auto is_validity = [&](const Column& column) {
            return one_of(mapping_.name_of(column.name), {valid_from_column, valid_to_column});
        };
        if (job_.mode == Mode::history && std::ranges::any_of(missing, is_validity)) {
            fail(
                "the target lacks {} or {}, so it is no history; let rowhaul make one under "
                "another name with --into",
                valid_from_column, valid_to_column);
        }
        if (!missing.empty()) add_columns(std::move(missing));
        mind_validity();
    }

    /// For a table that was loaded with other options than these.
    void mind_validity() {
        const Table& target = planned_.target;
        const auto unwritten = [&](const char* name) {
            return planned_.writes(name) ? nullptr : target.find(name);
        };
        const Column* from = unwritten(valid_from_column);
        if (from != nullptr && unwritten(valid_to_column) != nullptr &&
            from->default_value.form == Default::Form::none && !from->nullable &&
            target.triggers.empty())
            fail(
                "the target is a history, whose old versions this load would change; give --mode "
                "history");
        if (unwritten(deleted_at_column) != nullptr)
            plan_.notes.push_back(
                formatted("table {} keeps its {} as it is; with --deletes mark, it is cleared for "
                          "the rows that are loaded",
                          shown(target.name), deleted_at_column));
    }

    void add_columns(std::vector<Column> missing) {
        const auto is_there_in_snake_case = [&](const Column& column) {
            return planned_.target.find(target_name(mapping_.name_of(column.name), NameStyle::snake,
                                                    input_.target.can)) != nullptr;
        };
        if (std::ranges::any_of(missing, is_there_in_snake_case) &&
            job_.names != NameStyle::snake) {
            fail("the target has no column {}, but spells names in snake case; add --names snake",
                 given_names(missing));
        }
        const bool is_asked_for = missing.size() == 1 && !input_.options.merges_by_default &&
                                  mapping_.name_of(missing[0].name) == end_column_of(job_);
        if (!job_.add_columns && !is_asked_for && policy_of(job_, table_) == SchemaPolicy::stop) {
            fail(
                "the target has no column {}; leave it out with --columns, or let a copy add it "
                "with --add-columns or --on-schema-change follow",
                given_names(missing));
        }
        // The rows already there have no values for them.
        for (Column& column : missing)
            column = {
                .name = column.name, .type = column.type, .prerequisites = column.prerequisites};
        TableInput bare{.source = {.name = table_.source.name,
                                   .columns = missing,
                                   .storage = table_.source.storage},
                        .target_name = table_.target_name,
                        .profiles = table_.profiles,
                        .own_job = table_.own_job,
                        .mapping = mapping_};
        TablePlan designed;
        design_table(job_, input_, bare, {}, missing, names_, designed, plan_);
        planned_.undecided = designed.undecided;
        planned_.added = designed.target.columns;
        planned_.target.prerequisites = designed.target.prerequisites;
        extend(planned_.target.columns, planned_.added);
        extend(planned_.written, planned_.added);
        extend(read_, missing);
    }

    void pair_types(Column& from, Column& to) const {
        if (!table_.reread && !is_constant(from))
            from.type = type_to_read(input_, from.type, &to.type);
        to.type = in_context("column " + to.name,
                             [&] { return type_to_write(job_, input_, table_, from, to.type); });
        if (convertible(from.type, to.type)) return;
        fail(
            "column {} is {} in the source and {} in the target, and no value means the same in "
            "both; convert it in a --query",
            to.name, from.type.native.empty() ? "of another type" : from.type.native,
            to.type.native);
    }

    void choose_key(const Strings& source_key) {
        const Table& target = planned_.target;
        Strings from_source;
        for (const std::string& name : has_all(read_, source_key) ? source_key : Strings()) {
            from_source.push_back(
                planned_.written[std::ranges::find(read_, name, &Column::name) - read_.begin()]
                    .name);
        }
        const bool own =
            job_.key.empty() && target.primary_key && planned_.writes_all(target.key());
        planned_.key = own ? target.key() : from_source;
        std::erase(planned_.key, planned_.start_column);
        if (job_.mode == Mode::history && !planned_.key.empty() &&
            target.is_unique_on(planned_.key)) {
            fail(
                "the target is unique by {}, so it has no room for a second version; add {} to "
                "that key",
                join(planned_.key, ", "), planned_.start_column);
        }
        if (planned_.exists && !job_.key.empty() && planned_.key.empty())
            fail("--key names a column that the target generates");
        if (planned_.key.empty()) return;
        Strings in_source;
        bool plain_values = true;
        for (const std::string& name : planned_.key) {
            const std::size_t place = planned_.place_of(name);
            in_source.push_back(read_[place].name);
            // Distinct strings can be equal under the target's collation, and 1 and '1' in its
            // type.
            const Kind kind = planned_.written[place].type.kind;
            const bool designed =
                !planned_.exists && cast_for(input_, table_, read_[place]) == nullptr;
            plain_values &=
                designed || kind == Kind::uuid ||
                (width_of(read_[place].type) > 0 && width_of(planned_.written[place].type) > 0);
        }
        planned_.keys_are_distinct =
            !table_.reread && plain_values && table_.source.is_unique_on(in_source);
    }

    const JobSpec& job_;
    const PlanInput& input_;
    const TableInput& table_;
    NameSpace& names_;
    TablePlan& planned_;
    Plan& plan_;
    const Mapping& mapping_;
    std::vector<Column> read_;
};

}  // namespace

Mapping mapping_of(const JobSpec& table_job, const TableInput& table, const Capabilities& target) {
    Mapping mapping = map_columns(table_job, table.source, target);
    add_validity(table_job, table.source, mapping);
    if (table.source.lines && target.column_names_ignore_case && table_job.names == NameStyle::keep)
        number_case_twins(mapping, table.target);
    return mapping;
}

void plan_columns(const JobSpec& job, const PlanInput& input, const TableInput& table,
                  NameSpace& names, TablePlan& planned, Plan& plan) {
    ColumnPlanner(job, input, table, names, planned, plan).plan();
}

Type type_to_read(const PlanInput& input, const Type& from, const Type* to) {
    const Type type = to == nullptr ? from : input.source.reading_type(from, *to);
    const bool leaves_engine = !input.same_engine() || (to != nullptr && to->kind == Kind::json);
    return leaves_engine ? input.source.portable_type(type) : type;
}

Type type_to_write(const JobSpec& job, const PlanInput& input, const TableInput& table,
                   const Column& from, const Type& column) {
    Type type = input.target.receiving_type(from.type, column);
    if (!has_instants(type) || has_instants(from.type)) return type;
    const Cast* cast = cast_for(input, table, from);
    // A column may have a zone of its own.
    const bool is_utc = !std::exchange(type.needs_zone, false) && input.target.can.is_utc;
    const bool may_be_utc = is_utc || (cast != nullptr && has_instants(cast->to));
    const std::string zone = job.assume_zone.empty() && may_be_utc ? "UTC" : job.assume_zone;
    // UTC needs no work, unless it is the server that reads the values.
    if (names_utc(zone) && (is_utc || type.kind == Kind::instant)) return type;
    type.needs_zone = zone.empty();
    type.assumed_zone = zone;
    return type;
}

const Column& named_column(const JobSpec& job, const PlanInput& input, const Mapping& mapping,
                           std::span<const Column> columns, const std::string& name,
                           std::string_view option) {
    const Column* found = find_mapped(job, input.target.can, mapping, columns, name);
    if (found == nullptr) {
        const Strings names =
            collect(columns, [&](const Column& column) { return mapping.name_of(column.name); });
        fail("{} names {}, which is not among its columns{}{}", option, name,
             suggestion(name, names),
             input.tables.size() > 1 ? "; leave the table out with --exclude, and load it by itself"
                                     : "");
    }
    return *found;
}

}  // namespace rowhaul
