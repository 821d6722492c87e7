#pragma once

#include "data/expressions/sql_tokens.hpp"
#include "data/schema.hpp"

namespace rowhaul::clickhouse {

constexpr SqlSyntax sql_syntax{.backslash_strings = true, .backslash_names = true};

std::string quote_name(std::string_view name);
std::string quote_text(std::string_view text);

/// A ClickHouse type as a tree, with the way in which its values cross in the Native format.
struct Shape {
    enum class Form {
        /// These two count units of `type`, each `factor` of them. Floats cross as their bits.
        signed_number,
        unsigned_number,
        wide_decimal,
        /// Ticks that are finer than microseconds, `factor` to the second.
        fine_time,
        enumeration,
        uuid,
        fixed_string,
        string,
        array,
        map,
        tuple,
    };

    Form form = Form::string;
    bool nullable = false;
    /// The values of one that has no members.
    Type type;
    /// The type in which it crosses, which the server casts to and from its own.
    std::string wire = "String";
    std::size_t width = 0;
    std::int64_t factor = 1;
    /// Those of an enumeration's labels.
    std::vector<int> codes;
    /// Empty for the server's own.
    std::string zone;
    /// Not all of its values could be written back as they were.
    bool is_lossy = false;
    /// An array's element, a map's key and value, or a tuple's members and perhaps their names.
    std::vector<Shape> members;
    Strings names;

    bool is_composite() const { return form >= Form::array; }
    std::string wire_type() const { return nullable ? "Nullable(" + wire + ")" : wire; }
    /// For itself, or for a member at any depth.
    bool any(const std::function<bool(const Shape&)>& test) const;
};

/// Newer servers hold the years 1 to 9999, and older ones 1900 to 2299.
enum class Years { all, few };

/// From a type as the server spells it.
Shape shape_of(const std::string& spelling, Years years = Years::all);
/// With `nullable` as the column has it.
Shape shape_of(const Column& column);
/// Its type's `native` says nothing of NULL.
Column column_of(const std::string& name, const std::string& spelling);
std::string spelling_of(const Column& column);

}  // namespace rowhaul::clickhouse
