#pragma once

#include <set>

#include "connectors/iceberg/format/types.hpp"
#include "lake/partitions.hpp"

namespace rowhaul::iceberg {

/// A column at the top of a schema.
struct Field {
    int id = 0;
    Column column;
    /// As the schema has it.
    Json json;
};
using Fields = std::vector<Field>;

struct SpecField {
    int source_id;
    int id;
    std::string name;
    std::string transform;
};

struct Snapshot {
    std::int64_t id = 0;
    std::optional<std::int64_t> parent;
    std::int64_t sequence = 0;
    std::int64_t millis = 0;
    std::string manifest_list;
    Properties summary;
};

/// A table as the catalog has it, with the changes that its next commit is to bring.
struct Metadata {
    TableName name;
    int format = 2;
    std::string uuid;
    std::string location;
    int schema_id = 0;
    int last_schema_id = 0;
    int last_field_id = 0;
    Fields fields;
    std::vector<int> identifiers;
    /// Of the columns of all its schemas, nested ones too.
    std::map<int, Type> types;
    std::map<int, std::vector<SpecField>> specs;
    int spec_id = 0;
    std::int64_t last_sequence = 0;
    std::map<std::int64_t, Snapshot> snapshots;
    std::optional<std::int64_t> current;
    /// The snapshots that a branch or a tag names.
    std::set<std::int64_t> named;
    /// The main branch, with its settings.
    Json main = Json::object({{"type", "branch"}});
    Properties properties;
    /// What the catalog has handed out for its files.
    Properties access;

    /// It is not in the catalog yet.
    bool is_staged = false;
    /// In the words of the catalog's commit.
    Json requirements = Json::array();
    Json updates = Json::array();

    const Field* find(std::string_view column) const;
    const Field* find(int id) const;
    /// Fails if one is missing.
    Fields fields_named(const Strings& columns) const;
    /// Null if it has no rows yet.
    const Snapshot* head() const { return current ? &snapshots.at(*current) : nullptr; }
    /// The current one first, and as far back as they have not expired.
    std::vector<const Snapshot*> lineage() const;
    /// Whether the snapshot of that number has led to the current one, as far as that can be told.
    bool descends_from(std::int64_t sequence) const;
    std::string property(const std::string& key) const;
    /// Each ends in a slash.
    std::string data_folder() const;
    std::string metadata_folder() const;

    Json schema_json() const;
    Json spec_json(int spec) const;
    /// The update that does so, and keeps the branch's settings.
    Json moving_main_to(std::int64_t snapshot) const;
    Strings key() const;
    Table described() const;

    /// A column that has another id than when that sync last noted them, and so has lost its
    /// values. Null if there is none.
    const Field* renewed_field(const std::string& sync) const;

    /// These five join its next commit.
    void note_fields(const std::string& sync);
    void set_property(const std::string& key, const std::string& value);
    void remove_property(const std::string& key);
    /// Any field that is new has its id from `new_field`.
    void change_schema(const Fields& next, const std::vector<int>& key);
    Field new_field(const Column& column);
};

/// From the catalog's answer to loading or making a table.
Metadata metadata_in(const TableName& name, const Json& answer);

/// What asks the catalog to make the table, but for its name.
Json creation_of(const Table& table,
                 const std::vector<std::pair<std::string, lake::Transform>>& spec);
/// Makes a table that the catalog has only staged one that its next commit creates.
void mark_staged(Metadata& table);

}  // namespace rowhaul::iceberg
