#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/check.hpp"

namespace rowhaul {

/// A value that the target would not keep exactly.
struct Refusal {
    std::size_t row;
    std::size_t column;
    ValueError reason;
};

struct Conversion {
    /// A refused value is left as NULL, or as it was.
    std::shared_ptr<const Values> values;
    std::vector<std::size_t> zero_date_rows;
    /// How many empty values became NULL.
    std::size_t empty_values = 0;
};

/// Turns one column's values into those of another type, exactly or not at all.
class ColumnConverter {
public:
    ColumnConverter(Type from, Type to, bool nullable);

    Conversion convert(std::shared_ptr<const Values> values, std::size_t column,
                       std::vector<Refusal>& refusals) const;

    struct Context;
    /// Converts a whole column.
    using Kernel = void (*)(Context& context);

private:
    Type from_;
    Type to_;
    bool nullable_;
    Kernel kernel_;
    ValueCheck check_;
};

/// False if no value of the one type means anything in the other.
bool convertible(const Type& from, const Type& to);

/// A value's text form in another type. Nothing if it is refused, or becomes NULL.
std::optional<std::string> convert_text(const Type& from, const Type& to, std::string_view text);

}  // namespace rowhaul
