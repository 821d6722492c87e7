#pragma once

#include <string_view>

namespace rowhaul {

/// In a file, `null` and a missing key both stand for SQL's NULL. A JSON column's own null is this,
/// then the column's name, as a key with the value `true`.
constexpr std::string_view own_null_prefix = "_rowhaul_json_null:";

}  // namespace rowhaul
