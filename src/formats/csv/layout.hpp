#pragma once

#include "formats/csv/splitter.hpp"

namespace rowhaul::files {

struct CsvLayout {
    CsvStyle style;
    /// The lines above the header, if any of them had text and the user did not ask to skip them.
    std::uint64_t title_lines = 0;
};

/// Tells the style from the first rows, and moves `text` to the header.
CsvLayout find_layout(TextWindow& text, const Settings& settings, char usual_delimiter);

}  // namespace rowhaul::files
