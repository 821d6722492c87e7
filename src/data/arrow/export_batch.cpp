#include <deque>

#include "base/fail.hpp"
#include "data/arrow/layout.hpp"
#include "data/arrow/to_arrow.hpp"
#include "data/arrow/wide_integer.hpp"
#include "data/check.hpp"
#include "data/codecs/json.hpp"
#include "data/codecs/uuid.hpp"

namespace rowhaul::bridge {
namespace {

/// What an array points to.
struct ArrayParts {
    std::shared_ptr<const Values> values;
    std::deque<Bytes> made;
    std::vector<const void*> buffers;
    std::deque<Owned<ArrowArray>> children;
    std::vector<ArrowArray*> pointers;
    std::int64_t nulls = 0;

    void add(Bytes buffer) { buffers.push_back(made.emplace_back(std::move(buffer)).data()); }
    void share_values() {
        const std::string_view contents = values->contents();
        buffers.push_back(contents.empty() ? "" : contents.data());
    }
};

Owned<ArrowArray> assemble(std::unique_ptr<ArrayParts> parts, std::size_t rows) {
    for (auto& child : parts->children) parts->pointers.push_back(&child);
    Owned<ArrowArray> array;
    array.length = static_cast<std::int64_t>(rows);
    array.null_count = parts->nulls;
    array.n_buffers = std::ssize(parts->buffers);
    array.buffers = parts->buffers.data();
    array.n_children = std::ssize(parts->pointers);
    array.children = parts->pointers.data();
    array.private_data = parts.release();
    array.release = [](ArrowArray* released) {
        delete static_cast<ArrayParts*>(released->private_data);
        released->release = nullptr;
    };
    return array;
}

template <class IsSet>
Bytes bitmap(std::size_t rows, IsSet is_set) {
    Bytes bits;
    bits.fill(rows / 8 + 1, 0);
    for (std::size_t row = 0; row < rows; ++row)
        bits.data()[row / 8] |= static_cast<char>((is_set(row) ? 1 : 0) << row % 8);
    return bits;
}

/// A value for each row, from `make`; zeros for NULL.
template <class T, class Make>
Bytes filled(const Values& values, Make make) {
    Bytes out;
    char* at = out.room(values.size() * sizeof(T));
    for (std::size_t row = 0; row < values.size(); ++row, at += sizeof(T))
        store(at, values.is_null(row) ? T{} : static_cast<T>(make(row)));
    out.end_at(at);
    return out;
}

std::int32_t as_offset(std::size_t offset) {
    if (!std::in_range<std::int32_t>(offset)) fail("a batch has more than 2 GiB in this column");
    return static_cast<std::int32_t>(offset);
}

void add_integers(const Type& type, ArrayParts& parts) {
    const Values& values = *parts.values;
    const auto value = [&](std::size_t row) { return values.at<std::int64_t>(row); };
    switch (bits_of(type)) {
    case 8: return parts.add(filled<std::int8_t>(values, value));
    case 16: return parts.add(filled<std::int16_t>(values, value));
    case 32: return parts.add(filled<std::int32_t>(values, value));
    default: return parts.share_values();
    }
}

void add_strings(ArrayParts& parts) {
    const Values& values = *parts.values;
    as_offset(values.contents().size());
    Bytes offsets;
    offsets.room((values.size() + 1) * 4);
    offsets.put(std::int32_t{0});
    for (std::size_t row = 0; row < values.size(); ++row)
        offsets.put(static_cast<std::int32_t>(values.bytes(row).end() - values.contents().begin()));
    parts.add(std::move(offsets));
    parts.share_values();
}

void add_decimals(const Type& type, ArrayParts& parts) {
    const Values& values = *parts.values;
    if (type.flavour == Flavour::unsigned64) {
        parts.add(filled<std::uint64_t>(values, [&](auto row) { return values.at<Int128>(row); }));
    } else if (is_packed_decimal(type)) {
        parts.share_values();
    } else if (type.precision == 0) {
        add_strings(parts);
    } else {
        parts.add(filled<Int256>(values, [&](std::size_t row) {
            return pack_wide(scan_number(values.bytes(row)).value(), type.scale);
        }));
    }
}

/// `json` is valid.
ValueError push_elements(const Type& element, std::string_view json, Values& out) {
    if (!json.starts_with('[')) return "its first index is not 1";
    const Parser parse = parser_for(element);
    const ValueCheck check = check_for(element);
    for (json = trim(json.substr(1)); json != "]";
         json = trim(json.substr(json[0] == ',' ? 1 : 0))) {
        if (json[0] == '[' || json[0] == '{') return "it has more than one dimension";
        const bool is_string = json[0] == '"';
        const std::string text = is_string ? take_json_string(json)
                                           : std::string(json.substr(0, json.find_first_of(",] ")));
        json = trim(json.substr(is_string ? 0 : text.size()));
        if (!is_string && text == "null") {
            out.push_null();
            continue;
        }
        ValueError value_error = parse(element, text, out);
        if (value_error == nullptr && check != nullptr)
            value_error = check(element, out, out.size() - 1);
        if (value_error != nullptr) return value_error;
    }
    return nullptr;
}

Owned<ArrowArray> export_column(const Type& type, std::shared_ptr<const Values> values);

void add_lists(const Type& type, ArrayParts& parts) {
    const Values& values = *parts.values;
    auto elements = std::make_shared<Values>(*type.element);
    Bytes offsets;
    offsets.put(std::int32_t{0});
    for (std::size_t row = 0; row < values.size(); ++row) {
        const ValueError value_error =
            values.is_null(row) ? nullptr
                                : push_elements(*type.element, values.bytes(row), *elements);
        if (value_error != nullptr) {
            fail("{} cannot be stored as {}: {}; write the column as text with --cast",
                 display_form(type, values, row), type.native, value_error);
        }
        offsets.put(as_offset(elements->size()));
    }
    parts.add(std::move(offsets));
    parts.children.push_back(export_column(*type.element, std::move(elements)));
}

void add_values(const Type& type, ArrayParts& parts) {
    const Values& values = *parts.values;
    switch (type.kind) {
    case Kind::boolean:
        return parts.add(bitmap(values.size(), [&](auto row) { return values.at<bool>(row); }));
    case Kind::integer: return add_integers(type, parts);
    case Kind::decimal: return add_decimals(type, parts);
    case Kind::uuid:
        return parts.add(filled<UuidBytes>(
            values, [&](std::size_t row) { return uuid_bytes(values.bytes(row)); }));
    default:
        if (is_list(type)) return add_lists(type, parts);
        return values.width() == 0 ? add_strings(parts) : parts.share_values();
    }
}

Owned<ArrowArray> export_column(const Type& type, std::shared_ptr<const Values> values) {
    const std::size_t rows = values->size();
    auto parts = std::make_unique<ArrayParts>(std::move(values));
    if (parts->values->has_nulls()) {
        parts->add(bitmap(rows, [&](std::size_t row) {
            const bool is_null = parts->values->is_null(row);
            parts->nulls += is_null ? 1 : 0;
            return !is_null;
        }));
    } else {
        parts->buffers.push_back(nullptr);
    }
    add_values(type, *parts);
    return assemble(std::move(parts), rows);
}

}  // namespace

Owned<ArrowArray> export_batch(std::span<const Column> columns, const Batch& batch) {
    auto parts = std::make_unique<ArrayParts>();
    parts->buffers.push_back(nullptr);
    for (std::size_t i = 0; i < columns.size(); ++i) {
        parts->children.push_back(in_context("column " + columns[i].name, [&] {
            return export_column(columns[i].type, batch.columns[i]);
        }));
    }
    return assemble(std::move(parts), batch.rows);
}

}  // namespace rowhaul::bridge
