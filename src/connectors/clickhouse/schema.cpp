#include "connectors/clickhouse/schema.hpp"

#include "base/fail.hpp"
#include "base/fail_point.hpp"
#include "connectors/clickhouse/ddl.hpp"
#include "connectors/clickhouse/reader.hpp"
#include "connectors/clickhouse/writer.hpp"
#include "data/convert.hpp"
#include "data/text_form.hpp"

namespace rowhaul::clickhouse {
namespace {

/// The server's own cast gives each value just as a load would have written it.
bool casts_exactly(const Type& from, const Type& to) {
    const auto counts = [](const Type& type) {
        return type.kind <= Kind::decimal && !is_float(type);
    };
    if (from.native == to.native || (counts(from) && counts(to))) return true;
    if (from.kind == to.kind) return from.kind != Kind::json;
    return (from.kind == Kind::float32 && to.kind == Kind::float64) ||
           (from.kind == Kind::enumeration && to.kind == Kind::text);
}

/// The table's definition after its name, with one column changed.
std::string redefined(const StoredTable& stored, const Alteration& change) {
    const auto tokens = tokenize(stored.definition, sql_syntax);
    const Tokens body = Tokens(tokens).subspan(find_keyword(tokens, "("));
    std::string sql = text_of(body);
    if (change.form == Alteration::Form::rename_column) {
        return rewrite_tokens(sql, sql_syntax, [&](Tokens all, std::size_t at) -> MaybeSql {
            const bool is_call = at + 1 < all.size() && all[at + 1].is("(");
            const bool is_it = all[at].type <= Token::Type::name && !is_call &&
                               all[at].content(sql_syntax) == change.name;
            return is_it ? MaybeSql(quote_name(change.column.name)) : std::nullopt;
        });
    }
    for (const Tokens item : list_items(body)) {
        if (item[0].type != Token::Type::name || item[0].content(sql_syntax) != change.name)
            continue;
        const Tokens type = item.subspan(
            1, 1 + (item.size() > 2 && item[2].is("(") ? parenthesised(item, 2).size() : 0));
        const std::size_t settings = find_keyword(body, "SETTINGS");
        if (change.column.nullable && mentions(stored.table.native_options, change.name) &&
            !stored.has_clause("allow_nullable_key") && settings < body.size())
            sql.insert(body[settings + 1].text.data() - body[0].text.data(),
                       "allow_nullable_key = 1, ");
        return sql.replace(type[0].text.data() - body[0].text.data(), text_of(type).size(),
                           spelling_of(change.column));
    }
    fail("it has no column {}", change.name);
}

class ServerSchemas : public SchemaTarget {
public:
    explicit ServerSchemas(TargetSession& target) : target_(target), link_(target.link) {}

    void alter(const TableName& name, const Alteration& asked) override {
        Alteration change = asked;
        // No array can be NULL.
        if (change.form == Alteration::Form::change_column && change.column.nullable &&
            shape_of(change.column).is_composite())
            change.column.type = shape_of("String").type;
        using enum Alteration::Form;
        const StoredTable stored = stored_table(link_, name);
        const Column* column = stored.table.find(change.name);
        const bool is_in_key =
            column != nullptr && mentions(stored.table.native_options, change.name);
        target_.locks.check();
        if (change.form == drop_column && is_in_key)
            fail(
                "column {} is part of its order or its partitions, so ClickHouse cannot drop it; "
                "drop the table, and load it again",
                change.name);
        const bool adds_labels = column != nullptr && column->type.kind == Kind::enumeration &&
                                 change.column.type.kind == Kind::enumeration;
        const bool is_retyped = change.form == change_column &&
                                spelling_of(*column) != spelling_of(change.column) && !adds_labels;
        if ((change.form == rename_column && is_in_key) ||
            (is_retyped && (is_in_key || !casts_exactly(column->type, change.column.type)))) {
            rebuild(stored, change);
        } else if (change.form != change_column || is_retyped || adds_labels) {
            link_.execute(alter_statement(target_.connection->dialect(), stored.table, change));
        }
        // Until then the old rows have whatever the default is when they are read.
        if (change.form == add_column && change.column.default_value.form != Default::Form::none &&
            stored.engine().ends_with("MergeTree"))
            link_.execute(formatted("ALTER TABLE {} MATERIALIZE COLUMN {}", qualified_name(name),
                                    quote_name(change.column.name)));
        if (change.form == change_column && comment_of(*column) != comment_of(change.column))
            link_.execute(formatted("ALTER TABLE {} COMMENT COLUMN {} {}", qualified_name(name),
                                    quote_name(change.name),
                                    quote_text(comment_of(change.column))));
        fail_point("altered");
    }

