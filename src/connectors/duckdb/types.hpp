#pragma once

#include "data/expressions/sql_tokens.hpp"
#include "data/schema.hpp"

namespace rowhaul::duckdb {

constexpr SqlSyntax sql_syntax{.dollar_strings = true};

/// DuckDB lets no one name a primary key.
inline std::string key_name_of(const TableName& table) {
    return table.name + "_pkey";
}

/// How a type's values cross, as `Type::wire`.
enum Wire : std::uint32_t {
    plain,
    /// As text that DuckDB may refuse.
    parsed,
    /// As JSON.
    nested,
    /// Timestamps that may be finer than microseconds.
    nanoseconds,
    /// There is no form that keeps all of its values apart.
    unsupported,
};

/// A type as a tree.
struct Shape {
    enum class Form { leaf, list, record, choice, map };

    Form form = Form::leaf;
    Type leaf;
    /// A list's one element, a map's key and value, or the named members of a STRUCT or UNION.
    std::vector<Shape> members;
    Strings names;
    /// Of a list whose length is fixed.
    std::size_t length = 0;
};

/// These take a type as DuckDB's catalog spells it.
Shape shape_of(const std::string& native);
Type type_named(const std::string& native);
/// The same for a TIMESTAMP_NS whose values only text can hold.
Type nanosecond_text();
/// The values that a column keeps exactly.
Type kept_values(Type column);
/// The type of a new column that holds all values of another database's.
Type column_type(const Type& from);

}  // namespace rowhaul::duckdb
