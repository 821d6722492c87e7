#include "api/option.hpp"

namespace rowhaul::options {
namespace {

/// An entry of a map is looked up when it is set, since it does not outlast an assignment.
template <class T, class Make>
Option kept_in(std::map<std::string, T>& values, const std::string& key, const Make& make) {
    T unused{};
    Option option = make(unused);
    option.set = [=, &values](const Value& value) { make(values[key]).set(value); };
    return option;
}

}  // namespace

Option text(const std::string& key, const std::string& form, const std::string& help,
            ExtraOptions& values) {
    return kept_in(values.texts, key,
                   [=](std::string& kept) { return text(key, form, help, kept); });
}

Option choice(const std::string& key, const Strings& words, const std::string& help,
              ExtraOptions& values) {
    return choice(key, words, help,
                  [=, &values](std::size_t word) { values.texts[key] = words[word]; });
}

Option count(const std::string& key, const std::string& help, std::int64_t least, std::int64_t most,
             ExtraOptions& values) {
    return kept_in(values.numbers, key,
                   [=](std::uint64_t& kept) { return count(key, help, least, most, kept); });
}

Option list(const std::string& key, const std::string& form, const std::string& help,
            ExtraOptions& values) {
    return kept_in(values.lists, key, [=](Strings& kept) { return list(key, form, help, kept); });
}

Option pairs(const std::string& key, const std::string& form, const std::string& help,
             ExtraOptions& values) {
    return kept_in(values.maps, key, [=](std::map<std::string, std::string>& kept) {
        return pairs(key, form, help, kept);
    });
}

}  // namespace rowhaul::options
