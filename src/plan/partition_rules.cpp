#include "plan/partition_rules.hpp"

namespace rowhaul {

std::vector<PartitionRule> partition_rules(const JobSpec& job) {
    Strings parts;
    for (const std::string& each : job.partition_by) {
        int depth = 0;
        parts.emplace_back();
        for (const char c : each) {
            depth += c == '(' ? 1 : c == ')' ? -1 : 0;
            c == ',' && depth == 0 ? void(parts.emplace_back()) : parts.back().push_back(c);
        }
    }
    return collect(parts, [](const std::string& part) -> PartitionRule {
        const std::string text(trim(part));
        const auto open = text.find('(');
        if (open == text.npos || !text.ends_with(')')) return {text, std::nullopt, text};
        return {text, lower(trim(text.substr(0, open))),
                std::string(trim(text.substr(open + 1, text.size() - open - 2)))};
    });
}

}  // namespace rowhaul
