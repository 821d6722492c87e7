#pragma once

#include "data/expressions/sql_tokens.hpp"
#include "data/type.hpp"

namespace rowhaul::odbc {

// The bits of `Type::wire`.

/// Set in every type, so that none has the code of another connector's.
constexpr std::uint32_t by_odbc = 1 << 20;
/// Of a query's column: `native` may lack the length or precision, and so cannot make a column.
constexpr std::uint32_t loosely_named = 1 << 21;
/// The column's character set; 0 for Unicode.
constexpr std::uint32_t code_page_bits = 0xFFFF;

/// A type's name in parts, with all words in lower case.
struct Spelling {
    Spelling(const std::string& native, const SqlSyntax& syntax);

    std::int64_t number(std::size_t place, std::int64_t usual) const {
        return place < numbers.size() ? numbers[place] : usual;
    }
    /// Of a second, as far as microseconds count them.
    int digits(int usual) const { return static_cast<int>(std::min(number(0, usual), 6L)); }

    /// All that is outside the parentheses, and its first word.
    std::string name;
    std::string word;
    /// These two are inside.
    std::vector<std::int64_t> numbers;
    Strings labels;
};

/// The meaning that SQL's standard gives a name. Kind::other if it gives none.
Type standard_type(const Spelling& spelling);
/// The standard name of an ODBC type; empty if there is none.
std::string standard_name(int sql_type);

Type text_type(std::int64_t length = 0, bool fixed = false);
/// For moments that have an offset, or more than six digits of a second. They travel as text, so
/// that they lose nothing, and become `meant` in another engine if all of them can.
Type text_of_moments(const Type& meant);
/// For Kind::dynamic, what the declaration suggests.
Type meaning(const Type& type);
/// "name(precision,scale)" for a decimal, or nothing if that takes more than `most` digits.
std::string decimal_spelling(std::string_view name, const Type& from, int most);
bool is_time_of_day(const Type& type);

}  // namespace rowhaul::odbc
