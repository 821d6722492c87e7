#include "pipeline/encoded/former_hashes.hpp"

#include <charconv>

#include "data/digest.hpp"
#include "data/dynamic.hpp"
#include "data/text_form.hpp"

namespace rowhaul {
namespace {

void push_as_stored(const Type& type, const Values& values, std::size_t row, Values& out) {
    if (values.is_null(row)) return out.push_null();
    if (type.kind == Kind::boolean)
        return Dynamic::push_number<std::int64_t>(out, Dynamic::integer,
                                                  values.at<bool>(row) ? 1 : 0);
    if (type.kind == Kind::float64)
        return Dynamic::push_number(out, Dynamic::real, values.at<double>(row));
    const std::string text = text_form(type, values, row);
    // SQLite keeps decimals of up to 15 digits as numbers, and whole ones as integers.
    if (type.kind == Kind::integer)
        return Dynamic::push_number<std::int64_t>(out, Dynamic::integer,
                                                  values.at<std::int64_t>(row));
    if (is_packed_decimal(type) && type.precision <= 15) {
        double real = 0;
        std::from_chars(text.data(), text.data() + text.size(), real);
        const auto whole = static_cast<std::int64_t>(real);
        return static_cast<double>(whole) == real
                   ? Dynamic::push_number<std::int64_t>(out, Dynamic::integer, whole)
                   : Dynamic::push_number(out, Dynamic::real, real);
    }
    Dynamic::push_bytes(out, type.kind == Kind::binary ? Dynamic::blob : Dynamic::text, text);
}

}  // namespace

std::vector<std::uint64_t> former_hashes(std::span<const Type> types, const Batch& batch) {
    Batch stored{.rows = batch.rows};
    for (std::size_t column = 0; column < types.size(); ++column) {
        auto values = std::make_shared<Values>(Type{.kind = Kind::dynamic});
        for (std::size_t row = 0; row < batch.rows; ++row)
            push_as_stored(types[column], batch[column], row, *values);
        stored.columns.push_back(std::move(values));
    }
    return row_hashes(stored);
}

}  // namespace rowhaul
