#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace rowhaul {

struct LinePlace {
    std::string file;
    std::uint64_t line = 0;
};

/// Text that cannot be read as a row.
struct BadLine {
    LinePlace place;
    std::string text;
    std::string reason;
};

/// Where the rows of a table stand in text files.
class SourceLines {
public:
    virtual ~SourceLines() = default;
    /// Rows are counted from 0, in the order read. Any thread.
    virtual LinePlace place_of(std::uint64_t row) = 0;
    /// Reading fails at a bad line until this is called, by someone who then accounts for each.
    virtual void pass_over_bad_lines() = 0;
    virtual void each_bad_line(const std::function<void(const BadLine&)>& take) = 0;
};

}  // namespace rowhaul
