#include "formats/text/text_format.hpp"

#include <array>

#include "formats/text/cell.hpp"

namespace rowhaul {

Type TextFormat::column_type(const Type& from) const {
    constexpr std::array names{"boolean", "number", "date or time", "text", "JSON", "hex"};
    if (from.kind != Kind::dynamic)
        return named(from, names.at(std::to_underlying(shape_of(from))));
    Type type = named(from, "text or number");
    type.flavour = Flavour::utf8_only;
    return type;
}

}  // namespace rowhaul
