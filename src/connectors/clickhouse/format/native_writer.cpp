#include "connectors/clickhouse/format/native_writer.hpp"

#include <arpa/inet.h>

#include <expected>
#include <map>

#include "base/fail.hpp"
#include "data/arrow/wide_integer.hpp"
#include "data/check.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/json.hpp"
#include "data/codecs/uuid.hpp"

namespace rowhaul::clickhouse {
namespace {

constexpr std::size_t longest_count = 10;

[[gnu::always_inline]] inline char* write_count(char* to, std::uint64_t count) {
    for (; count > 127; count >>= 7) *to++ = static_cast<char>(count | 128);
    *to = static_cast<char>(count);
    return to + 1;
}

void put_count(std::uint64_t count, Bytes& out) {
    out.end_at(write_count(out.room(longest_count), count));
}

void put_strings(const Values& values, Bytes& out) {
    if (values.contents().empty()) return out.fill(values.size(), 0);
    char* to = out.room(values.contents().size() + values.size() * longest_count);
    for (std::size_t row = 0; row < values.size(); ++row) {
        const std::string_view text = values.bytes(row);
        to = write_count(to, text.size());
        to = text.size() > Bytes::short_copy ? std::ranges::copy(text, to).out
                                             : Bytes::copy_short(to, text);
    }
    out.end_at(to);
}

void put_string(std::string_view text, Bytes& out) {
    put_count(text.size(), out);
    out.append(text);
}

/// From a timestamp's text, which may have more digits than microseconds do.
std::expected<std::int64_t, ValueError> fine_ticks(const Shape& shape, std::string_view text) {
    const std::size_t point = std::min(text.find('.'), text.size());
    const std::size_t end = std::min(text.find_first_not_of("0123456789", point + 1), text.size());
    const auto whole = parse_timestamp(std::string(text.substr(0, point)).append(text.substr(end)));
    if (!whole) return std::unexpected("it is not a timestamp");
    const int scale = static_cast<int>(std::to_string(shape.factor).size()) - 1;
    const Digits fraction{.fraction = point < end ? text.substr(point + 1, end - point - 1) : ""};
    if (fraction.fraction_digits() > scale) return std::unexpected(too_precise);
    const Int128 ticks =
        Int128{whole->value / micros_per_second} * shape.factor + pack(fraction, scale);
    if (whole->value < shape.type.min || whole->value > shape.type.max ||
        ticks != static_cast<std::int64_t>(ticks))
        return std::unexpected(out_of_range);
    return static_cast<std::int64_t>(ticks);
}

/// The server would wrap a number that is too large, and respell an address.
ValueError objection_to_text(const Shape& shape, std::string_view text) {
    const std::string& name = shape.type.native;
    if (shape.form == Shape::Form::fine_time) return fine_ticks(shape, text).error_or(nullptr);
    if (name.starts_with("IPv")) {
        const int family = name == "IPv4" ? AF_INET : AF_INET6;
        std::array<char, INET6_ADDRSTRLEN> bytes{};
        std::array<char, INET6_ADDRSTRLEN> spelt{};
        const bool is_plain = inet_pton(family, std::string(text).c_str(), bytes.data()) == 1 &&
                              inet_ntop(family, bytes.data(), spelt.data(), spelt.size()) == text;
        return is_plain ? nullptr : "it is not such an address in its usual form";
    }
    if (shape.type.kind != Kind::decimal || shape.form != Shape::Form::string) return nullptr;
    const bool is_negative = text.starts_with('-');
    if (is_negative && name[0] == 'U') return out_of_range;
    static const std::map<std::string, std::string_view> bounds{
        {"Int128", "170141183460469231731687303715884105728"},
        {"UInt128", "340282366920938463463374607431768211456"},
        {"Int256", "57896044618658097711785492504343953926634992332820282019728792003956564819968"},
        {"UInt256",
         "115792089237316195423570985008687907853269984665640564039457584007913129639936"},
    };
    const std::string_view bound = bounds.at(name);
    text.remove_prefix(is_negative ? 1 : 0);
    const auto order = std::pair(text.size(), text) <=> std::pair(bound.size(), bound);
    return order < 0 || (is_negative && order == 0) ? nullptr : out_of_range;
}

template <class From, class Wire>
void put_numbers_as(const Shape& shape, const Values& values, Bytes& out) {
    char* to = out.room(values.size() * sizeof(Wire));
    for (std::size_t row = 0; row < values.size(); ++row, to += sizeof(Wire))
        store(to, static_cast<Wire>(shape.factor == 1 ? values.at<From>(row)
                                                      : values.at<From>(row) / shape.factor));
    out.end_at(to);
}

template <class From>
void put_numbers(const Shape& shape, const Values& values, Bytes& out) {
    switch (shape.width) {
    case 1: return put_numbers_as<From, std::uint8_t>(shape, values, out);
    case 2: return put_numbers_as<From, std::uint16_t>(shape, values, out);
    case 4: return put_numbers_as<From, std::uint32_t>(shape, values, out);
    default: return put_numbers_as<From, std::uint64_t>(shape, values, out);
    }
}

void put_coded(const Shape& shape, const Values& values, std::size_t row, Bytes& out) {
    using enum Shape::Form;
    if (shape.form == fine_time && values.width() != 0)
        return out.put(values.at<std::int64_t>(row) * (shape.factor / micros_per_second));
    const std::string_view text = values.bytes(row);
    if (shape.form == fine_time) return out.put(fine_ticks(shape, text).value());
    if (shape.form == wide_decimal)
        return out.put(bridge::pack_wide(scan_number(text).value(), shape.type.scale));
    if (shape.form == fixed_string) return out.append(text);
    if (shape.form == uuid) {
        const UuidBytes bytes = uuid_bytes(text);
        out.put(load_big_endian<std::uint64_t>(bytes.data()));
        return out.put(load_big_endian<std::uint64_t>(&bytes[8]));
    }
    const Strings& labels = shape.type.labels;
    const int code = shape.codes.at(std::ranges::find(labels, text) - labels.begin());
    out.append({reinterpret_cast<const char*>(&code), shape.width});
}

void put_leaf(const Shape& shape, const Values& values, Bytes& out) {
    const std::size_t rows = values.size();
    if (shape.nullable) out.fill(rows, 0);
    for (std::size_t row = 0; values.has_nulls() && row < rows; ++row) {
        if (values.is_null(row) && !shape.nullable)
            fail("a column of type {} allows no NULL", shape.wire);
        if (values.is_null(row)) out.data()[out.size() - rows + row] = 1;
    }
    if (shape.form == Shape::Form::string) {
        put_strings(values, out);
    } else if (shape.form > Shape::Form::unsigned_number) {
        for (std::size_t row = 0; row < rows; ++row)
            values.is_null(row) ? out.fill(shape.width, 0) : put_coded(shape, values, row, out);
    } else if (values.width() == shape.width && shape.factor == 1) {
        out.append(values.contents());
    } else if (values.width() == 16) {
        put_numbers<Int128>(shape, values, out);
    } else {
        values.width() == 4 ? put_numbers<std::int32_t>(shape, values, out)
                            : put_numbers<std::int64_t>(shape, values, out);
    }
}

/// Takes JSON apart into the columns of a shape's members.
class Members {
public:
    explicit Members(const Shape& shape) : shape_(shape), values_(shape.type) {
        for (const Shape& member : shape.members) members_.emplace_back(member);
    }

