#pragma once

#include "formats/text/text_survey.hpp"

namespace rowhaul::files {

/// Makes text of each column in which two fractions differ only in trailing zeros, as the versions
/// 1.1 and 1.10 do. It reads the files again, but only if a verdict leaves that possible.
/// `places` are those of the survey.
void keep_twins_apart(const FileSet& set, const std::vector<std::vector<std::size_t>>& places,
                      std::span<Verdict> verdicts);

}  // namespace rowhaul::files
