#include "lake/partitions.hpp"

#include <array>

#include "base/fail.hpp"
#include "base/utf8.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/codecs/uuid.hpp"
#include "plan/partition_rules.hpp"

namespace rowhaul::lake {
namespace {

using Form = Transform::Form;

constexpr std::array<std::string_view, 8> transform_names{"identity", "year",   "month",    "day",
                                                          "hour",     "bucket", "truncate", "void"};

/// MurmurHash3 in 32 bits, with the seed 0.
std::uint32_t murmur3(std::string_view bytes) {
    const auto scrambled = [](std::uint32_t word) {
        return std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593;
    };
    std::uint32_t hash = 0;
    std::string_view rest = bytes;
    for (; rest.size() >= 4; rest.remove_prefix(4))
        hash = std::rotl(hash ^ scrambled(load<std::uint32_t>(rest.data())), 13) * 5 + 0xe6546b64;
    std::array<char, 4> tail{};
    rest.copy(tail.data(), rest.size());
    hash ^= scrambled(load<std::uint32_t>(tail.data())) ^ static_cast<std::uint32_t>(bytes.size());
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
}

std::uint32_t bucket_hash(const Type& type, const Values& values, std::size_t row) {
    if (type.kind == Kind::decimal) return murmur3(shortest_big_endian(values.at<Int128>(row)));
    if (type.kind == Kind::uuid) {
        const UuidBytes bytes = uuid_bytes(values.bytes(row));
        return murmur3({reinterpret_cast<const char*>(&bytes), sizeof bytes});
    }
    if (type.kind != Kind::date) return murmur3(values.raw(row));
    const std::int64_t days = values.at<std::int32_t>(row);
    return murmur3({reinterpret_cast<const char*>(&days), sizeof days});
}

template <class Number>
Number rounded_down(Number value, Number step) {
    return value - (value % step + step) % step;
}

void push_truncated(const Type& type, const Values& values, std::size_t row, int width,
                    Values& out) {
    switch (type.kind) {
    case Kind::integer:
        return out.push(
            static_cast<std::int64_t>(rounded_down<Int128>(values.at<std::int64_t>(row), width)));
    case Kind::decimal: return out.push(rounded_down<Int128>(values.at<Int128>(row), width));
    case Kind::binary: return out.push_bytes(values.bytes(row).substr(0, width));
    default: return out.push_bytes(utf8_prefix(values.bytes(row), std::string::npos, width));
    }
}

void push_period(Form form, const Type& type, const Values& values, std::size_t row, Values& out) {
    constexpr std::int64_t hour = 3600 * micros_per_second;
    const bool is_date = type.kind == Kind::date;
    const auto is_odd = [](auto time) { return is_infinite(time) || is_irregular(time); };
    // A text format can hold them, but they are in no period.
    if (is_date ? is_odd(values.at<std::int32_t>(row)) : is_odd(values.at<std::int64_t>(row)))
        return out.push_null();
    if (form == Form::hour) {
        const std::int64_t hours = rounded_down(values.at<std::int64_t>(row), hour) / hour;
        if (!std::in_range<std::int32_t>(hours))
            fail("a time is too far off for partitions by the hour; partition by the day");
        return out.push(hours);
    }
    const std::int32_t date = is_date ? values.at<std::int32_t>(row)
                                      : split_timestamp(values.at<std::int64_t>(row)).first;
    if (form == Form::day) return out.push(date);
    const CivilDate civil = civil_date(date);
    const std::int64_t years = civil.year - 1970;
    out.push(form == Form::year ? years : years * 12 + civil.month - 1);
}

std::optional<std::size_t> written_place(const TablePlan& table, const std::string& name) {
    return match_name(name, collect(table.written, &Column::name)).or_else([&] {
        return match_name(name, collect(table.source.table.columns, &Column::name));
    });
}

PartitionField field_of(const TablePlan& table, const PartitionRule& rule) {
    std::string column = rule.text;
    Transform transform;
    if (rule.function && !written_place(table, rule.text)) {
        column = rule.column;
        transform = Transform::named(*rule.function).value_or(Transform());
        if (transform.form < Form::year || transform.form > Form::hour)
            fail(ErrorKind::usage,
                 "--partition-by takes a column, or year, month, day or hour of one, as in "
                 "day(created_at)");
    }
    const auto place = written_place(table, column);
    if (!place)
        fail("--partition-by names {}, which is not among its columns{}", column,
             suggestion(column, collect(table.written, &Column::name)));
    if (const Type& type = table.written[*place].type; !transform.suits(type))
        fail("--partition-by {} does not suit a column of type {}; choose another, or --cast it",
             rule.text, type.native);
    return {*place, transform};
}

}  // namespace

std::optional<Transform> Transform::named(const std::string& name) {
    const std::size_t open = std::min(name.find('['), name.size());
    const auto* const found = std::ranges::find(transform_names, name.substr(0, open));
    if (found == transform_names.end()) return std::nullopt;
    Transform transform{static_cast<Form>(found - transform_names.begin())};
    if (transform.form != Form::bucket && transform.form != Form::truncate) return transform;
    if (open < name.size())
        transform.width =
            static_cast<int>(to_integer(name.substr(open + 1, name.size() - open - 2)).value_or(0));
    return transform.width > 0 ? std::optional(transform) : std::nullopt;
}

std::string Transform::name() const {
    return formatted("{}{}", transform_names.at(std::to_underlying(form)),
                     width > 0 ? formatted("[{}]", width) : "");
}

bool Transform::suits(const Type& type) const {
    if (form == Form::identity) return type.kind != Kind::json && type.kind != Kind::dynamic;
    return form > Form::hour ||
           (is_calendar(type) && (form != Form::hour || type.kind != Kind::date));
}

Type Transform::result_type(const Type& type) const {
    if (form == Form::day) return {.kind = Kind::date, .native = "date"};
    return form == Form::identity || form >= Form::truncate
               ? type
               : rowhaul::named(integer_type(32), "int");
}

std::shared_ptr<const Values> Transform::apply(const Type& type,
                                               std::shared_ptr<const Values> values) const {
    if (form == Form::identity) return values;
    auto out = std::make_shared<Values>(result_type(type));
    for (std::size_t row = 0; row < values->size(); ++row) {
        if (values->is_null(row) || form == Form::always_null) {
            out->push_null();
        } else if (form == Form::bucket) {
            out->push(std::int64_t{bucket_hash(type, *values, row) & 0x7fffffff} % width);
        } else if (form == Form::truncate) {
            push_truncated(type, *values, row, width, *out);
        } else {
            push_period(form, type, *values, row, *out);
        }
    }
    return out;
}

std::vector<PartitionField> partitions_asked(const TablePlan& table) {
    std::vector<PartitionField> fields;
    for (const PartitionRule& rule : partition_rules(table.job)) {
        const PartitionField field = field_of(table, rule);
        if (std::ranges::contains(fields, field))
            fail(ErrorKind::usage, "--partition-by names {} twice", rule.text);
        const std::string name = partition_name(table.written[field.column].name, field.transform);
        if (field.transform.form != Form::identity && table.target.find(name) != nullptr)
            fail("--partition-by {} would be named {}, as a column is; rename that with --map",
                 rule.text, name);
        fields.push_back(field);
    }
    return fields;
}

std::string partition_name(const std::string& column, const Transform& transform) {
    return transform.form == Form::identity ? column : column + "_" + transform.name();
}

std::string shortest_big_endian(Int128 value) {
    std::string bytes;
    do {
        bytes.insert(bytes.begin(), static_cast<char>(value));
        value >>= 8;
    } while (value != ((bytes[0] & 0x80) != 0 ? -1 : 0));
    return bytes;
}

}  // namespace rowhaul::lake
