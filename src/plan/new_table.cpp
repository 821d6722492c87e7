#include "plan/new_table.hpp"

#include <set>

#include "base/fail.hpp"
#include "data/convert.hpp"
#include "data/expressions/column_references.hpp"
#include "plan/behaviour.hpp"
#include "plan/casts.hpp"
#include "plan/columns.hpp"
#include "plan/job_rules.hpp"
#include "plan/new_types.hpp"
#include "plan/partition_rules.hpp"

namespace rowhaul {
namespace {

/// Why the table keeps rows that a foreign key or a second unique index would refuse. Empty if not.
std::string_view stale_rows_of(const JobSpec& job) {
    if (job.mode == Mode::history) return "the old versions of rows would break it";
    if (keeps_deleted_rows(job) && job.cursor.empty())
        return "the deleted rows that are kept would break it";
    return job.cursor.empty() ? "" : "a cursor does not see deletes, which would break it";
}

/// A constant, or a column that a transform made, has no type in the source's own SQL.
bool has_native_type(const Column& column) {
    return !column.type.native.empty() || column.type.kind == Kind::dynamic;
}

bool reads_clock(const Default& value) {
    using enum Default::Form;
    return value.form == now || value.form == today || value.form == time_of_day;
}

bool is_collated(const Type& type) {
    return type.kind == Kind::text || type.kind == Kind::dynamic;
}

/// Digits in quotes stay text, and a number stays one.
bool is_value_of(const Type& column, const Type& constant, const std::string& text) {
    const Type& meant = column.kind == Kind::dynamic ? *column.element : column;
    const auto is_numeric = [](const Type& type) { return type.kind <= Kind::decimal; };
    const bool is_checked = meant.kind <= Kind::set && meant.flavour != Flavour::unsure_labels;
    return is_checked && is_numeric(meant) == is_numeric(constant) &&
           convertible(constant, meant) && convert_text(constant, meant, text);
}

class Designer {
public:
    Designer(const JobSpec& job, const PlanInput& input, const TableInput& table,
             TablePlan& planned, Plan& plan)
        : job_(job),
          input_(input),
          input_of_table_(table),
          source_(table.source),
          table_(planned.target),
          plan_(plan),
          types_(job, input, table, planned.undecided) {}

    void design(const Strings& key, std::vector<Column>& columns, NameSpace& names) {
        table_ = {.name = input_of_table_.target_name,
                  .comment = source_.comment,
                  .estimated_rows = source_.estimated_rows};
        name_columns(columns);
        add_indexes(key);
        add_foreign_keys();
        add_natives();
        const bool carries = input_.options.carries_behaviour;
        for (const Column& column : columns) {
            const bool may_be_json = carries && !input_.same_engine();
            table_.columns.push_back(design_column(
                with_replaced_type(may_be_json ? as_checked(input_.source, source_, column)
                                               : column),
                key));
        }
        const Draft draft{input_,         source_,      columns,
                          table_,         plan_,        std::bind_front(&Designer::rule_name, this),
                          other_indexes_, other_checks_};
        fit_prefixes(draft, stale_rows_.empty());
        settle_behaviour(draft);
        input_.target.map_table(table_, {input_.same_engine(), names, plan_.notes,
                                         plan_.left_behind, carries, types_.will_grow()});
        extend(table_.prerequisites, source_.prerequisites);
        list_cut_names();
        std::vector<Column> read;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            convert_default(columns[i], table_.columns[i]);
            if (!table_.columns[i].generated) read.push_back(columns[i]);
        }
        columns = std::move(read);
    }

private:
    void leave(std::string what) { plan_.left_behind.push_back(std::move(what)); }
    const Mapping& mapping() const { return input_of_table_.mapping; }
    const Column* cursor() const {
        return job_.cursor.empty() ? nullptr
                                   : find_mapped(job_, input_.target.can, mapping(),
                                                 mapping().columns, job_.cursor);
    }
    std::string styled(const std::string& name) const {
        return target_name(name, job_.names, input_.target.can);
    }

    /// As `styled`, but never cut.
    std::string whole(const std::string& name) const { return target_name(name, job_.names, {}); }

    /// For an index or a constraint.
    std::string rule_name(const std::string& name) {
        rule_names_.push_back(whole(name));
        return styled(name);
    }

    void list_cut_names() {
        for (const auto& [column, name] : names_) {
            const std::string wanted = whole(mapping().name_of(column));
            if (wanted != name)
                leave(formatted("the end of the name of column {}.{}, which becomes {}",
                                source_.name.name, wanted, name));
        }
        Strings given = collect(table_.indexes, &Index::name);
        extend(given, collect(table_.foreign_keys, &ForeignKey::name));
        extend(given, collect(table_.checks, &Check::name));
        if (table_.primary_key) given.push_back(table_.primary_key->name);
        for (const std::string& wanted : rule_names_) {
            const bool is_long = NameSpace().claim({"", styled(wanted)}) != wanted;
            if (is_long && !std::ranges::contains(given, wanted))
                leave(formatted("the end of the name {} in table {}", wanted, source_.name.name));
        }
    }

