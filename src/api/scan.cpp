#include "api/scan.hpp"

namespace rowhaul {

std::optional<KeyRange> Split::range(std::size_t chunk) const {
    if (chunks() == 1) return std::nullopt;
    if (chunk > bounds.size()) return KeyRange{.columns = columns, .is_null = true};
    return KeyRange{columns, chunk > 0 ? bounds[chunk - 1] : Strings(),
                    chunk < bounds.size() ? bounds[chunk] : Strings()};
}

Scan Scan::chunk(const Split& split, std::size_t number) const {
    Scan narrowed = *this;
    narrowed.range = split.range(number);
    return narrowed;
}

Type printed_type(const Column& column) {
    return {.kind = column.type.kind == Kind::dynamic ? Kind::dynamic : Kind::opaque};
}

std::vector<Type> delivered_types(const Scan& scan) {
    auto types = types_of(scan.table.columns);
    extend(types, collect(scan.printed, printed_type));
    if (scan.whole_rows) types.assign(1, {.kind = Kind::opaque});
    return types;
}

}  // namespace rowhaul
