#include "connectors/mysql/binlog/decoder.hpp"
#include "connectors/mysql/binlog/gtid_set.hpp"
#include "connectors/mysql/dialect/types.hpp"
#include "support.hpp"

using namespace rowhaul;

namespace {

/// The table that test_fuzz.py makes.
LoggedTable make_table() {
    LoggedTable table{.table = {.name = {"", "t"}}};
    for (const char* native :
         {"int", "bigint unsigned", "float", "double", "decimal(12,3)", "decimal(65,30)", "year",
          "date", "time(3)", "datetime(6)", "timestamp(1)", "bit(10)", "binary(4)", "varchar(300)",
          "blob", "enum('a','b')", "set('a','b')", "json"}) {
        table.after.push_back(
            {"c" + std::to_string(table.after.size()), *mysql::parse_type(native, {})});
    }
    table.table.columns = table.after;
    table.before = {table.after[0]};
    return table;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const LoggedTable table = make_table();
    const auto values = [](const Column& column) { return Values(column.type); };
    fuzz::CountingSink sink({collect(table.before, values), collect(table.after, values)});
    mysql::BinlogDecoder decoder({table}, {"fuzz"});
    mysql::EventReader events;
    mysql::GtidSet gtids("", false);
    return fuzz::for_each_message(data, size, [&](std::string_view bytes) {
        for (std::optional event = events.parse(bytes); event; event = events.unpacked()) {
            event->begins_group() ? gtids.add(*event) : decoder.decode(*event, sink);
        }
    });
}
