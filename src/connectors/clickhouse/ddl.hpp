#pragma once

#include "connectors/clickhouse/syntax.hpp"
#include "plan/plan.hpp"

namespace rowhaul::clickhouse {

/// The last line of the comment of a table whose ORDER BY is a key that rowhaul keeps unique.
constexpr std::string_view unique_key_mark = "[unique key]";

/// The same of a column whose type alone does not tell what it holds.
constexpr std::string_view bytes_mark = "[bytes]";
constexpr std::string_view no_zone_mark = "[no time zone]";

/// As it is stored, with its mark.
std::string comment_of(const Column& column);
/// Takes the mark off a stored comment. False if it has none.
bool take_mark(std::string& comment, std::string_view mark);

/// An enumeration with these labels. Those that `earlier` has keep their numbers.
std::string enum_name(const Shape& earlier, const Strings& labels);

std::string column_definition(const Syntax& syntax, const Column& column);
/// As the server shows it. Empty without `--partition-by`.
std::string partition_key_asked(const TablePlan& plan);
/// What follows CREATE TABLE and the name. `engine` is the database's kind of MergeTree.
std::string table_definition(const Syntax& syntax, const Table& table,
                             const std::string& partition_key, const std::string& engine);
/// The same for a helper, which has only these columns and their types.
std::string bare_definition(std::span<const Column> columns);
std::string alter_statement(const Syntax& syntax, const Table& table, const Alteration& change);

}  // namespace rowhaul::clickhouse