    void name_columns(const std::vector<Column>& columns) {
        std::map<std::string, std::string> holders;
        for (const Column& column : columns) {
            const std::string& name = names_[column.name] = styled(mapping().name_of(column.name));
            const auto [holder, free] = holders.try_emplace(
                input_.target.can.column_names_ignore_case ? lower(name) : name, column.name);
            if (!free)
                fail("columns {} and {} would both become {}; rename one with --map",
                     holder->second, column.name, name);
            if (cast_for(input_, input_of_table_, column) != nullptr || !has_native_type(column))
                recast_.insert(column.name);
        }
    }

    /// Nothing if one of them is not copied.
    std::optional<Strings> renamed(const Strings& columns) const {
        if (!std::ranges::all_of(columns,
                                 [&](const std::string& name) { return names_.contains(name); }))
            return std::nullopt;
        return collect(columns, [&](const std::string& name) { return names_.at(name); });
    }

    /// The source's SQL with the target's column names. Nothing if it cannot be used.
    std::optional<std::string> retargeted(const std::string& sql) const {
        if (!input_.same_engine()) return std::nullopt;
        const SqlSyntax& syntax = input_.source.can.syntax;
        const auto tokens = tokenize(sql, syntax);
        const Strings source_names = collect(source_.columns, &Column::name);
        std::string result;
        const char* copied = sql.data();
        for (const std::size_t i : column_references(tokens, syntax, SqlPiece::clause)) {
            const auto column = match_name(tokens[i].content(syntax), source_names);
            if (!column) continue;
            const std::string& name = source_names[*column];
            // Where case matters, the catalog has keywords in capitals and names as they are.
            if (!input_.source.can.column_names_ignore_case && name != tokens[i].content(syntax))
                continue;
            if (!names_.contains(name) || recast_.contains(name)) return std::nullopt;
            if (names_.at(name) == name) continue;
            result.append(copied, tokens[i].text.begin())
                .append(input_.target.quote(names_.at(name)));
            copied = tokens[i].text.end();
        }
        return result.append(copied, sql.data() + sql.size());
    }

    std::optional<Index> carried(Index index) {
        const auto columns = renamed(index.columns());
        index.native = retargeted(index.native).value_or("");
        if (!columns || (!index.plain && index.native.empty() &&
                         (index.method.empty() || !types_.is_same_family())))
            return std::nullopt;
        // Else two loads of one table, side by side, would choose the same name.
        if (!job_.into.empty() && index.name.starts_with(source_.name.name + "_"))
            index.name.replace(0, source_.name.name.size(), table_.name.name);
        index.name = rule_name(index.name);
        for (std::size_t i = 0; i < columns->size(); ++i) {
            IndexPart& part = index.parts[i];
            if (!types_.is_same_family() || recast_.contains(part.column))
                part = {.descending = part.descending,
                        .prefix = recast_.contains(part.column) ? 0 : part.prefix};
            part.column = (*columns)[i];
        }
        return index;
    }

    /// For a target that keeps rows whose unique values are given out again.
    std::optional<Index> without_guarantee(const Index& original, Index index) {
        if (!index.unique && !index.constraint) return index;
        if (index.constraint && !index.plain) return std::nullopt;
        leave(formatted("the uniqueness of {}: {}", label(source_, original), stale_rows_));
        if (index.constraint) index.native.clear();
        index.unique = index.constraint = false;
        return index;
    }

    void add_indexes(const Strings& key) {
        std::vector<Index> indexes = source_.indexes;
        if (source_.primary_key && key == source_.key()) {
            table_.primary_key = carried(*source_.primary_key);
        } else if (source_.primary_key) {
            indexes.push_back(index_on(source_.key(), true));
        }
        if (!table_.primary_key && !key.empty()) table_.primary_key = index_on(*renamed(key), true);
        for (const Index& index : indexes) {
            auto kept = carried(index);
            if (kept && !stale_rows_.empty() && !key.empty())
                kept = without_guarantee(index, *kept);
            kept ? table_.indexes.push_back(std::move(*kept)) : other_indexes_.push_back(index);
        }
        if (job_.mode == Mode::history && !key.empty()) add_version_keys(*renamed(key));
        // Each run looks up the rows that it reads again.
        const auto name = cursor() != nullptr ? renamed({cursor()->name}) : std::nullopt;
        if (name && key.empty() && !in_key(table_, name->front()))
            table_.indexes.push_back(index_on(*name, false));
    }

