#include "app/cli/lists.hpp"

#include <map>

#include "base/format.hpp"

namespace rowhaul::cli {
namespace {

constexpr std::size_t longest_plain_list = 10;

std::string first_noun(const std::string& thing) {
    return thing.substr(0, thing.find(' ', thing.starts_with("the ") ? 4 : 0));
}

/// The bytes of the whole words that all start with, and of the space after them.
std::size_t shared_start(const Strings& things) {
    std::string_view shared = things[0];
    for (const std::string& thing : things)
        shared = {shared.begin(), std::ranges::mismatch(shared, thing).in1};
    return shared.rfind(' ') + 1;
}

}  // namespace

Strings grouped(const Strings& things) {
    if (things.size() <= longest_plain_list) return things;
    std::map<std::string, Strings> kinds;
    for (const std::string& thing : things) kinds[first_noun(thing)].push_back(thing);
    Strings lines;
    for (const auto& [noun, alike] : kinds) {
        const std::size_t start = shared_start(alike);
        if (alike.size() == 1 || start == 0) {
            extend(lines, alike);
            continue;
        }
        const auto rest = [&](const std::string& thing) { return thing.substr(start); };
        lines.push_back(formatted("{} ({}): {}", alike[0].substr(0, start - 1), alike.size(),
                                  join(alike, "; ", rest)));
    }
    return lines;
}

Strings numbered_lines(std::string_view message) {
    Strings lines;
    for (auto at = message.find(": (1) "); at != std::string_view::npos;
         at = message.find(formatted(" ({}) ", lines.size() + 1))) {
        const std::size_t space = message.find(' ', at);
        lines.emplace_back(message.substr(0, space));
        message.remove_prefix(space + 1);
    }
    lines.emplace_back(message);
    return lines;
}

}  // namespace rowhaul::cli
