#include "app/project/variables.hpp"

#include <cstdlib>

#include "base/format.hpp"

namespace rowhaul::project {
namespace {

using options::BadValue;
using options::Value;

constexpr auto npos = std::string_view::npos;

bool in_name(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

struct Reference {
    std::string name;
    std::optional<std::string> fallback;
    /// The text so far, and what is still to come.
    std::string_view before;
    std::string_view after;
};

std::string substituted(const Value& value,
                        const std::function<std::string(const Reference&)>& lookup) {
    std::string text;
    std::string_view rest = value.text;
    for (auto start = rest.find("${"); start != npos; start = rest.find("${")) {
        text += rest.substr(0, start);
        rest.remove_prefix(start + 2);
        if (start > 0 && text.back() == '$') {
            text += '{';
            continue;
        }
        const auto end = rest.find('}');
        const std::string_view inner = rest.substr(0, end);
        const auto dash = inner.find(":-");
        Reference reference{.name = std::string(inner.substr(0, dash)), .before = text};
        if (end == npos || reference.name.empty() || inner.contains("${") ||
            !std::ranges::all_of(reference.name, in_name)) {
            throw BadValue(
                value, "write a variable as ${NAME} or ${NAME:-default}, and a plain ${ as $${");
        }
        if (dash != npos) reference.fallback = inner.substr(dash + 2);
        reference.after = rest = rest.substr(end + 1);
        text += lookup(reference);
    }
    return text.append(rest);
}

bool is_password_of_url(const Reference& reference) {
    const auto scheme_end = reference.before.find("://");
    if (scheme_end == npos) return false;
    const std::string_view user = reference.before.substr(scheme_end + 3);
    return user.contains(':') && !user.contains('/') && reference.after.starts_with('@');
}

/// Escapes what would end the password. One that is escaped already stays as it is.
std::string as_password_of_url(std::string_view password) {
    std::string escaped;
    for (std::size_t i = 0; i < password.size(); ++i) {
        const bool is_escape =
            password[i] == '%' && i + 2 < password.size() && from_hex(password.substr(i + 1, 2));
        escaped += in_name(password[i]) || is_escape ? std::string(1, password[i])
                                                     : "%" + to_hex(password.substr(i, 1));
    }
    return escaped;
}

}  // namespace

bool has_variables(const Value& value) {
    bool found = false;
    substituted(value, [&](const Reference&) {
        found = true;
        return std::string();
    });
    for (const Value& item : value.items) found |= has_variables(item);
    return found;
}

Value Variables::expanded(Value value, bool names_tables) {
    value.text = substituted(value, [&](const Reference& reference) {
        const char* const set = std::getenv(reference.name.c_str());
        if (reference.fallback && (set == nullptr || *set == '\0')) return *reference.fallback;
        if (set == nullptr)
            throw Unset(value, formatted("the variable {} is not set", reference.name));
        const std::string text = is_password_of_url(reference) ? as_password_of_url(set) : set;
        // Messages are put on one line.
        for (const std::string& form : {std::string(set), one_line(set), text}) {
            if (form.empty()) continue;
            all_.emplace(form, reference.name);
            if (names_tables) in_names_.emplace(form, reference.name);
        }
        return text;
    });
    for (Value& item : value.items) item = expanded(std::move(item), names_tables);
    return value;
}

std::string Variables::hidden(std::string_view text, const Values& values) {
    std::string shown;
    for (std::size_t at = 0; at < text.size();) {
        const auto is_here = [&](const std::string& value) {
            if (!text.substr(at).starts_with(value)) return false;
            // Within a longer word, a short value is a coincidence.
            const std::size_t end = at + value.size();
            return value.size() >= 8 || ((at == 0 || !in_name(text[at - 1])) &&
                                         (end == text.size() || !in_name(text[end])));
        };
        const auto found = std::ranges::find_if(values, is_here, &Values::value_type::first);
        shown += found == values.end() ? std::string(1, text[at]) : "${" + found->second + "}";
        at += found == values.end() ? 1 : found->first.size();
    }
    return shown;
}

void Variables::hide(Strings& texts) const {
    for (std::string& text : texts) text = hidden(text);
}

void Variables::hide(VerifyReport& report) const {
    report.error = hidden(report.error);
    hide(report.notes);
}

void Variables::hide(Report& report) const {
    report.error = hidden(report.error);
    hide(report.notes);
    hide(report.left_behind);
    if (report.sync && report.sync->not_following)
        report.sync->not_following->reason = hidden(report.sync->not_following->reason);
    for (TableReport& table : report.tables) {
        for (std::string* name : {&table.table, &table.schema, &table.source, &table.write_reason})
            *name = hidden(*name, in_names_);
        for (std::string& sql : table.ddl) sql = hidden(sql, in_names_);
        table.target = hidden(table.target);
    }
}

}  // namespace rowhaul::project
