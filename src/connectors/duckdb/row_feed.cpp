#include "connectors/duckdb/row_feed.hpp"

#include <map>
#include <mutex>
#include <random>

#include "base/fail.hpp"
#include "connectors/duckdb/vectors.hpp"

namespace rowhaul::duckdb {
namespace {

constexpr auto function_name = "_rowhaul_rows";

/// By numbers that a user's own SQL cannot guess.
struct Feeds {
    std::mutex mutex;
    std::map<std::int64_t, RowFeed*> live;
    std::mt19937_64 numbers{std::random_device()()};
};

Feeds& feeds() {
    static Feeds all;
    return all;
}

struct Place {
    std::size_t batch = 0;
    std::size_t row = 0;
};

void bind_feed(CCall* call) {
    const Owned<CValue, &Api::destroy_value> number(api().bind_get_parameter(call, 0));
    const std::scoped_lock lock(feeds().mutex);
    const auto found = feeds().live.find(api().get_int64(number.get()));
    if (found == feeds().live.end()) return api().bind_set_error(call, "there are no such rows");
    for (std::size_t column = 0; const Type& type : found->second->types) {
        const Carrier carrier = carrier_of(type);
        const OwnedType made(carrier.id == TypeId::decimal
                                 ? api().create_decimal_type(carrier.digits, type.scale)
                                 : api().create_logical_type(carrier.id));
        api().bind_add_result_column(call, formatted("c{}", column++).c_str(), made.get());
    }
    api().bind_set_bind_data(call, found->second, nullptr);
}

void start_feed(CCall* call) {
    api().init_set_init_data(call, new Place,
                             [](void* place) { delete static_cast<Place*>(place); });
}

void give_chunk(CCall* call, CChunk* chunk) {
    const auto& feed = *static_cast<const RowFeed*>(api().function_get_bind_data(call));
    auto& place = *static_cast<Place*>(api().function_get_init_data(call));
    while (place.batch < feed.batches.size() && place.row == feed.batches[place.batch].rows)
        place = {place.batch + 1, 0};
    if (place.batch == feed.batches.size()) return;
    const Batch& batch = feed.batches[place.batch];
    const std::size_t count = std::min(batch.rows - place.row, chunk_rows);
    for (std::size_t column = 0; column < feed.types.size(); ++column)
        Vector(chunk, column).fill(feed.types[column], batch[column], place.row, count);
    api().data_chunk_set_size(chunk, count);
    place.row += count;
}

}  // namespace

RowFeed::RowFeed(std::vector<Type> column_types, std::vector<Batch> rows)
    : types(std::move(column_types)), batches(std::move(rows)) {
    const std::scoped_lock lock(feeds().mutex);
    number_ = static_cast<std::int64_t>(feeds().numbers() >> 1);
    feeds().live[number_] = this;
}

RowFeed::~RowFeed() {
    const std::scoped_lock lock(feeds().mutex);
    feeds().live.erase(number_);
}

std::string RowFeed::sql() const {
    return formatted("{}({})", function_name, number_);
}

void register_row_feed(CConnection* connection) {
    const Owned<CFunction, &Api::destroy_table_function> function(api().create_table_function());
    api().table_function_set_name(function.get(), function_name);
    api().table_function_add_parameter(function.get(),
                                       OwnedType(api().create_logical_type(TypeId::bigint)).get());
    api().table_function_set_bind(function.get(), bind_feed);
    api().table_function_set_init(function.get(), start_feed);
    api().table_function_set_function(function.get(), give_chunk);
    if (api().register_table_function(connection, function.get()) != State::success)
        fail("DuckDB did not take the function that gives it rows");
}

}  // namespace rowhaul::duckdb
