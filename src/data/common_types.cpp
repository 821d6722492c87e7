#include "data/common_types.hpp"

#include "data/expressions/sql_tokens.hpp"

namespace rowhaul {

Type common_type(const std::string& spelling) {
    const std::string name = upper(one_line(spelling));
    const auto has_any = [&](std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts,
                                   [&](std::string_view part) { return name.contains(part); });
    };
    std::vector<int> numbers;
    for (const Token& token : tokenize(name, {})) {
        if (token.type == Token::Type::number)
            numbers.push_back(std::min(to_integer(token.text).value_or(0), 1L << 30));
    }
    numbers.resize(2);
    if (name.starts_with("BOOL")) return {.kind = Kind::boolean};
    if (name.starts_with("DEC") || name.starts_with("NUMERIC") || name.starts_with("NUMBER")) {
        return numbers[0] >= numbers[1] && numbers[0] <= 1000 ? decimal_type(numbers[0], numbers[1])
                                                              : decimal_type(0, 0);
    }
    if (name.starts_with("JSON")) return {.kind = Kind::json};
    if (name == "UUID" || name == "GUID") return {.kind = Kind::uuid};
    if (name.starts_with("TIMESTAMPTZ") || name.ends_with(" WITH TIME ZONE"))
        return calendar_type(Kind::instant);
    if (name.starts_with("TIMESTAMP") || name.starts_with("DATETIME"))
        return calendar_type(Kind::timestamp);
    if (name == "DATE") return calendar_type(Kind::date);
    if (name.starts_with("TIME")) return {.kind = Kind::time, .scale = 6};
    if (name.contains("INT")) return integer_type(64);
    if (name.contains("BLOB") || name.contains("BINARY")) return {.kind = Kind::binary};
    if (has_any({"CHAR", "CLOB", "TEXT"}))
        return {.kind = Kind::text, .length = numbers[0], .nul = true};
    if (has_any({"REAL", "FLOA", "DOUB"})) return {.kind = Kind::float64, .infinity = true};
    return {.kind = Kind::dynamic};
}

}  // namespace rowhaul
