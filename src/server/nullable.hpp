#pragma once

#include "engine/report_json.hpp"

namespace rowhaul::server {

/// The API has `null` for an empty text, and for what is not known.
inline Json or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

}  // namespace rowhaul::server