    void fill(const TableName& name, const Column& column, const Batch& value) override {
        const StoredTable stored = stored_table(link_, name);
        const Column& own = *stored.table.find(column.name);
        const std::string given = inline_rows({&own, 1}, value);
        const std::string differs = "NOT " + RowKey{{own.name}, true}.is_in(given);
        if (link_.count(qualified_name(name) + " WHERE " + differs) > 0)
            link_.execute(formatted("ALTER TABLE {} UPDATE {} = {} WHERE {}", qualified_name(name),
                                    quote_name(own.name), given, differs));
    }

    void rename(const TableName& table, const TableName& name) override {
        link_.execute(
            formatted("RENAME TABLE {} TO {}", qualified_name(table), qualified_name(name)));
    }
    void drop(const TableName& table) override {
        link_.execute("DROP TABLE IF EXISTS " + qualified_name(table));
    }

private:
    /// For what ClickHouse cannot alter, or not exactly: the rows go to a new table, which takes
    /// this one's place.
    void rebuild(const StoredTable& stored, const Alteration& change) {
        const TableName& name = stored.table.name;
        if (!stored.is_local_merge_tree())
            fail(
                "column {} cannot be changed in place, and a {} is not rebuilt; make the change "
                "yourself, or drop the table",
                change.name, stored.engine());
        const WriteMark before = write_mark(link_, name);
        Draft draft(link_, stored.table, redefined(stored, change));
        const std::vector<Column> from = stored.kept_columns();
        std::vector<Column> to = from;
        const std::size_t place =
            std::ranges::find(from, change.name, &Column::name) - from.begin();
        if (change.form == Alteration::Form::rename_column) to.at(place).name = change.column.name;
        if (change.form == Alteration::Form::rename_column ||
            casts_exactly(from.at(place).type, change.column.type)) {
            link_.execute(formatted("INSERT INTO {} ({}) SELECT {} FROM {}", draft.fresh(),
                                    name_list(to), name_list(from), qualified_name(name)));
        } else {
            to[place] = change.column;
            convert_rows(name, from, draft.fresh(), to, place);
        }
        if (before.is_unsettled || !before.holds_in(write_mark(link_, name)))
            fail(ErrorKind::transient,
                 "it must be rebuilt to change column {}, but another writer is changing it, or it "
                 "has detached parts",
                 change.name);
        Edit edit = *draft.finish();
        edit.form = Edit::Form::replace;
        edit.uuid = stored.uuid;
        target_.journal.commit(std::array{&draft}, {edit}, {}, {}, [](Journal::Stage) {});
    }

    void convert_rows(const TableName& table, std::span<const Column> from,
                      const std::string& fresh, std::span<const Column> to, std::size_t place) {
        const Type& old = from[place].type;
        const ColumnConverter converter(
            old, target_.connection->dialect().receiving_type(old, to[place].type),
            to[place].nullable);
        const auto reading = std::make_shared<Connection>(target_.server, Side::source);
        const std::stop_callback ending(link_.token(), [&] { reading->interrupt(); });
        Inserter inserter(link_, fresh, to);
        for (const auto reader = read_columns(reading->link, from, qualified_name(table));
             auto batch = reader->next();) {
            std::vector<Refusal> refusals;
            const Conversion converted = converter.convert(batch->columns[place], place, refusals);
            if (!refusals.empty())
                fail("column {} cannot become {}, since it holds {}: {}", to[place].name,
                     to[place].type.native, display_form(old, (*batch)[place], refusals[0].row),
                     refusals[0].reason);
            batch->columns[place] = converted.values;
            inserter.add(*batch);
        }
        inserter.flush();
    }

    TargetSession& target_;
    Link& link_;
};

}  // namespace

std::shared_ptr<SchemaTarget> schema_part(TargetSession& target) {
    return std::make_shared<ServerSchemas>(target);
}

}  // namespace rowhaul::clickhouse
