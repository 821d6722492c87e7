#pragma once

#include "formats/text/cell.hpp"

namespace rowhaul {

/// A spreadsheet would run the cell as a formula, or keep it as another value. An apostrophe in
/// front makes it text.
bool spreadsheet_bends(const Cell& cell);

}  // namespace rowhaul
