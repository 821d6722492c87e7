#include "app/project/file/starter.hpp"

#include <cstdio>

#include "app/project/file/schema.hpp"
#include "app/project/project.hpp"
#include "base/fail.hpp"
#include "base/handle.hpp"

namespace rowhaul::project {
namespace {

namespace fs = std::filesystem;

constexpr auto first_project = R"(# yaml-language-server: $schema=rowhaul.schema.json
#
#   rowhaul check                        tries the file and its connections
#   rowhaul run demo --set region=US     runs a load, sync or script

connections:
  # Keep passwords out of this file:
  # shop: ${SHOP_URL}
  # reports: postgres://etl:${REPORTS_PASSWORD}@db.example/reports
  warehouse: warehouse.db

settings:
  region: EU

loads:
  orders:
    description: One region's orders
    from: staging  # built in: a DuckDB file in .rowhaul
    to: warehouse
    query: SELECT id, region, total FROM sample_orders WHERE region = :region
    into: orders
    mode: upsert
    key: [id]

scripts:
  demo:
    description: Makes sample rows, loads them and tidies up
    steps:
      - connection: staging
        sql: |
          CREATE TABLE IF NOT EXISTS sample_orders (
            id INTEGER PRIMARY KEY, region TEXT, total DECIMAL(10, 2));
          INSERT OR REPLACE INTO sample_orders
            VALUES (1, 'EU', 19.99), (2, 'US', 5), (3, 'EU', 120.5);
      - load: orders
      - {clear: sample_orders, connection: staging}
)";

constexpr auto ignored_files = "/.rowhaul/\n/rejects-*.jsonl\n/warehouse.db\n";

/// Returns false if it is there already.
bool write_new(const fs::path& path, std::string_view text) {
    const Handle<std::FILE, std::fclose> file(std::fopen(path.c_str(), "wxe"));
    if (!file && errno == EEXIST) return false;
    if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
        std::fflush(file.get()) != 0)
        fail("cannot write {}: {}", path.string(), std::generic_category().message(errno));
    return true;
}

}  // namespace

Strings start_project(const fs::path& folder) {
    if (const auto existing = find_project_file(folder))
        fail("{} is there already; name another folder", existing->string());
    std::error_code failure;
    if (!folder.empty()) fs::create_directories(folder, failure);
    if (failure) fail("cannot make the folder {}: {}", folder.string(), failure.message());
    const std::pair<fs::path, std::string> files[] = {
        {folder / usual_file_name, first_project},
        {folder / "rowhaul.schema.json", json_schema()},
        {folder / ".gitignore", ignored_files}};
    Strings made;
    for (const auto& [path, text] : files) {
        if (write_new(path, text)) made.push_back(path);
    }
    return made;
}

}  // namespace rowhaul::project
