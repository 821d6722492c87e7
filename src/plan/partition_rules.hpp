#pragma once

#include "api/job.hpp"

namespace rowhaul {

/// One part of `--partition-by`, such as `region` or `day(created_at)`.
struct PartitionRule {
    /// As it is given. If a column has this whole name, it means that column.
    std::string text;
    /// In lower case, and not checked. Nothing if it has no parentheses.
    std::optional<std::string> function;
    std::string column;
};

std::vector<PartitionRule> partition_rules(const JobSpec& job);

}  // namespace rowhaul
