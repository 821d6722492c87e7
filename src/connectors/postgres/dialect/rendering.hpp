#pragma once

#include "sql/dialect.hpp"

namespace rowhaul::postgres {

/// The expression that delivers a column in the form that its type asks for.
std::string select_item(const Dialect& dialect, const Column& column);

}  // namespace rowhaul::postgres
