#pragma once

#include <nlohmann/json.hpp>

#include "rowhaul/copy.hpp"

namespace rowhaul {

using Json = nlohmann::ordered_json;

Json table_as_json(const TableReport& table, bool dry_run);
TableReport table_from_json(const Json& json);
Json sync_as_json(const SyncStatus& sync);
std::string_view stage_name(Stage stage);

/// `null` stands for an empty text, and for what is not known.
inline Json or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

/// Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json);

}  // namespace rowhaul
