#include "connectors/iceberg/format/metadata.hpp"

#include "base/fail.hpp"
#include "base/url.hpp"

namespace rowhaul::iceberg {
namespace {

/// The ids of the key's columns, in its order. Identifier fields have none, and cannot be floats.
constexpr auto key_property = "rowhaul.key";
/// With a sync's id, the ids of the columns by their names, as that sync knows them.
constexpr auto fields_prefix = "rowhaul.fields.";

Json ids_by_name(const Fields& fields) {
    Json ids = Json::object();
    for (const Field& field : fields) ids[field.column.name] = field.id;
    return ids;
}

Json noted_ids(const std::string& property) {
    const Json ids = Json::parse(property, nullptr, false);
    return ids.is_object() ? ids : Json::object();
}

Field field_in(const Json& json) {
    const Json doc = json.value("doc", Json());
    return {json.at("id"),
            {.name = json.at("name"),
             .type = type_in(json.at("type")),
             .nullable = !json.at("required"),
             .comment = doc.is_string() ? doc.get<std::string>() : ""},
            json};
}

void add_types(const Json& record, std::map<int, Type>& types) {
    for (const Json& field : record.at("fields")) {
        const Json& type = field.at("type");
        types[field.at("id")] = type_in(type);
        if (type.contains("fields")) add_types(type, types);
    }
}

/// Without the nulls that some catalogs give for what is not there.
Json member(const Json& object, const char* name, const Json& otherwise) {
    const auto found = object.find(name);
    return found == object.end() || found->is_null() ? otherwise : *found;
}

Properties access_in(const Json& answer, const std::string& location) {
    Properties access = member(answer, "config", Json::object());
    std::map<std::size_t, Properties> by_length;
    for (const Json& credential : member(answer, "storage-credentials", Json::array())) {
        const std::string prefix = credential.at("prefix");
        if ((location + "/").starts_with(prefix))
            by_length[prefix.size()] = credential.at("config");
    }
    if (by_length.empty()) return access;
    by_length.rbegin()->second.merge(access);
    return by_length.rbegin()->second;
}

std::vector<int> identifiers_among(const Fields& fields, const std::vector<int>& key) {
    const auto may_identify = [&](int id) {
        const Column& column = std::ranges::find(fields, id, &Field::id)->column;
        return !column.nullable && !is_float(column.type) && column.type.kind != Kind::json;
    };
    return std::ranges::all_of(key, may_identify) ? key : std::vector<int>();
}

}  // namespace

const Field* Metadata::find(std::string_view column) const {
    const auto found = std::ranges::find_if(
        fields, [&](const Field& field) { return field.column.name == column; });
    return found == fields.end() ? nullptr : &*found;
}

const Field* Metadata::find(int id) const {
    const auto found = std::ranges::find(fields, id, &Field::id);
    return found == fields.end() ? nullptr : &*found;
}

Fields Metadata::fields_named(const Strings& columns) const {
    return collect(columns, [&](const std::string& column) {
        if (find(column) == nullptr) fail("it has no column {}", column);
        return *find(column);
    });
}

std::vector<const Snapshot*> Metadata::lineage() const {
    std::vector<const Snapshot*> line;
    for (auto id = current; id && snapshots.contains(*id) && line.size() < snapshots.size();
         id = line.back()->parent)
        line.push_back(&snapshots.at(*id));
    return line;
}

bool Metadata::descends_from(std::int64_t sequence) const {
    const auto line = lineage();
    for (const Snapshot* snapshot : line) {
        if (snapshot->sequence <= sequence) return snapshot->sequence == sequence || sequence == 0;
    }
    return sequence == 0 || (!line.empty() && line.back()->parent);
}

std::string Metadata::property(const std::string& key) const {
    return properties.contains(key) ? properties.at(key) : "";
}

std::string Metadata::data_folder() const {
    const std::string own = property("write.data.path");
    return own.empty() ? without_slashes(location) + "/data/" : without_slashes(own) + "/";
}

std::string Metadata::metadata_folder() const {
    const std::string own = property("write.metadata.path");
    return own.empty() ? without_slashes(location) + "/metadata/" : without_slashes(own) + "/";
}

Json Metadata::schema_json() const {
    Json schema{
        {"type", "struct"}, {"schema-id", schema_id}, {"fields", collect(fields, &Field::json)}};
    if (!identifiers.empty()) schema["identifier-field-ids"] = identifiers;
    return schema;
}

Json Metadata::spec_json(int spec) const {
    return collect(specs.at(spec), [](const SpecField& field) {
        return Json{{"source-id", field.source_id},
                    {"field-id", field.id},
                    {"name", field.name},
                    {"transform", field.transform}};
    });
}

Json Metadata::moving_main_to(std::int64_t snapshot) const {
    Json update = main;
    update.update(
        {{"action", "set-snapshot-ref"}, {"ref-name", "main"}, {"snapshot-id", snapshot}});
    return update;
}

Strings Metadata::key() const {
    std::vector<int> ids;
    for (const std::string& id : split(property(key_property), ',')) {
        if (const auto number = to_integer(id)) ids.push_back(static_cast<int>(*number));
    }
    if (!identifiers.empty() && !std::ranges::is_permutation(ids, identifiers)) ids = identifiers;
    if (!std::ranges::all_of(ids, [&](int id) { return find(id) != nullptr; })) return {};
    return collect(ids, [&](int id) { return find(id)->column.name; });
}

Table Metadata::described() const {
    Table table{
        .name = name, .columns = collect(fields, &Field::column), .comment = property("comment")};
    if (const Strings columns = key(); !columns.empty())
        table.primary_key = index_on(columns, true);
    const auto total = [&](const char* what) -> std::uint64_t {
        const bool is_told = current && head()->summary.contains(what);
        return is_told ? to_integer(head()->summary.at(what)).value_or(0) : 0;
    };
    table.estimated_rows =
        total("total-records") - std::min(total("total-records"), total("total-position-deletes"));
    // Parquet takes about a quarter of the room.
    table.estimated_bytes = 4 * total("total-files-size");
    return table;
}

void Metadata::set_property(const std::string& key, const std::string& value) {
    properties[key] = value;
    if (updates.empty() || updates.back().at("action") != "set-properties")
        updates.push_back({{"action", "set-properties"}});
    updates.back()["updates"][key] = value;
}

void Metadata::remove_property(const std::string& key) {
    if (properties.erase(key) == 0) return;
    if (updates.empty() || updates.back().at("action") != "remove-properties")
        updates.push_back({{"action", "remove-properties"}});
    updates.back()["removals"].push_back(key);
}

Field Metadata::new_field(const Column& column) {
    Json json{{"id", ++last_field_id},
              {"name", column.name},
              {"required", !column.nullable},
              {"type", column.type.native}};
    if (column.type.element)
        json["type"] = {{"type", "list"},
                        {"element-id", ++last_field_id},
                        {"element", column.type.element->native},
                        {"element-required", false}};
    if (!column.comment.empty()) json["doc"] = column.comment;
    return field_in(json);
}

namespace {

/// A catalog refuses such a schema, even for partitions that the table no longer uses.
void require_partitions_fit(const Metadata& table) {
    constexpr auto way_out =
        "leave the column out or rename it with --map, or drop the table and load it again";
    for (const auto& [id, spec] : table.specs) {
        for (const SpecField& each : spec) {
            if (const Field* twin = table.find(each.name);
                twin != nullptr && twin->column.name == each.name && twin->id != each.source_id)
                fail("a new column cannot be named {}, as its partitions are; {}", each.name,
                     way_out);
            const bool is_dropped =
                table.find(each.source_id) == nullptr && each.transform != "void";
            if (is_dropped && id == table.spec_id && table.types.contains(each.source_id))
                fail(
                    "the column of its partitions {} cannot be dropped; keep it with "
                    "--on-schema-change follow, or drop the table and load it again",
                    each.name);
        }
    }
}

}  // namespace

const Field* Metadata::renewed_field(const std::string& sync) const {
    const Json ids = noted_ids(property(fields_prefix + sync));
    const auto found = std::ranges::find_if(fields, [&](const Field& field) {
        return ids.value(field.column.name, field.id) != field.id;
    });
    return found == fields.end() ? nullptr : &*found;
}

void Metadata::note_fields(const std::string& sync) {
    const std::string ids = ids_by_name(fields).dump();
    if (property(fields_prefix + sync) != ids) set_property(fields_prefix + sync, ids);
}

void Metadata::change_schema(const Fields& next, const std::vector<int>& key) {
    requirements.push_back(
        {{"type", "assert-current-schema-id"}, {"current-schema-id", schema_id}});
    const Fields former = std::exchange(
        fields, collect(next, [](const Field& field) { return field_in(field.json); }));
    // The syncs' notes follow this change, and still tell of any by another writer.
    for (const auto& [note, text] : Properties(properties)) {
        if (!note.starts_with(fields_prefix)) continue;
        Json ids = noted_ids(text);
        for (const Field& field : former) {
            if (ids.value(field.column.name, 0) == field.id) ids.erase(field.column.name);
        }
        for (const Field& field : fields) ids.emplace(field.column.name, field.id);
        set_property(note, ids.dump());
    }
    require_partitions_fit(*this);
    for (const Field& field : fields) types[field.id] = field.column.type;
    identifiers = identifiers.empty() ? identifiers : identifiers_among(fields, key);
    schema_id = ++last_schema_id;
    updates.push_back(
        {{"action", "add-schema"}, {"schema", schema_json()}, {"last-column-id", last_field_id}});
    updates.push_back({{"action", "set-current-schema"}, {"schema-id", -1}});
    if (!property(key_property).empty())
        set_property(key_property, join(key, ",", [](int id) { return std::to_string(id); }));
}

Metadata metadata_in(const TableName& name, const Json& answer) {
    const Json& json = answer.at("metadata");
    Metadata table{.name = name,
                   .format = json.at("format-version"),
                   .uuid = member(json, "table-uuid", ""),
                   .location = json.at("location"),
                   .schema_id = member(json, "current-schema-id", 0),
                   .last_field_id = json.at("last-column-id"),
                   .spec_id = member(json, "default-spec-id", 0),
                   .last_sequence = member(json, "last-sequence-number", 0),
                   .properties = member(json, "properties", Json::object())};
    table.access = access_in(answer, table.location);
    for (const Json& schema :
         member(json, "schemas", Json::array({json.value("schema", Json())}))) {
        const int id = member(schema, "schema-id", 0);
        table.last_schema_id = std::max(table.last_schema_id, id);
        add_types(schema, table.types);
        if (id != table.schema_id) continue;
        table.fields = collect(schema.at("fields"), field_in);
        member(schema, "identifier-field-ids", Json::array()).get_to(table.identifiers);
    }
    for (const Field& field : table.fields) table.types[field.id] = field.column.type;
    table.specs[table.spec_id];
    for (const Json& spec : member(json, "partition-specs", Json::array())) {
        auto& fields = table.specs[spec.at("spec-id")];
        for (const Json& field : member(spec, "fields", Json::array()))
            fields.push_back({field.at("source-id"),
                              member(field, "field-id", 1000 + fields.size()), field.at("name"),
                              field.at("transform")});
    }
    for (const Json& each : member(json, "snapshots", Json::array())) {
        const Json parent = member(each, "parent-snapshot-id", nullptr);
        table.snapshots[each.at("snapshot-id")] = {
            each.at("snapshot-id"),
            parent.is_null() ? std::nullopt : std::optional(parent.get<std::int64_t>()),
            member(each, "sequence-number", 0),
            each.at("timestamp-ms"),
            member(each, "manifest-list", ""),
            member(each, "summary", Json::object())};
    }
    for (const Json& reference : member(json, "refs", Json::object()))
        table.named.insert(reference.at("snapshot-id").get<std::int64_t>());
    table.main = member(member(json, "refs", Json::object()), "main", table.main);
    if (const std::int64_t id = member(json, "current-snapshot-id", -1); id != -1)
        table.current = id;
    if (table.current && !table.snapshots.contains(*table.current))
        fail("the catalog has left out its current snapshot");
    return table;
}

Json creation_of(const Table& table,
                 const std::vector<std::pair<std::string, lake::Transform>>& spec) {
    Metadata made;
    // Catalogs number the columns first, and what is within them afterwards.
    made.last_field_id = static_cast<int>(table.columns.size());
    for (const Column& column : table.columns) {
        --made.last_field_id;
        Field field = made.new_field(column);
        field.json["id"] = field.id = static_cast<int>(made.fields.size()) + 1;
        made.fields.push_back(std::move(field));
    }
    const auto key = collect(made.fields_named(table.key()), &Field::id);
    made.identifiers = identifiers_among(made.fields, key);
    auto& partitions = made.specs[0];
    for (const auto& [column, transform] : spec)
        partitions.push_back({made.find(column)->id, 1000 + static_cast<int>(partitions.size()),
                              lake::partition_name(column, transform), transform.name()});
    Properties properties{{"format-version", "2"},
                          {"write.parquet.compression-codec", "zstd"},
                          {"write.metadata.delete-after-commit.enabled", "true"}};
    if (!key.empty())
        properties[key_property] = join(key, ",", [](int id) { return std::to_string(id); });
    if (!table.comment.empty()) properties["comment"] = table.comment;
    return {{"schema", made.schema_json()},
            {"partition-spec", {{"spec-id", 0}, {"fields", made.spec_json(0)}}},
            {"properties", properties}};
}

void mark_staged(Metadata& table) {
    table.is_staged = true;
    table.requirements = {{{"type", "assert-create"}}};
    const Json spec{{"spec-id", table.spec_id}, {"fields", table.spec_json(table.spec_id)}};
    table.updates = {{{"action", "assign-uuid"}, {"uuid", table.uuid}},
                     {{"action", "upgrade-format-version"}, {"format-version", table.format}},
                     {{"action", "add-schema"},
                      {"schema", table.schema_json()},
                      {"last-column-id", table.last_field_id}},
                     {{"action", "set-current-schema"}, {"schema-id", -1}},
                     {{"action", "add-spec"}, {"spec", spec}},
                     {{"action", "set-default-spec"}, {"spec-id", -1}},
                     {{"action", "add-sort-order"},
                      {"sort-order", {{"order-id", 0}, {"fields", Json::array()}}}},
                     {{"action", "set-default-sort-order"}, {"sort-order-id", -1}},
                     {{"action", "set-location"}, {"location", table.location}},
                     {{"action", "set-properties"}, {"updates", table.properties}}};
}

}  // namespace rowhaul::iceberg
