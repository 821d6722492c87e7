#include "base/format.hpp"
#include "data/arrow/field.hpp"
#include "data/arrow/from_arrow.hpp"

namespace rowhaul::bridge {
namespace {

Type string_type() {
    return {.kind = Kind::text, .native = "string", .nul = true};
}

/// For the types that cannot be read.
std::string name_of_format(std::string_view format) {
    if (format.starts_with("ti")) return "Arrow's interval";
    if (format.starts_with("+u")) return "Arrow's union";
    if (format.starts_with("+v")) return "Arrow's list view";
    if (format == "+r") return "Arrow's run-end encoding";
    if (format.starts_with("_pl")) return formatted("Polars' {}", format.substr(3));
    return formatted("Arrow's {}", format);
}

}  // namespace

ColumnImporter::ColumnImporter(const ArrowSchema& field)
    : name_(field.name != nullptr ? field.name : ""),
      type_{.native = name_of_format(field.format)} {
    const std::string_view format = field.format;
    if (format.size() == 1) {
        describe_plain(format[0]);
    } else if (format == "vu" || format == "vz") {
        describe_plain(format[1]);
        layout_ = Layout::view;
    } else if (format.starts_with("w:")) {
        describe_plain('z');
        layout_ = Layout::fixed;
        width_ = to_integer(format.substr(2)).value();
    } else if (format.starts_with("d:")) {
        describe_decimal(format.substr(2));
    } else if (format.size() > 2 && format[0] == 't') {
        describe_time(format);
    } else if (format.starts_with('+')) {
        describe_nested(field, format);
    }
    if (field.dictionary != nullptr) {
        unsigned_index_ = layout_ == Layout::unsigned_integer;
        layout_ = Layout::dictionary;
        children_.emplace_back(*field.dictionary);
        type_ = children_[0].type_;
    }
    describe_meaning(field);
}

void ColumnImporter::describe_plain(char format) {
    const auto set = [&](Layout layout, std::int64_t width, Type type) {
        layout_ = layout;
        width_ = width;
        type_ = std::move(type);
    };
    if (const auto place = std::string_view("csilCSI").find(format); place != std::string::npos) {
        const int bits = 8 << place % 4;
        const bool is_signed = place < 4;
        return set(
            is_signed ? Layout::signed_integer : Layout::unsigned_integer, bits / 8,
            named(integer_type(bits, is_signed), formatted("{}int{}", is_signed ? "" : "u", bits)));
    }
    switch (format) {
    case 'n': return set(Layout::nothing, 0, named(string_type(), "null"));
    case 'b': return set(Layout::bits, 0, {.kind = Kind::boolean, .native = "boolean"});
    case 'L': return set(Layout::unsigned_integer, 8, named(unsigned64_type(), "uint64"));
    case 'e': return set(Layout::half, 2, named(float_type(Kind::float32), "float"));
    case 'f': return set(Layout::real, 4, named(float_type(Kind::float32), "float"));
    case 'g': return set(Layout::real, 8, named(float_type(Kind::float64), "double"));
    case 'u':
    case 'U': return set(Layout::varying, format == 'u' ? 4 : 8, string_type());
    case 'z':
    case 'Z':
        return set(Layout::varying, format == 'z' ? 4 : 8,
                   {.kind = Kind::binary, .native = "binary"});
    default: return;
    }
}

void ColumnImporter::describe_decimal(std::string_view arguments) {
    const auto numbers = collect(split(arguments, ','), [](const std::string& number) {
        return static_cast<int>(to_integer(number).value());
    });
    scale_ = numbers.at(1);
    if (std::abs(scale_) > 1000) return;
    layout_ = Layout::decimal;
    width_ = numbers.size() > 2 ? numbers[2] / 8 : 16;
    type_ = plain_decimal(decimal_type(numbers[0], scale_));
}

void ColumnImporter::describe_time(std::string_view format) {
    const auto unit = std::string_view("smun").find(format[2]);
    if (format[1] == 'i' || (unit == std::string::npos && format != "tdD")) return;
    layout_ = Layout::time;
    width_ = format == "tdD" || format == "tts" || format == "ttm" ? 4 : 8;
    if (format != "tdD") units_per_second_ = std::array{1, 1000, 1'000'000, 1'000'000'000}.at(unit);
    const int scale = format[1] == 'd' ? 0 : std::min(static_cast<int>(unit) * 3, 6);
    switch (format[1]) {
    case 'd': type_ = {.kind = Kind::date, .native = "date", .infinity = true}; break;
    case 't': type_ = named(time_of_day_type(scale), "time"); break;
    case 'D': type_ = {.kind = Kind::time, .native = "duration", .scale = scale}; break;
    default:
        const bool zoned = format.size() > 4;
        type_ = {.kind = zoned ? Kind::instant : Kind::timestamp,
                 .native = zoned ? "timestamptz" : "timestamp",
                 .scale = scale,
                 .infinity = true};
    }
    time_kind_ = type_.kind;
}

void ColumnImporter::describe_nested(const ArrowSchema& field, std::string_view format) {
    if (format == "+l" || format == "+L" || format == "+m") {
        layout_ = format == "+m" ? Layout::map : Layout::list;
        width_ = format == "+L" ? 8 : 4;
    } else if (format.starts_with("+w:")) {
        layout_ = Layout::fixed_list;
        width_ = to_integer(format.substr(3)).value();
    } else if (format == "+s") {
        layout_ = Layout::record;
    } else {
        return;
    }
    for (const ArrowSchema* child : std::span(field.children, field.n_children))
        children_.emplace_back(*child).deliver_as_text();
    type_ = {.kind = Kind::json, .native = "json"};
    if (layout_ == Layout::map || layout_ == Layout::record) return;
    const Type& element = children_.at(0).type_;
    if (element.kind == Kind::json) return;
    // So that it can become a list again.
    type_.flavour = Flavour::composite;
    type_.element = std::make_shared<Type>(element);
    type_.json.depth = 1;
}

void ColumnImporter::describe_meaning(const ArrowSchema& field) {
    const std::string_view extension = metadata_of(field, extension_key);
    const bool is_string = type_.kind == Kind::text && layout_ != Layout::dictionary;
    if (extension == "pandas.period") {
        // Its numbers count periods since 1970.
        layout_ = Layout::unknown;
        type_ = {.native = "pandas' period"};
    } else if (extension == "arrow.opaque" &&
               metadata_of(field, "ARROW:extension:metadata").contains("DuckDB")) {
        // Its bytes are DuckDB's own encoding.
        layout_ = Layout::unknown;
        type_ = {.native = "one of DuckDB's own"};
    } else if (extension == uuid_extension && layout_ == Layout::fixed && width_ == 16) {
        type_ = {.kind = Kind::uuid, .native = "uuid"};
    } else if (extension == json_extension && is_string) {
        type_ = {.kind = Kind::json, .native = "json"};
    } else if (metadata_of(field, meaning_key) == "decimal" && is_string) {
        type_ = {.kind = Kind::decimal, .native = "decimal", .nan = true, .infinity = true};
    }
}

void ColumnImporter::deliver_as_text() {
    if (has_nanoseconds()) type_ = string_type();
}

}  // namespace rowhaul::bridge
