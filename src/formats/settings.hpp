#pragma once

#include <algorithm>
#include <thread>

#include "api/job.hpp"
#include "base/units.hpp"

namespace rowhaul::files {

enum class DateOrder { unknown, day_first, month_first };

/// How text is read. What is 0 or unknown is told from the file.
struct Settings {
    /// A wrong option is a usage error.
    explicit Settings(const ExtraOptions& options);

    std::string encoding;
    char delimiter = 0;
    char decimal_mark = 0;
    DateOrder date_order = DateOrder::unknown;
    /// 0 if there is no header.
    std::optional<std::uint64_t> header_line;
    /// Plain text is read in pieces of about this size, so many at once.
    std::size_t piece_bytes = mebibyte;
    std::size_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
};

}  // namespace rowhaul::files
