#include "connectors/clickhouse/format/native_reader.hpp"

#include "base/fail.hpp"
#include "data/arrow/wide_integer.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/json.hpp"
#include "data/codecs/uuid.hpp"
#include "data/text_form.hpp"

namespace rowhaul::clickhouse {
namespace {

template <class Visit>
void with_wire_number(const Shape& shape, Visit visit) {
    const bool is_signed = shape.form != Shape::Form::unsigned_number;
    switch (shape.width) {
    case 1: return is_signed ? visit(std::int8_t{}) : visit(std::uint8_t{});
    case 2: return is_signed ? visit(std::int16_t{}) : visit(std::uint16_t{});
    case 4: return is_signed ? visit(std::int32_t{}) : visit(std::uint32_t{});
    case 8: return is_signed ? visit(std::int64_t{}) : visit(std::uint64_t{});
    default: return visit(Int128{});
    }
}

/// Exactly, and with no trailing zeros.
void format_fine_time(std::int64_t ticks, std::int64_t per_second, Bytes& out) {
    const std::int64_t fraction = (ticks % per_second + per_second) % per_second;
    format_timestamp((ticks / per_second - (ticks % per_second < 0 ? 1 : 0)) * micros_per_second,
                     out);
    const std::string digits = std::to_string(per_second + fraction);
    if (fraction != 0) out.append("." + digits.substr(1, digits.find_last_not_of('0')));
    out.append("+00:00");
}

void push_coded(const Shape& shape, std::string_view bytes, Values& out) {
    using enum Shape::Form;
    if (shape.form == fine_time && out.width() != 0) {
        const auto [micros, rest] =
            std::div(load<std::int64_t>(bytes.data()), shape.factor / micros_per_second);
        if (rest != 0) fail("a value of type {} has more digits than microseconds", shape.wire);
        return out.push(micros);
    }
    if (shape.form == wide_decimal) {
        bridge::format_wide(load<bridge::Int256>(bytes.data()), shape.type.scale, out.open_value());
    } else if (shape.form == fine_time) {
        format_fine_time(load<std::int64_t>(bytes.data()), shape.factor, out.open_value());
    } else if (shape.form == uuid) {
        const std::array halves{load_big_endian<std::uint64_t>(bytes.data()),
                                load_big_endian<std::uint64_t>(&bytes[8])};
        format_uuid({reinterpret_cast<const char*>(halves.data()), 16}, out.open_value());
    } else if (shape.form == enumeration) {
        const int code =
            shape.width == 1 ? load<std::int8_t>(bytes.data()) : load<std::int16_t>(bytes.data());
        const auto found = std::ranges::lower_bound(shape.codes, code);
        if (found == shape.codes.end() || *found != code)
            fail("an enum holds {}, which has no label", code);
        out.open_value().append(shape.type.labels[found - shape.codes.begin()]);
    } else {
        out.open_value().append(bytes);
    }
    out.end_value();
}

template <class Wire>
void push_numbers(const Shape& shape, std::string_view bytes, std::string_view nulls, Values& out) {
    const Type& type = shape.type;
    const bool is_time = is_calendar(type) || type.kind == Kind::time;
    for (std::size_t row = 0; row < bytes.size() / sizeof(Wire); ++row) {
        if (!nulls.empty() && nulls[row] != 0) {
            out.push_null();
            continue;
        }
        const Int128 value = Int128{load<Wire>(&bytes[row * sizeof(Wire)])} * shape.factor;
        if (is_time && (value < type.min || value > type.max))
            fail("a value of type {} is outside that type's range; leave its row out with --where",
                 type.native);
        switch (out.width()) {
        case 1: out.push(value != 0); break;
        case 4: out.push(static_cast<std::int32_t>(value)); break;
        case 8: out.push(static_cast<std::int64_t>(value)); break;
        default: out.push(value);
        }
    }
}

/// As PostgreSQL spells the elements of its arrays in JSON.
void write_member(const Shape& shape, const Values& values, std::size_t row, bool is_key,
                  Bytes& out) {
    if (values.is_null(row)) return out.append("null");
    const Type& type = shape.type;
    if (type.kind == Kind::json && !is_key) return out.append(values.bytes(row));
    std::string text = text_form(type, values, row);
    if (type.kind == Kind::instant || shape.form == Shape::Form::fine_time)
        text[text.find(' ')] = 'T';
    const bool is_bare = type.kind == Kind::boolean || (is_number(type) && is_digit(text.back()));
    is_bare && !is_key ? out.append(text) : write_json_string(text, out);
}

/// A header leaves out some zones, and spells some types in another way.
bool is_laid_out_as(const Shape& sent, const Shape& expected) {
    return sent.form == expected.form && sent.width == expected.width &&
           sent.factor == expected.factor && sent.type.scale == expected.type.scale &&
           sent.codes == expected.codes && sent.type.labels == expected.type.labels &&
           is_float(sent.type) == is_float(expected.type) &&
           std::ranges::equal(
               sent.members, expected.members, [](const Shape& one, const Shape& other) {
                   return one.nullable == other.nullable && is_laid_out_as(one, other);
               });
}

}  // namespace

bool NativeReader::fill(std::size_t bytes) {
    if (buffer_.size() - used_ >= bytes) return true;
    if (used_ > 0) std::memmove(buffer_.data(), buffer_.data() + used_, buffer_.size() - used_);
    buffer_.truncate(buffer_.size() - std::exchange(used_, 0));
    while (buffer_.size() < bytes) {
        const std::string_view piece = more_();
        if (piece.empty()) return false;
        buffer_.append(piece);
    }
    return true;
}

std::string_view NativeReader::take(std::size_t bytes) {
    if (buffer_.size() - used_ < bytes && !fill(bytes)) throw BrokenBlock();
    return {buffer_.data() + std::exchange(used_, used_ + bytes), bytes};
}

std::uint64_t NativeReader::take_count() {
    std::uint64_t count = 0;
    for (int shift = 0; shift < 35; shift += 7) {
        const auto byte = static_cast<unsigned char>(take(1)[0]);
        count |= std::uint64_t{byte & 127U} << shift;
        if (byte < 128) return count;
    }
    throw BrokenBlock();
}

Values NativeReader::read_column(const Shape& shape, std::size_t rows) {
    if (shape.is_composite()) return read_composite(shape, rows);
    const std::string nulls(take(shape.nullable ? rows : 0));
    // An error's text, which may come in place of any part, fails here before it is decoded.
    if (nulls.find_first_not_of(std::string_view("\0\1", 2)) != nulls.npos) throw BrokenBlock();
    Values values(shape.type);
    if (shape.form <= Shape::Form::unsigned_number) {
        const std::string_view bytes = take(rows * shape.width);
        values.reserve(rows, 0);
        with_wire_number(
            shape, [&]<class Wire>(Wire) { push_numbers<Wire>(shape, bytes, nulls, values); });
        return values;
    }
    for (std::size_t row = 0; row < rows; ++row) {
        const bool is_string = shape.form == Shape::Form::string;
        const std::string_view bytes = take(is_string ? take_count() : shape.width);
        if (shape.nullable && nulls[row] != 0) {
            values.push_null();
        } else {
            is_string ? values.push_bytes(bytes) : push_coded(shape, bytes, values);
        }
    }
    return values;
}

Values NativeReader::read_composite(const Shape& shape, std::size_t rows) {
    const bool is_tuple = shape.form == Shape::Form::tuple;
    const bool is_map = shape.form == Shape::Form::map;
    std::vector<std::uint64_t> ends{0};
    while (ends.size() <= rows)
        ends.push_back(is_tuple ? ends.size() : load<std::uint64_t>(take(8).data()));
    if (!std::ranges::is_sorted(ends) || ends.back() > UINT32_MAX) throw BrokenBlock();
    std::vector<Values> members;
    for (const Shape& member : shape.members) members.push_back(read_column(member, ends.back()));
    const bool is_object = is_map || !shape.names.empty();
    Values values(shape.type);
    for (std::size_t row = 0; row < rows; ++row) {
        Bytes& out = values.open_value();
        out.put(is_object ? '{' : '[');
        for (std::size_t item = ends[row]; item < ends[row + 1]; ++item) {
            for (std::size_t i = 0; i < members.size(); ++i) {
                if (item > ends[row] || i > 0) out.put(is_map && i == 1 ? ':' : ',');
                if (!shape.names.empty()) write_json_string(shape.names[i], out), out.put(':');
                write_member(shape.members[i], members[i], item, is_map && i == 0, out);
            }
        }
        out.put(is_object ? '}' : ']');
        values.end_value();
    }
    return values;
}

std::optional<Batch> NativeReader::next() {
    if (!fill(1)) return std::nullopt;
    if (take_count() != shapes_.size()) throw BrokenBlock();
    Batch batch{.rows = take_count()};
    for (Shape& shape : shapes_) {
        take(take_count());
        const std::string spelling(take(take_count()));
        if (spelling != shape.wire_type()) {
            const auto is_balanced =
                std::ranges::count(spelling, '(') == std::ranges::count(spelling, ')');
            if (spelling.empty() || (!is_balanced && !spelling.contains("Enum")))
                throw BrokenBlock();
            const Shape sent = shape_of(spelling);
            if (!is_laid_out_as(sent, shape))
                fail(ErrorKind::transient, "a column of type {} has come as {}", shape.wire,
                     spelling);
            shape.nullable = sent.nullable;
        }
        batch.columns.push_back(std::make_shared<Values>(read_column(shape, batch.rows)));
    }
    return batch;
}

}  // namespace rowhaul::clickhouse