    void add_version_keys(Strings key) {
        key.push_back(styled(valid_from_column));
        table_.primary_key = index_on(key, true);
        // A sync can give one row very many versions, of which it needs only the current one.
        key.back() = styled(valid_to_column);
        if (input_.options.expects_more_rows) table_.indexes.push_back(index_on(key, false));
    }

    std::optional<TableName> in_run(const TableName& source) const {
        const auto found = std::ranges::find(
            input_.tables, source, [](const TableInput& each) { return each.source.name; });
        return found == input_.tables.end() ? std::nullopt : std::optional(found->target_name);
    }

    std::string mapped_name(const TableName& source, const std::string& column) const {
        for (const TableInput& table : input_.tables) {
            if (table.source.name == source) return table.mapping.name_of(column);
        }
        return column;
    }

    void add_foreign_keys() {
        for (ForeignKey key : source_.foreign_keys) {
            const auto columns = renamed(key.columns);
            const auto parent =
                in_run(key.parent).or_else([&] { return input_.naming.counterpart(key.parent); });
            if (!columns || !parent || std::ranges::contains(key.parent_columns, "")) {
                leave(label(source_, key) + (parent ? "" : ": the target has no such table"));
                continue;
            }
            if (!stale_rows_.empty()) {
                leave(formatted("{}: {}", label(source_, key), stale_rows_));
                continue;
            }
            if (!key.enforced && !input_.same_engine()) {
                leave(label(source_, key) + ", which is not enforced");
                continue;
            }
            const NameStyle parent_style = input_.naming.style_of(key.parent);
            key.name = rule_name(key.name);
            key.columns = *columns;
            for (std::string& column : key.parent_columns)
                column =
                    target_name(mapped_name(key.parent, column), parent_style, input_.target.can);
            key.parent = *parent;
            const bool is_deferred = key.native.contains("DEFERRED") && !input_.same_engine();
            if (is_deferred && !input_.target.can.defers_foreign_keys)
                leave("the deferral of " + label(source_, key));
            key.native = is_deferred && input_.target.can.defers_foreign_keys
                             ? "DEFERRABLE INITIALLY DEFERRED"
                             : retargeted(key.native).value_or("");
            table_.foreign_keys.push_back(std::move(key));
        }
    }

    /// What only the source's own engine understands.
    void add_natives() {
        for (const Check& check : source_.checks) {
            const auto expression = retargeted(check.expression);
            expression ? table_.checks.push_back({rule_name(check.name), *expression})
                       : other_checks_.push_back(check);
        }
        for (const std::string& trigger : source_.triggers)
            leave(formatted("trigger {} of table {}", trigger, source_.name.name));
        extend(plan_.left_behind, source_.uncopied);
        if (types_.is_same_family()) {
            table_.collation = source_.collation;
            table_.storage = source_.storage;
            table_.transactional = source_.transactional;
        }
        // Partitions keep their names, and their table's key must hold the columns that choose
        // them.
        const bool as_is = table_.key() == renamed(source_.key()) &&
                           (source_.partitions.empty() || job_.into.empty());
        const auto options = as_is ? retargeted(source_.native_options) : std::nullopt;
        if (!options) return;
        table_.native_options = *options;
        table_.partitioned = source_.partitioned;
        for (const Partition& partition : source_.partitions) {
            const auto moved = [&](const TableName& name) {
                return name == source_.name ? table_.name
                                            : input_.naming.usual_name(name, source_.name);
            };
            table_.partitions.push_back({moved(partition.name), moved(partition.parent),
                                         retargeted(partition.native).value_or(partition.native)});
        }
        for (const TableName& parent : source_.inherits) {
            if (const auto name = in_run(parent)) table_.inherits.push_back(*name);
        }
    }

    /// A constant that takes the place of a column keeps its type, if it is one of its values.
    Column with_replaced_type(Column column) const {
        const auto constant = mapping().constants.find(column.name);
        const Column* replaced = source_.find(mapping().name_of(column.name));
        if (constant == mapping().constants.end() || replaced == nullptr ||
            cast_for(input_, input_of_table_, column) != nullptr ||
            (constant->second && !is_value_of(replaced->type, column.type, *constant->second)))
            return column;
        column.type = replaced->type;
        column.prerequisites = replaced->prerequisites;
        return column;
    }

    /// A default that reads the clock into a column without a zone goes on showing the same zone.
    void keep_clock(const Column& from, Default& value) {
        if (!reads_clock(value) || !value.native.empty()) return;
        value.utc |= from.type.kind == Kind::instant;
        if (value.utc || types_.is_same_family() ||
            input_.source.can.is_utc == input_.target.can.is_utc)
            return;
        value.utc = input_.source.can.is_utc;
        if (!value.utc && cast_for(input_, input_of_table_, from) == nullptr)
            leave(label(source_, from, "time zone of the default") + "; it now gives UTC");
    }