    /// Takes the value at the start of `json`, which must be valid.
    ValueError take(std::string_view& json) {
        json = trim(json);
        if (!shape_.is_composite()) return take_leaf(json);
        const bool is_object = shape_.form == Shape::Form::map || !shape_.names.empty();
        if (json[0] != (is_object ? '{' : '[')) return misfit;
        std::vector<bool> is_given(members_.size());
        for (std::size_t item = 0; (json = trim(json))[0] != ']' && json[0] != '}'; ++item) {
            json = trim(json.substr(1));
            if (json[0] == ']' || json[0] == '}') break;
            std::size_t place = shape_.form == Shape::Form::tuple ? item : members_.size() - 1;
            if (shape_.form == Shape::Form::map) {
                if (const ValueError fault = members_[0].take(json)) return fault;
            } else if (is_object) {
                place =
                    std::ranges::find(shape_.names, take_json_string(json)) - shape_.names.begin();
            }
            if (is_object) json = trim(json).substr(1);
            if (place >= members_.size() || (shape_.form == Shape::Form::tuple && is_given[place]))
                return misfit;
            is_given[place] = true;
            if (const ValueError fault = members_[place].take(json)) return fault;
            ++items_;
        }
        json.remove_prefix(1);
        if (shape_.form == Shape::Form::tuple)
            return std::ranges::contains(is_given, false) ? misfit : nullptr;
        ends_.put(items_);
        return nullptr;
    }

