#pragma once

#include <functional>
#include <map>

#include "api/job.hpp"
#include "api/value.hpp"
#include "base/strings.hpp"
#include "rowhaul/error.hpp"

namespace rowhaul::options {

/// The commands that take an option, as bits. A project's loads take those of `copy`.
enum Use : unsigned { for_copy = 1, for_verify = 2, for_sync = 4, for_select = 8, for_shards = 16 };
constexpr unsigned for_any = for_copy | for_verify | for_sync | for_select | for_shards;

/// What a job's ends are, as bits.
enum Route : unsigned { to_database = 1, to_file = 2, to_api = 4, from_file = 8 };
constexpr unsigned to_any = to_database | to_file | to_api;

/// One option, bound to the variable that it sets. Make it with the functions below.
struct Option {
    /// How the command line gathers its words: none, one, a list, or NAME=VALUE into a map.
    enum class Shape { flag, single, list, pairs };
    /// On a project's connection, it holds for the loads that have the connection at this end.
    enum class End { either, source, target };

    /// As in a project file: on_duplicate.
    std::string key;
    Shape shape = Shape::single;
    std::string form;
    /// Without it, the option is not advertised.
    std::string help;
    /// The JSON Schema of its value.
    std::string schema;
    /// Replaces the variable's value; pairs are added to those before. Throws `BadValue`.
    std::function<void(const Value&)> set;

    std::string group;
    unsigned uses = 0;
    End end = End::either;
    /// As a project's default, it holds only for jobs with one of these.
    unsigned routes = to_database | to_file | to_api;
    /// Its name on the command line, where that is not the key: `table` for `tables`.
    std::string singular;
    char letter = 0;
    /// The tables of one run can differ in it.
    bool is_per_table = false;
    /// In a project file, a path is relative to that file, and SQL takes no ${VARIABLE}.
    bool is_path = false;
    bool is_sql = false;
    /// For pairs on the command line: what ends the name, and what the rest stands for.
    char separator = '=';
    std::function<Value(std::string)> read_word = Value::of;

    /// --on-duplicate
    std::string flag() const;

    Option& spelt(std::string name, char short_name = 0);
    Option& per_table();
    Option& at(End only);
    Option& only(unsigned some_routes);
    Option& path();
    Option& sql();
    Option& words(char ends_name, std::function<Value(std::string)> read = Value::of);
};

using Options = std::vector<Option>;

/// Its message follows the option's name: "takes a whole number, not 'x'".
class BadValue : public Error {
public:
    BadValue(const Value& value, const std::string& message)
        : Error(ErrorKind::usage, message), line_(value.line) {}
    int line() const { return line_; }

private:
    int line_;
};

[[noreturn]] void refuse(const Value& value, std::string_view expected);
/// Refuses anything but a single value.
const std::string& text_of(const Value& value, std::string_view expected = "a value");
bool truth_of(const Value& value);

Option flag(std::string key, std::string help, bool& variable);
/// `read` returns false if the text is not of the `expected` form.
Option parsed(std::string key, std::string form, std::string help, const std::string& expected,
              const std::function<bool(const std::string&)>& read);
Option text(std::string key, std::string form, std::string help, std::string& variable);
Option choice(std::string key, const Strings& words, std::string help,
              const std::function<void(std::size_t)>& choose);
Option count(std::string key, std::string help, std::int64_t least, std::int64_t most,
             std::uint64_t& variable);
/// Repeatable.
Option list(std::string key, std::string form, std::string help, Strings& variable);
/// Repeatable, and also split at commas unless it is a list in a project file.
Option names(std::string key, std::string help, Strings& variable);
/// `add` gets each item, with its key. `item_schema` is the JSON Schema of one.
Option pairs(std::string key, std::string form, std::string help, const std::string& item_schema,
             const std::function<void(const Value&)>& add);
Option pairs(std::string key, std::string form, std::string help,
             std::map<std::string, std::string>& variable);

/// The same for the options whose values `ExtraOptions` keeps.
Option text(const std::string& key, const std::string& form, const std::string& help,
            ExtraOptions& values);
Option choice(const std::string& key, const Strings& words, const std::string& help,
              ExtraOptions& values);
Option count(const std::string& key, const std::string& help, std::int64_t least, std::int64_t most,
             ExtraOptions& values);
Option list(const std::string& key, const std::string& form, const std::string& help,
            ExtraOptions& values);
Option pairs(const std::string& key, const std::string& form, const std::string& help,
             ExtraOptions& values);

/// Collects options under the heading that the help gives them.
struct Listing {
    std::string group;
    Option::End end = Option::End::either;
    unsigned routes = to_any;
    Options options;

    /// The end and the routes hold for each option of the group that has not its own.
    void begin(std::string heading, Option::End its_end, unsigned its_routes = to_any);
    Option& add(unsigned uses, Option option);
};

/// `words` are in the order of the enumeration.
template <class Enum, class Variable>
Option choice(std::string key, const Strings& words, std::string help, Variable& variable) {
    return choice(std::move(key), words, std::move(help),
                  [&variable](std::size_t word) { variable = static_cast<Enum>(word); });
}

}  // namespace rowhaul::options
