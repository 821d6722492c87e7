#include "connectors/postgres/codec.hpp"
#include "postgres_columns.hpp"
#include "support.hpp"

using namespace rowhaul;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const auto types = collect(fuzz::postgres_columns, [](const auto& column) {
        return *postgres::builtin_type(column.first, column.second);
    });
    static const postgres::RowDecoder decoder(types);
    BatchBuilder builder(types, {});
    return fuzz::for_each_message(
        data, size, [&](std::string_view row) { decoder.decode(row, builder.columns()); });
}
