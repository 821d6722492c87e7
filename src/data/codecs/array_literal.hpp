#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/strings.hpp"

// SQL array literals, such as {{1,NULL},{"a b",c}}.

namespace rowhaul {

std::string array_literal(const Strings& elements);
/// Nothing unless `json` is a JSON array. Objects in it become elements that hold their text.
/// So do strings, quotes and all, if the elements are to be JSON themselves.
std::optional<std::string> array_literal_from_json(std::string_view json, bool of_json = false);
/// The elements that are not NULL, at every depth.
Strings array_elements(std::string_view literal);

}  // namespace rowhaul
