#pragma once

#include "app/project/file/keys.hpp"

namespace rowhaul::project {

/// A map of a project file, checked against its place. All of this throws `BadValue`.
class Fields {
public:
    /// `what` names it in messages: "load orders".
    Fields(const Value& map, const Place& place, std::string what);

    const Value* find(std::string_view key) const { return map_.find(key); }
    const Value& required(std::string_view key) const;
    /// Empty if it is not there.
    std::string text(std::string_view key) const;
    bool flag(std::string_view key, bool usual) const;
    /// Its job options. Those of a table stay within `tables`, under their proper keys.
    const Layer& options() const { return options_; }

private:
    [[noreturn]] void refuse_key(const Value& item) const;
    void add_option(const options::Option& option, Value value);
    Value checked_tables(Value tables) const;

    const Value& map_;
    const Place& place_;
    std::string what_;
    Layer options_;
};

/// Not empty.
const std::string& single_text(const Value& value);
/// Runs `step`, and puts `key` before the message of a `BadValue`: "mode takes ...".
void with_key(const std::string& key, const std::function<void()>& step);
/// Refuses a ${VARIABLE} in SQL, where it would be pasted.
void check_sql(const Value& sql);
/// Refuses a value that the option of this key does not take, unless it depends on variables.
void check_option(const Value& value);

}  // namespace rowhaul::project
