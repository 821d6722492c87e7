#pragma once

#include "connectors/postgres/codec.hpp"
#include "connectors/postgres/pipeline.hpp"

namespace rowhaul::postgres {

/// Rows as the parameters of one statement: a binary array for each column, which it unnests.
class ColumnArrays {
public:
    ColumnArrays(Link& link, const Dialect& dialect, const TableName& table,
                 std::span<const Column> columns);

    /// "SELECT ...", which gives the rows in columns of their own names.
    const std::string& query() const { return query_; }
    const std::vector<Oid>& parameter_types() const { return parameter_types_; }

    void clear();
    void add(const Batch& batch, std::size_t first, std::size_t count);
    std::size_t rows() const { return rows_; }
    std::size_t bytes() const;
    /// Queues the prepared statement with the rows, and clears them.
    void send(Pipeline& pipeline, const std::string& statement);

private:
    std::vector<Type> types_;
    std::vector<Encoder> encoders_;
    std::vector<Bytes> arrays_;
    std::vector<Oid> elements_;
    std::vector<Oid> parameter_types_;
    std::string query_;
    std::size_t rows_ = 0;
};

}  // namespace rowhaul::postgres
