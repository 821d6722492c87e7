#include "sql/target/insert_select.hpp"

#include "data/text_form.hpp"

namespace rowhaul {
namespace {

/// Its default could show the source session's time zone.
bool may_show_session(const Column& column) {
    using Form = Default::Form;
    const Form form = column.default_value.form;
    return !column.identity && form != Form::none && form != Form::literal && form != Form::uuid &&
           (form != Form::now || column.type.kind != Kind::instant);
}

/// The rows go straight to the user's table, so no check can follow.
bool may_fill_directly(const Dialect& dialect, const TablePlan& table) {
    for (const Column& column : table.target.columns) {
        if (table.writes(column.name)
                ? column.nullable && !table.written[table.place_of(column.name)].nullable
                : may_show_session(column) && dialect.read_as_source(true))
            return false;
    }
    return table.target.transactional;
}

/// Only for values that mean the same as a literal in every database.
MaybeSql literal_for(const Dialect& dialect, const Constant& constant, const Type& type) {
    if (!constant.text) return "NULL";
    const std::string text = text_form(type, *constant.value, 0);
    const bool plain = type.kind == Kind::boolean || type.kind == Kind::date ||
                       (type.kind == Kind::integer && text.size() <= 15) ||
                       (type.kind == Kind::text && !text.contains('\0'));
    return plain ? MaybeSql(dialect.value_literal(type.kind, text)) : std::nullopt;
}

}  // namespace

std::optional<Strings> select_in_database(const Dialect& dialect, const TablePlan& table) {
    const bool direct = table.exists && !table.is_staged();
    if (!table.undecided.empty() || !table.target.triggers.empty() ||
        !table.target.bulk_obstacle.empty() || (direct && !may_fill_directly(dialect, table)))
        return std::nullopt;
    const auto& read = table.source.table.columns;
    // The cursor's next position is read from the rows that arrived.
    if (table.cursor && read[*table.cursor].type.native != table.written[*table.cursor].type.native)
        return std::nullopt;
    Strings items;
    for (std::size_t i = 0; i < table.written.size(); ++i) {
        const Column& to = table.written[i];
        const bool is_read = i < read.size();
        const MaybeSql value =
            is_read ? dialect.quote(read[i].name)
                    : literal_for(dialect, table.constants[i - read.size()], to.type);
        const Column from = is_read ? read[i] : Column{.type = to.type, .nullable = false};
        const MaybeSql item =
            value ? dialect.insert_select_expression(*value, from, to) : std::nullopt;
        if (!item) return std::nullopt;
        items.push_back(*item);
    }
    return items;
}

bool Dialect::copies_within(const TablePlan& table) const {
    return select_in_database(*this, table).has_value();
}

}  // namespace rowhaul
