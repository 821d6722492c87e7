#include <set>

#include "app/project/addresses.hpp"
#include "app/server/api/lookup.hpp"
#include "base/utf8.hpp"
#include "data/text_form.hpp"
#include "pipeline/outcome.hpp"
#include "pipeline/report_json.hpp"

namespace rowhaul::server {
namespace {

constexpr std::size_t max_value_bytes = 500;

Response list_connections(const Call& call) {
    const auto project = call.server.workspace.current()->project;
    return {dump(collect(project->connections, [&](const project::NamedConnection& connection) {
        Json json{{"name", connection.name},
                  {"kind", "unknown"},
                  {"browsable", false},
                  {"problem", nullptr}};
        project::Variables variables;
        try {
            const auto address = project::JobMaker(*project, {}, variables).address_of(connection);
            json["kind"] = project::kind_of_address(address);
            json["browsable"] = is_browsable(address);
        } catch (const Error& error) {
            json["problem"] = variables.hidden(message_of(error));
        }
        return json;
    }))};
}

Response browsing(const Call& call, const std::function<Json(Browsed&)>& look) {
    Json json;
    browse(call, call.required("connection"), [&](Browsed& browsed) { json = look(browsed); });
    return {dump(json)};
}

Response list_schemas(const Call& call) {
    return browsing(call, [](const Browsed& browsed) {
        const std::string& usual = browsed.inventory.default_schema;
        std::set<std::string> names{usual};
        for (const Relation& each : browsed.inventory.relations) names.insert(each.name.schema);
        return collect(names, [&](const std::string& name) {
            return Json{{"name", name}, {"is_default", name == usual}};
        });
    });
}

Response list_tables(const Call& call) {
    return browsing(call, [&](Browsed& browsed) {
        const std::string given = call.text("schema");
        const std::string& schema = given.empty() ? browsed.inventory.default_schema : given;
        std::vector<Relation>& relations = browsed.inventory.relations;
        std::erase_if(relations, [&](const Relation& each) { return each.name.schema != schema; });
        std::ranges::sort(relations, {}, &Relation::name);
        return collect(relations, [](const Relation& each) {
            return Json{{"schema", each.name.schema},
                        {"name", each.name.name},
                        {"is_view", each.form == Relation::Form::view}};
        });
    });
}

Response show_table(const Call& call) {
    return browsing(call, [&](const Browsed& browsed) {
        const TableName name = browsed.table_named(call.text("schema"), call.required("table"));
        const Table described = browsed.connection->describe(name);
        const auto column_json = [](const Column& column) {
            return Json{
                {"name", column.name}, {"type", column.type.native}, {"nullable", column.nullable}};
        };
        return Json{{"schema", name.schema},
                    {"name", name.name},
                    {"estimated_rows", or_null(described.estimated_rows)},
                    {"key", described.key()},
                    {"columns", collect(described.columns, column_json)}};
    });
}

Json cell_json(const Type& type, const Values& values, std::size_t row) {
    if (values.is_null(row)) return {};
    std::string text = text_form(type, values, row);
    if (type.kind == Kind::binary || !is_utf8(text))
        text = "\\x" + to_hex(std::string_view(text).substr(0, max_value_bytes));
    if (text.size() <= max_value_bytes) return text;
    return std::string(utf8_prefix(text, max_value_bytes)) + "…";
}

Scan first_rows(const Browsed& browsed, const TableName& name, std::size_t count) {
    Scan rows{.table = browsed.connection->describe(name), .limit = count};
    rows.table.include_children({});

    for (Column& column : rows.table.columns)
        column.type = browsed.connection->types().portable_type(column.type);
    return rows;
}

Response preview_table(const Call& call) {
    const std::size_t limit = call.number("limit", 50, 1, 200);
    return browsing(call, [&](Browsed& browsed) {
        const TableName name = browsed.table_named(call.text("schema"), call.required("table"));
        browsed.endpoint.snapshot({browsed.connection}, {.tables = {name}});
        const Scan scan = first_rows(browsed, name, limit + 1);
        const auto& columns = scan.table.columns;
        const auto reader = browsed.connection->read(scan, {limit + 1});
        Json rows = Json::array();
        for (std::optional<Batch> batch; rows.size() <= limit && (batch = reader->next());) {
            for (std::size_t row = 0; row < batch->rows && rows.size() <= limit; ++row) {
                Json& cells = rows.emplace_back(Json::array());
                for (std::size_t i = 0; i < columns.size(); ++i)
                    cells.push_back(cell_json(columns[i].type, (*batch)[i], row));
            }
        }
        const bool has_more = rows.size() > limit;
        if (has_more) rows.erase(limit);
        return Json{
            {"columns", collect(columns, &Column::name)}, {"rows", rows}, {"more", has_more}};
    });
}

}  // namespace

Routes browser_routes() {
    return {{"GET", "/api/connections", Role::viewer, list_connections},
            {"GET", "/api/schemas", Role::viewer, list_schemas, {"connection"}},
            {"GET", "/api/tables", Role::viewer, list_tables, {"connection", "schema"}},
            {"GET", "/api/table", Role::viewer, show_table, {"connection", "schema", "table"}},
            {"GET",
             "/api/preview",
             Role::runner,
             preview_table,
             {"connection", "schema", "table", "limit"}}};
}

}  // namespace rowhaul::server
