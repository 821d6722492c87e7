#pragma once

#include "connectors/duckdb/library.hpp"
#include "data/batch.hpp"

namespace rowhaul::duckdb {

/// Batches that SQL can read as a table, with the columns c0, c1 and so on, while this lives.
class RowFeed {
public:
    RowFeed(std::vector<Type> column_types, std::vector<Batch> rows);
    RowFeed(const RowFeed&) = delete;
    ~RowFeed();

    /// What stands for it in a FROM clause.
    std::string sql() const;

    const std::vector<Type> types;
    const std::vector<Batch> batches;

private:
    std::int64_t number_;
};

/// Once for each instance.
void register_row_feed(CConnection* connection);

}  // namespace rowhaul::duckdb