    void put(Bytes& out) const {
        shape_.is_composite() ? out.append(ends_.view()) : put_leaf(shape_, values_, out);
        for (const Members& member : members_) member.put(out);
    }

private:
    static constexpr ValueError misfit =
        "its arrays and objects are not nested as the column's type is";

    ValueError take_leaf(std::string_view& json) {
        const Type& type = shape_.type;
        if (json[0] == '[' || json[0] == '{') return misfit;
        const bool is_string = json[0] == '"';
        const std::string text =
            is_string ? take_json_string(json)
                      : std::string(json.substr(0, json.find_first_of(",]} \t\r\n")));
        if (!is_string) json.remove_prefix(text.size());
        if (!is_string && text == "null")
            return shape_.nullable ? (values_.push_null(), nullptr)
                                   : "it holds a NULL where the column allows none";
        if (!is_string && type.kind > Kind::decimal)
            return "it holds a number or a boolean where the column has text";
        if (const ValueError fault = parser_for(type)(type, text, values_)) return fault;
        const std::size_t row = values_.size() - 1;
        const ValueCheck check = check_for(type);
        if (const ValueError fault = check != nullptr ? check(type, values_, row) : nullptr)
            return fault;
        return values_.width() == 0 ? objection_to_text(shape_, values_.bytes(row)) : nullptr;
    }

    const Shape& shape_;
    Values values_;
    std::vector<Members> members_;
    std::uint64_t items_ = 0;
    Bytes ends_;
};

}  // namespace

NativeWriter::NativeWriter(std::span<const Column> columns)
    : names_(collect(columns, &Column::name)),
      shapes_(collect(columns, [](const Column& column) { return shape_of(column); })) {}

void NativeWriter::write(const Batch& batch, Bytes& out) const {
    put_count(shapes_.size(), out);
    put_count(batch.rows, out);
    for (std::size_t i = 0; i < shapes_.size(); ++i) {
        put_string(names_[i], out);
        put_string(shapes_[i].wire_type(), out);
        if (!shapes_[i].is_composite()) {
            put_leaf(shapes_[i], batch[i], out);
            continue;
        }
        Members members(shapes_[i]);
        for (std::size_t row = 0; row < batch.rows; ++row) {
            std::string_view json = batch[i].bytes(row);
            if (const ValueError fault = json.empty() ? "it allows no NULL" : members.take(json))
                fail("column {}: {}", names_[i], fault);
        }
        members.put(out);
    }
}

std::string NativeWriter::structure() const {
    Strings parts;
    for (std::size_t i = 0; i < shapes_.size(); ++i)
        parts.push_back(quote_name(names_[i]) + " " + shapes_[i].wire_type());
    return join(parts, ", ");
}

Type kept_values(const Shape& shape) {
    Type type = shape.type;
    const auto own = std::make_shared<const Shape>(shape);
    if (shape.is_composite()) {
        type.objection = [own](std::string_view json) {
            const auto traits = scan_json(json);
            return !traits ? "it is not JSON" : Members(*own).take(json);
        };
    } else if (shape.form == Shape::Form::fine_time ||
               (shape.form == Shape::Form::string && type.kind != Kind::text &&
                type.kind != Kind::json)) {
        type.objection = [own](std::string_view text) { return objection_to_text(*own, text); };
    }
    return type;
}

}  // namespace rowhaul::clickhouse
