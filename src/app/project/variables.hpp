#pragma once

#include <map>

#include "api/option.hpp"
#include "rowhaul/verify.hpp"

namespace rowhaul::project {

/// A variable or setting that has no value. The project may be right all the same.
class Unset : public options::BadValue {
public:
    Unset(const options::Value& value, const std::string& message, bool of_setting = false)
        : BadValue(value, message), is_setting(of_setting) {}

    /// Each run is meant to give it.
    bool is_setting;
};

/// Whether it, or one of its items, refers to a variable. Throws `BadValue` at a malformed one.
bool has_variables(const options::Value& value);

/// Expands ${NAME} and ${NAME:-default} from the environment, and remembers the values, to keep
/// them out of what users see. `$${` stands for `${`.
class Variables {
public:
    /// With its items. If it `names_tables`, its values are hidden in tables' names too.
    options::Value expanded(options::Value value, bool names_tables = false);

    /// With ${NAME} in place of each value.
    std::string hidden(std::string_view text) const { return hidden(text, all_); }
    void hide(Report& report) const;
    void hide(VerifyReport& report) const;
    void hide(Strings& texts) const;

private:
    /// Variables' names by their values, the longer of two that start alike first.
    using Values = std::map<std::string, std::string, std::greater<>>;

    static std::string hidden(std::string_view text, const Values& values);

    Values all_;
    Values in_names_;
};

}  // namespace rowhaul::project
