#include "connectors/files/table_source.hpp"

#include "base/fail.hpp"
#include "formats/text/field_reader.hpp"

namespace rowhaul::files {
namespace {

class FileTypes : public TypeRules {
public:
    FileTypes() : TypeRules({.engine = "files", .family = "files"}) {}
    Type reading_type(const Type& from, const Type& to) const override {
        return files::reading_type(from, to);
    }
};

}  // namespace

const TypeRules& TableSource::types() const {
    static const FileTypes types;
    return types;
}

std::vector<Wanted> wanted_by(const Scan& scan, const Table& table) {
    const auto place_of = [&](const std::string& name) -> std::size_t {
        const Column* column = table.find(name);
        if (column == nullptr) fail("it has no column {}", name);
        return column - table.columns.data();
    };
    auto wanted = collect(scan.table.columns, [&](const Column& column) {
        return Wanted{place_of(column.name), column.type};
    });
    for (const Column& column : scan.printed) {
        const Type& meant = column.type.element ? *column.type.element : column.type;
        wanted.push_back({place_of(column.name), {.kind = meant.kind}, true});
    }
    return wanted;
}

}  // namespace rowhaul::files