    /// Its values need one type, even where the target could keep each one's own.
    bool is_partitioned_by(const std::string& column) const {
        const auto rules = partition_rules(job_);
        return match_name(column, collect(rules, &PartitionRule::text)) ||
               match_name(column, collect(rules, &PartitionRule::column));
    }

    Column design_column(const Column& from, const Strings& key) {
        Column column = from;
        column.name = names_.at(from.name);
        const Cast* cast = cast_for(input_, input_of_table_, from);
        const bool has_blank = input_of_table_.blank_labels.contains(from.name);
        if (has_blank)
            plan_.notes.push_back(formatted(
                "column {}.{} gets the label '', which some rows have in place of a valid one",
                table_.name.name, column.name));
        const bool needs_one_type =
            from.type.kind == Kind::dynamic &&
            (is_partitioned_by(from.name) || is_partitioned_by(column.name));
        const bool kept =
            cast == nullptr && !has_blank && !needs_one_type && has_native_type(from) &&
            input_.target.keeps(from.type, input_.source.can) && types_.takes_own_values(from);
        if (!kept) {
            column.type =
                cast != nullptr ? cast->to : types_.values_of(from, in_key(table_, column.name));
            column.prerequisites.clear();
            if (types_.is_same_family() && is_collated(from.type) && is_collated(column.type))
                column.type.collation = from.type.collation;
        }
        if (from.type.flavour == Flavour::unsure_labels && cast == nullptr) {
            leave(label(source_, from, "labels with an emoji, if any,") +
                  ": the catalog shows one as a question mark");
        }
        if (!kept || !input_.same_engine()) column.default_value.native.clear();
        keep_clock(from, column.default_value);
        if (column.identity && (!kept || !input_.same_engine())) {
            column.identity->sequence_options.clear();
            column.identity->owns_sequence = true;
        }
        if (column.identity && !column.identity->owns_sequence) {
            column.identity->sequence =
                input_.naming.usual_name(column.identity->sequence, source_.name);
        }
        if (job_.mode == Mode::history) {
            // The versions of a row share its id, and ending one must change nothing else in it.
            column.identity.reset();
            column.on_update.clear();
        }
        column.invisible = from.invisible && types_.is_same_family();
        if (!kept && types_.is_same_family() && !from.on_update.empty()) {
            leave(label(source_, from, "ON UPDATE clause"));
            column.on_update.clear();
        }
        const bool keyed = std::ranges::contains(key, from.name);
        if (keyed && !(input_.same_engine() && key == source_.key())) column.nullable = false;
        if (!kept && cast == nullptr && types_.is_array_without_null(from)) column.nullable = false;
        if (!keyed) types_.allow_for_zero_dates(from, column);
        // A key or cursor must be read, and so is stored.
        const bool needed =
            types_.will_grow() && (keyed || (cursor() != nullptr && from.name == cursor()->name));
        const bool lacks_routine = from.calls_routines && !input_.options.carries_behaviour;
        column.generation =
            kept && !needed && !lacks_routine ? retargeted(from.generation).value_or("") : "";
        column.generated = !column.generation.empty();

        return column;
    }

    void convert_default(const Column& from, Column& column) {
        Default& value = column.default_value;
        if (value.form == Default::Form::literal && value.native.empty()) {
            const Type type = input_.source.portable_type(from.type);
            const Type received =
                type_to_write(job_, input_, input_of_table_, {from.name, type}, column.type);
            const auto text = convertible(type, received) ? convert_text(type, received, value.text)
                                                          : std::nullopt;
            // A zero date becomes NULL, which needs no default.
            const bool becomes_null = type.irregular_dates && value.text.starts_with("0000-00-00");
            value = text ? Default{Default::Form::literal, *text}
                         : Default{becomes_null ? Default::Form::none : Default::Form::expression};
        }
        if (value.form != Default::Form::expression || !value.native.empty()) return;
        leave(label(source_, from, "default") +
              (from.default_value.native.empty() ? "" : ": " + from.default_value.native));
        value = {};
    }

    const JobSpec& job_;
    const PlanInput& input_;
    const TableInput& input_of_table_;
    const Table& source_;
    Table& table_;
    Plan& plan_;
    /// The target's name of each copied column.
    std::map<std::string, std::string> names_;
    std::set<std::string> recast_;
    Strings rule_names_;
    std::vector<Index> other_indexes_;
    std::vector<Check> other_checks_;
    TypeChooser types_;
    const std::string_view stale_rows_ = stale_rows_of(job_);
};

}  // namespace

void design_table(const JobSpec& job, const PlanInput& input, const TableInput& table,
                  const Strings& key, std::vector<Column>& columns, NameSpace& names,
                  TablePlan& planned, Plan& plan) {
    Designer(job, input, table, planned, plan).design(key, columns, names);
}

}  // namespace rowhaul
