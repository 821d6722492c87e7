#include "connectors/postgres/column_arrays.hpp"

#include "connectors/postgres/types.hpp"

namespace rowhaul::postgres {
namespace {

Oid array_of(Oid element) {
    static const std::map<Oid, Oid> arrays{
        {boolean, 1000}, {bytea, 1001},     {one_byte_char, 1002}, {name, 1003},
        {int2, 1005},    {int4, 1007},      {text, 1009},          {bpchar, 1014},
        {varchar, 1015}, {int8, 1016},      {float4, 1021},        {float8, 1022},
        {oid, 1028},     {json, 199},       {money, 791},          {date, 1182},
        {time, 1183},    {timestamp, 1115}, {timestamptz, 1185},   {interval, 1187},
        {numeric, 1231}, {bit, 1561},       {varbit, 1563},        {uuid, 2951},
        {jsonb, 3807}};
    return arrays.at(element);
}

bool has_no_codec(const Column& column) {
    return column.type.kind == Kind::other || column.type.kind == Kind::array;
}

/// Without lengths: a cast with one would cut values where an assignment refuses them.
std::map<std::string, std::string> bare_types(Link& link, const std::string& table) {
    std::map<std::string, std::string> types;
    for (const Row& row : link.query("SELECT attname, format_type(atttypid, -1) FROM pg_attribute "
                                     "WHERE attrelid = $1::regclass",
                                     {table}))
        types[row.text(0)] = row.text(1);
    return types;
}

}  // namespace

ColumnArrays::ColumnArrays(Link& link, const Dialect& dialect, const TableName& table,
                           std::span<const Column> columns)
    : types_(types_of(columns)), encoders_(collect(types_, encoder_for)), arrays_(types_.size()) {
    const auto is_cast = [](const Column& column) {
        return has_no_codec(column) || (column.type.wire == text && column.type.native != "text");
    };
    const auto bare = std::ranges::any_of(columns, is_cast)
                          ? bare_types(link, dialect.qualified(table))
                          : std::map<std::string, std::string>();
    Strings items;
    for (const Column& column : columns) {
        elements_.push_back(is_cast(column) ? text : column.type.wire);
        items.push_back(formatted("unnest(${}){}{} AS {}", items.size() + 1,
                                  is_money_array(column.type) ? "::numeric[]" : "",
                                  is_cast(column) ? "::" + bare.at(column.name) : "",
                                  dialect.quote(column.name)));
    }
    query_ = "SELECT " + join(items, ", ");
    parameter_types_ = collect(elements_, array_of);
    clear();
}

void ColumnArrays::clear() {
    rows_ = 0;
    for (std::size_t column = 0; column < arrays_.size(); ++column) {
        // Of many tables, none must keep the room that its largest rows took.
        if (arrays_[column].capacity() > 4096) arrays_[column] = {};
        arrays_[column].clear();
        // Dimensions, flags, element type, count and lower bound.
        for (const Oid word : {1U, 0U, elements_[column], 0U, 1U})
            arrays_[column].put_big_endian(word);
    }
}

void ColumnArrays::add(const Batch& batch, std::size_t first, std::size_t count) {
    for (std::size_t column = 0; column < arrays_.size(); ++column) {
        const Values& values = batch[column];
        Bytes& out = arrays_[column];
        for (std::size_t row = first; row < first + count; ++row)
            values.is_null(row) ? out.put(std::int32_t{-1})
                                : encoders_[column](types_[column], values, row, out);
    }
    rows_ += count;
}

std::size_t ColumnArrays::bytes() const {
    std::size_t total = 0;
    for (const Bytes& array : arrays_) total += array.size();
    return total;
}

void ColumnArrays::send(Pipeline& pipeline, const std::string& statement) {
    constexpr std::size_t count_offset = 12;
    for (Bytes& array : arrays_)
        store(array.data() + count_offset, std::byteswap(static_cast<std::int32_t>(rows_)));
    pipeline.send_binary(statement, arrays_);
    clear();
}

}  // namespace rowhaul::postgres
