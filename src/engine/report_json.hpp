#pragma once

#include <nlohmann/json.hpp>

#include "rowhaul/report.hpp"

namespace rowhaul {

using Json = nlohmann::ordered_json;

Json table_as_json(const TableReport& table, bool dry_run);
TableReport table_from_json(const Json& json);
/// Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json);

}  // namespace rowhaul
