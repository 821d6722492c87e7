#pragma once

#include "api/format.hpp"

namespace rowhaul {

/// A format that writes each value's text form, and so holds every type.
class TextFormat : public Format {
public:
    bool takes_dynamic() const override { return true; }
    Type column_type(const Type& from) const override;
};

/// A format whose files can be made longer.
class LineFormat : public TextFormat {
public:
    /// Goes on after the last line of a file that starts with `head`, or refuses that file.
    virtual std::unique_ptr<Encoder> extend(std::span<const Column> columns, std::string_view head,
                                            ByteSink sink) const = 0;
};

}  // namespace rowhaul
