#include "app/cli/process_title.hpp"

#include <cstring>

#include "base/strings.hpp"
#include "base/url.hpp"
#include "connectors/registry.hpp"
#include "rowhaul/error.hpp"

namespace rowhaul::cli {
namespace {

/// Up to and including the first of `marks`, which may be absent.
std::string hidden_after(std::string_view word, std::string_view marks) {
    return std::string(word.substr(0, word.find_first_of(marks) + 1)) + "***";
}

std::string public_url(std::string_view url, const std::string& scheme) {
    const std::string start = scheme + "://";
    const std::string_view rest = url.substr(url.find("://") + 3);
    if (scheme.starts_with("http")) {
        // A webhook's path is its token. After an @ in it, nothing is sure to be the host.
        const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
        if (rest.substr(authority.size()).contains('@')) return start + "***";
        return start + std::string(authority.substr(authority.rfind('@') + 1)) + "/***";
    }
    if (inspect_address(std::string(url)).value_or(AddressInfo()).path_start)
        return std::string(url);
    try {
        const std::string plain = url_without_secrets(url);
        return plain.substr(0, plain.find('?'));
    } catch (const Error&) {
        return start + "***";
    }
}

/// `option` is the word before it.
std::string public_word(std::string_view option, std::string_view word) {
    if (one_of(option, {"--set", "--param"})) return hidden_after(word, "=");
    if (option == "--header") return hidden_after(word, ":");
    if (option == "--envelope") return "***";
    if (const auto equals = word.find('='); word.starts_with("--") && equals != word.npos) {
        return std::string(word.substr(0, equals + 1)) +
               public_word(word.substr(0, equals), word.substr(equals + 1));
    }
    // Only its driver knows what is secret in it.
    if (const auto info = inspect_address(std::string(word)); info && info->has_unknown_secrets)
        return info->kind + ":***";
    const std::string scheme = scheme_of(trim(word));
    return scheme.empty() ? without_passwords(word) : public_url(trim(word), scheme);
}

}  // namespace

void hide_secrets(std::span<char*> arguments) {
    if (arguments.empty()) return;
    std::string title;
    std::string_view before;
    for (const std::string_view word : arguments) {
        title += public_word(std::exchange(before, word), word) + '\0';
    }
    // The kernel lays the arguments out one after another. The last one's NUL stays.
    title.resize(arguments.back() + std::strlen(arguments.back()) - arguments.front());
    std::ranges::copy(title, arguments.front());
}

}  // namespace rowhaul::cli
