#pragma once

#include <string>

#include "data/expressions/sql_tokens.hpp"
#include "data/type.hpp"

namespace rowhaul::sqlite {

constexpr SqlSyntax sql_syntax{.bracket_names = true};

/// How a column changes what it is given, as `Type::wire`.
enum Affinity : std::uint32_t { none, text, numeric, real };

/// Decimals of up to this many digits come back exactly from a double.
constexpr int exact_digits = 15;

/// Defaults that SQLite has no word for.
constexpr std::string_view now_with_zone = "datetime('now') || '+00:00'";
constexpr std::string_view random_uuid =
    "lower(printf('%s-%s-4%.3s-%x%.3s-%s', hex(randomblob(4)), hex(randomblob(2)), "
    "hex(randomblob(2)), 8 + (random() & 3), hex(randomblob(2)), hex(randomblob(6))))";

/// A column with this declaration: it can hold anything, and its element is what is meant.
Type declared_type(const std::string& declaration);
/// The declaration for a new column that holds every value of another database's type.
std::string column_declaration(const Type& from);
/// The form in which values of `from` are stored exactly in a column of type `column`.
Type stored_type(const Type& from, const Type& column);

}  // namespace rowhaul::sqlite
