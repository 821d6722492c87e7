#include "connectors/iceberg/format/manifests.hpp"

#include "base/fail.hpp"
#include "connectors/iceberg/format/values.hpp"

// The numbers are the field ids that Iceberg's specification gives.

namespace rowhaul::iceberg {
namespace {

Json needed(int id, const std::string& name, Json type) {
    return {{"field-id", id}, {"name", name}, {"type", std::move(type)}};
}

Json optional_field(int id, const std::string& name, Json type) {
    Json field = needed(id, name, Json::array({"null", std::move(type)}));
    field["default"] = nullptr;
    return field;
}

Json record_of(const std::string& name, std::vector<Json> fields) {
    return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

Json array_of(int element_id, Json items) {
    return {{"type", "array"}, {"items", std::move(items)}, {"element-id", element_id}};
}

/// A map from column ids. Its values have the id after `key_id`.
struct MetricMap {
    int id;
    int key_id;

    Json field(const std::string& name, const std::string& values) const {
        const Json pair =
            record_of(formatted("k{}_v{}", key_id, key_id + 1),
                      {needed(key_id, "key", "int"), needed(key_id + 1, "value", values)});
        return optional_field(id, name,
                              {{"type", "array"}, {"logicalType", "map"}, {"items", pair}});
    }
    void add(Json& file, int column, Json value) const {
        file[std::to_string(id)].push_back(
            {{std::to_string(key_id), column}, {std::to_string(key_id + 1), std::move(value)}});
    }
    void visit(const Json& file, const std::function<void(int, const Json&)>& take) const {
        for (const Json& pair : file.value(std::to_string(id), Json::array()))
            take(pair.at(std::to_string(key_id)), pair.at(std::to_string(key_id + 1)));
    }
};

constexpr MetricMap column_sizes{108, 117};
constexpr MetricMap value_counts{109, 119};
constexpr MetricMap null_counts{110, 121};
constexpr MetricMap nan_counts{137, 138};
constexpr MetricMap lower_bounds{125, 126};
constexpr MetricMap upper_bounds{128, 129};

Type partition_type(const Metadata& table, const SpecField& field) {
    const auto transform = lake::Transform::named(field.transform);
    if (!transform || !table.types.contains(field.source_id))
        fail("rowhaul does not know its partitions by {}", field.transform);
    return transform->result_type(table.types.at(field.source_id));
}

/// Avro's names have only letters, digits and underscores.
std::string avro_name(const SpecField& field) {
    const auto is_plain = [](unsigned char c) {
        return c < 128 && (std::isalnum(c) != 0 || c == '_');
    };
    return std::ranges::all_of(field.name, is_plain) && !is_digit(field.name[0])
               ? field.name
               : formatted("_partition_{}", field.id);
}

Json entry_schema(const Metadata& table, int spec) {
    const auto partition = collect(table.specs.at(spec), [&](const SpecField& field) {
        return optional_field(
            field.id, avro_name(field),
            avro_type(partition_type(table, field), formatted("fixed_{}", field.id)));
    });
    const Json file = record_of(
        "r2",
        {needed(134, "content", "int"), needed(100, "file_path", "string"),
         needed(101, "file_format", "string"),
         needed(102, "partition", record_of("r102", partition)),
         needed(103, "record_count", "long"), needed(104, "file_size_in_bytes", "long"),
         column_sizes.field("column_sizes", "long"), value_counts.field("value_counts", "long"),
         null_counts.field("null_value_counts", "long"),
         nan_counts.field("nan_value_counts", "long"), lower_bounds.field("lower_bounds", "bytes"),
         upper_bounds.field("upper_bounds", "bytes"), optional_field(131, "key_metadata", "bytes"),
         optional_field(132, "split_offsets", array_of(133, "long")),
         optional_field(135, "equality_ids", array_of(136, "int")),
         optional_field(140, "sort_order_id", "int"),
         optional_field(143, "referenced_data_file", "string")});
    return record_of(
        "manifest_entry",
        {needed(0, "status", "int"), optional_field(1, "snapshot_id", "long"),
         optional_field(3, "sequence_number", "long"),
         optional_field(4, "file_sequence_number", "long"), needed(2, "data_file", file)});
}

Json list_schema() {
    const Json summary = record_of(
        "r508",
        {needed(509, "contains_null", "boolean"), optional_field(518, "contains_nan", "boolean"),
         optional_field(510, "lower_bound", "bytes"), optional_field(511, "upper_bound", "bytes")});
    return record_of(
        "manifest_file",
        {needed(500, "manifest_path", "string"), needed(501, "manifest_length", "long"),
         needed(502, "partition_spec_id", "int"), needed(517, "content", "int"),
         needed(515, "sequence_number", "long"), needed(516, "min_sequence_number", "long"),
         needed(503, "added_snapshot_id", "long"), needed(504, "added_files_count", "int"),
         needed(505, "existing_files_count", "int"), needed(506, "deleted_files_count", "int"),
         needed(512, "added_rows_count", "long"), needed(513, "existing_rows_count", "long"),
         needed(514, "deleted_rows_count", "long"),
         optional_field(507, "partitions", array_of(508, summary)),
         optional_field(519, "key_metadata", "bytes")});
}

Json record_for(const DataFile& file) {
    Json record = Json::from_msgpack(file.rest);
    record.update({{"134", file.content},
                   {"100", file.path},
                   {"101", file.format},
                   {"102", file.partition},
                   {"103", file.rows},
                   {"104", file.bytes}});
    return record;
}

DataFile file_from(Json record, int spec) {
    DataFile file{record.value("134", Content::data),
                  record.at("100"),
                  record.at("101"),
                  spec,
                  record.at("102"),
                  record.at("103"),
                  record.at("104")};
    for (const char* taken : {"134", "100", "101", "102", "103", "104"}) record.erase(taken);
    file.rest = Json::to_msgpack(record);
    return file;
}

Json partition_summary(const Type& type, int id, std::span<const ManifestEntry> entries) {
    Json summary{{"509", false}, {"518", false}};
    for (const ManifestEntry& entry : entries) {
        const Json value = entry.file->partition.value(std::to_string(id), Json());
        if (value.is_null() || (value.is_number_float() && std::isnan(value.get<double>()))) {
            summary[value.is_null() ? "509" : "518"] = true;
            continue;
        }
        const std::string bound = bound_of(type, value);
        const bool is_first = !summary.contains("510");
        if (is_first || is_below(type, bound, bytes_in(summary["510"])))
            summary["510"] = as_binary(bound);
        if (is_first || is_below(type, bytes_in(summary["511"]), bound))
            summary["511"] = as_binary(bound);
    }
    return summary;
}

}  // namespace

std::string DataFile::partition_key() const {
    std::string key;
    Json::to_msgpack(Json::array({spec_id, partition}), key);
    return key;
}

std::map<int, Metrics> DataFile::metrics() const {
    const Json file = Json::from_msgpack(rest);
    std::map<int, Metrics> found;
    null_counts.visit(
        file, [&](int id, const Json& count) { found[id].nulls = count.get<std::int64_t>(); });
    lower_bounds.visit(file, [&](int id, const Json& bound) { found[id].lower = bytes_in(bound); });
    upper_bounds.visit(file, [&](int id, const Json& bound) { found[id].upper = bytes_in(bound); });
    return found;
}

void DataFile::set_metrics(const std::map<int, Metrics>& metrics) {
    Json file = Json::object();
    for (const auto& [id, column] : metrics) {
        column_sizes.add(file, id, column.bytes);
        value_counts.add(file, id, column.values);
        if (column.nulls) null_counts.add(file, id, *column.nulls);
        if (!column.lower || !column.upper) continue;
        lower_bounds.add(file, id, as_binary(*column.lower));
        upper_bounds.add(file, id, as_binary(*column.upper));
    }
    rest = Json::to_msgpack(file);
}

std::string to_text(const DataFile& file) {
    std::string packed;
    Json::to_msgpack(Json::array({file.spec_id, record_for(file)}), packed);
    return to_hex(packed);
}

DataFile data_file_in(const std::string& text) {
    const Json pair = Json::from_msgpack(from_hex(text).value());
    return file_from(pair.at(1), pair.at(0));
}

std::vector<Manifest> read_manifest_list(std::string_view bytes) {
    std::vector<Manifest> manifests;
    read_avro(bytes, [&](Json record) {
        // Format 1 lacks these, and a table may have been upgraded from it.
        for (const char* id : {"517", "515", "516"}) record.emplace(id, 0);
        manifests.push_back({std::move(record)});
    });
    return manifests;
}

std::vector<DataFile> read_manifest(const Manifest& manifest, std::string_view bytes) {
    std::vector<DataFile> files;
    const std::int64_t sequence = manifest.record.at("515");
    read_avro(bytes, [&](Json entry) {
        if (entry.at("0") == ManifestEntry::Status::deleted) return;
        DataFile& file =
            files.emplace_back(file_from(std::move(entry.at("2")), manifest.spec_id()));
        file.snapshot_id = entry.value("1", manifest.record.value("503", std::int64_t{0}));
        file.sequence = entry.value("3", sequence);
        file.file_sequence = entry.value("4", file.sequence);
    });
    return files;
}

Manifest write_manifest(const Metadata& table, const Snapshot& snapshot, const std::string& path,
                        std::span<const ManifestEntry> entries, std::string& bytes) {
    using enum ManifestEntry::Status;
    const int spec = entries[0].file->spec_id;
    const bool has_deletes = entries[0].file->content != Content::data;
    std::map<ManifestEntry::Status, std::int64_t> files;
    std::map<ManifestEntry::Status, std::int64_t> rows;
    std::int64_t least_sequence = snapshot.sequence;
    std::vector<Json> records;
    for (const auto& [status, file] : entries) {
        Json& record =
            records.emplace_back(Json{{"0", status},
                                      {"1", status == existing ? file->snapshot_id : snapshot.id},
                                      {"2", record_for(*file)}});
        // An added file inherits them.
        if (status != added) record.update({{"3", file->sequence}, {"4", file->file_sequence}});
        if (status == existing) least_sequence = std::min(least_sequence, file->sequence);
        ++files[status];
        rows[status] += file->rows;
    }
    bytes = write_avro(entry_schema(table, spec),
                       {{"schema", table.schema_json().dump()},
                        {"schema-id", std::to_string(table.schema_id)},
                        {"partition-spec", table.spec_json(spec).dump()},
                        {"partition-spec-id", std::to_string(spec)},
                        {"format-version", "2"},
                        {"content", has_deletes ? "deletes" : "data"}},
                       records);
    // Java orders UUIDs by signed halves and others by bytes, so any bounds would hide rows from
    // one.
    const bool are_ordered = std::ranges::none_of(
        table.specs.at(spec),
        [&](const SpecField& field) { return partition_type(table, field).kind == Kind::uuid; });
    const auto summaries = collect(table.specs.at(spec), [&](const SpecField& field) {
        return partition_summary(partition_type(table, field), field.id, entries);
    });
    return {{{"500", path},
             {"501", bytes.size()},
             {"502", spec},
             {"517", has_deletes ? 1 : 0},
             {"515", snapshot.sequence},
             {"516", least_sequence},
             {"503", snapshot.id},
             {"504", files[added]},
             {"505", files[existing]},
             {"506", files[deleted]},
             {"512", rows[added]},
             {"513", rows[existing]},
             {"514", rows[deleted]},
             {"507", are_ordered ? Json(summaries) : Json()}}};
}

std::string write_manifest_list(const Snapshot& snapshot, std::span<const Manifest> manifests) {
    return write_avro(
        list_schema(),
        {{"snapshot-id", std::to_string(snapshot.id)},
         {"parent-snapshot-id", snapshot.parent ? std::to_string(*snapshot.parent) : "null"},
         {"sequence-number", std::to_string(snapshot.sequence)},
         {"format-version", "2"}},
        collect(manifests, &Manifest::record));
}

}  // namespace rowhaul::iceberg
