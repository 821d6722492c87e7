#include "api/option.hpp"

#include "base/format.hpp"
#include "base/units.hpp"

namespace rowhaul::options {
namespace {

constexpr auto scalar_schema = R"({"type": ["string", "number", "boolean"]})";
constexpr auto list_schema =
    R"({"type": ["string", "number", "array"], "items": {"type": ["string", "number"]}})";

std::vector<Value> items_of(const Value& value) {
    if (value.shape != Value::Shape::list) return {value};
    // Having none would mean all.
    if (value.items.empty()) throw BadValue(value, "takes at least one name");
    return value.items;
}

}  // namespace

std::string Option::flag() const {
    return "--" + replace_all(singular.empty() ? key : singular, "_", "-");
}

Option& Option::spelt(std::string name, char short_name) {
    singular = std::move(name);
    letter = short_name;
    return *this;
}

Option& Option::per_table() {
    is_per_table = true;
    return *this;
}

Option& Option::at(End only) {
    end = only;
    return *this;
}

Option& Option::only(unsigned some_routes) {
    routes = some_routes;
    return *this;
}

Option& Option::path() {
    is_path = true;
    return *this;
}

Option& Option::sql() {
    is_sql = true;
    return *this;
}

Option& Option::words(char ends_name, std::function<Value(std::string)> read) {
    separator = ends_name;
    read_word = std::move(read);
    return *this;
}

void refuse(const Value& value, std::string_view expected) {
    const std::array found{std::string("nothing"), "'" + value.text + "'", std::string("a list"),
                           std::string("a map")};
    throw BadValue(
        value, formatted("takes {}, not {}", expected, found.at(std::to_underlying(value.shape))));
}

const std::string& text_of(const Value& value, std::string_view expected) {
    if (value.shape != Value::Shape::text) refuse(value, expected);
    return value.text;
}

bool truth_of(const Value& value) {
    const std::string word = lower(text_of(value, "true or false"));
    if (!one_of(word, {"true", "yes", "on", "false", "no", "off"})) refuse(value, "true or false");
    return one_of(word, {"true", "yes", "on"});
}

Option flag(std::string key, std::string help, bool& variable) {
    return {.key = std::move(key),
            .shape = Option::Shape::flag,
            .help = std::move(help),
            .schema = R"({"type": "boolean"})",
            .set = [&variable](const Value& value) { variable = truth_of(value); }};
}

Option parsed(std::string key, std::string form, std::string help, const std::string& expected,
              const std::function<bool(const std::string&)>& read) {
    return {.key = std::move(key),
            .form = std::move(form),
            .help = std::move(help),
            .schema = scalar_schema,
            .set = [=](const Value& value) {
                if (!read(text_of(value, expected))) refuse(value, expected);
            }};
}

Option text(std::string key, std::string form, std::string help, std::string& variable) {
    // An empty shell variable must not turn a filter off.
    return parsed(std::move(key), std::move(form), std::move(help), "a value",
                  [&variable](const std::string& word) { return !(variable = word).empty(); });
}

Option choice(std::string key, const Strings& words, std::string help,
              const std::function<void(std::size_t)>& choose) {
    Option option = parsed(std::move(key), join(words, "|"), std::move(help),
                           "one of " + join(words, ", "), [=](const std::string& typed) {
                               const auto word = std::ranges::find(words, lower(typed));
                               if (word != words.end()) choose(word - words.begin());
                               return word != words.end();
                           });
    option.schema = formatted(R"({{"enum": ["{}"]}})", join(words, R"(", ")"));
    return option;
}

Option count(std::string key, std::string help, std::int64_t least, std::int64_t most,
             std::uint64_t& variable) {
    Option option = parsed(std::move(key), "N", std::move(help),
                           formatted("a whole number from {} to {}", least, format_count(most)),
                           [=, &variable](const std::string& digits) {
                               const auto number = to_integer(replace_all(digits, "_", ""));
                               variable = number.value_or(0);
                               return number >= least && number <= most;
                           });
    option.schema =
        formatted(R"({{"type": "integer", "minimum": {}, "maximum": {}}})", least, most);
    return option;
}

Option list(std::string key, std::string form, std::string help, Strings& variable) {
    return {.key = std::move(key),
            .shape = Option::Shape::list,
            .form = std::move(form),
            .help = std::move(help),
            .schema = list_schema,
            .set = [&variable](const Value& value) {
                variable = collect(items_of(value),
                                   [](const Value& item) { return text_of(item, "names"); });
            }};
}

Option names(std::string key, std::string help, Strings& variable) {
    Option option = list(std::move(key), "A,B", std::move(help), variable);
    option.set = [&variable](const Value& value) {
        variable.clear();
        const bool splits = value.line == 0 || value.shape != Value::Shape::list;
        for (const Value& item : items_of(value)) {
            const std::string& words = text_of(item, "names");
            const bool is_whole = value.shape == Value::Shape::list && item.quoted;
            if (!splits || is_whole || words.empty()) {
                variable.push_back(words);
                continue;
            }
            for (const std::string& part : split(words, ',')) variable.emplace_back(trim(part));
        }
    };
    return option;
}

Option pairs(std::string key, std::string form, std::string help, const std::string& item_schema,
             const std::function<void(const Value&)>& add) {
    return {.key = std::move(key),
            .shape = Option::Shape::pairs,
            .form = std::move(form),
            .help = std::move(help),
            .schema = formatted(R"({{"type": "object", "additionalProperties": {}}})", item_schema),
            .set = [=](const Value& value) {
                // Without the text, which may be a header's token.
                if (value.shape != Value::Shape::map)
                    throw BadValue(value, "takes a map such as {name: value}");
                std::ranges::for_each(value.items, add);
            }};
}

Option pairs(std::string key, std::string form, std::string help,
             std::map<std::string, std::string>& variable) {
    return pairs(std::move(key), std::move(form), std::move(help), scalar_schema,
                 [&variable](const Value& item) {
                     variable[item.key] = text_of(item, "a value for " + item.key);
                 });
}

void Listing::begin(std::string heading, Option::End its_end, unsigned its_routes) {
    group = std::move(heading);
    end = its_end;
    routes = its_routes;
}

Option& Listing::add(unsigned uses, Option option) {
    option.uses = uses;
    option.group = group;
    option.at(end).only(routes);
    return options.emplace_back(std::move(option));
}

}  // namespace rowhaul::options
