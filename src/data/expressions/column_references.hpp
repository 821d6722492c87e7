#pragma once

#include "data/expressions/sql_tokens.hpp"

namespace rowhaul {

/// What a piece of SQL is: a `clause` starts with a keyword, as CHECK (...) does.
enum class SqlPiece { expression, clause };

/// The places of the words and names that stand where a column can. Those of types, functions,
/// collations and the like are left out, even if a column has the same name.
std::vector<std::size_t> column_references(Tokens tokens, const SqlSyntax& syntax, SqlPiece piece);

}  // namespace rowhaul
