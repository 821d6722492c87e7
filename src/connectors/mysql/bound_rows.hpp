#pragma once

#include "connectors/mysql/link.hpp"
#include "data/batch.hpp"
#include "data/schema.hpp"

namespace rowhaul::mysql {

/// Rows as the parameters of a prepared statement. MariaDB takes arrays of them; MySQL takes a
/// statement with a marker for each value.
class BoundRows {
public:
    BoundRows(Link& link, std::span<const Column> columns);
    ~BoundRows();

    void clear();
    void add(const Batch& batch, std::size_t row);
    std::size_t rows() const { return rows_; }
    /// Once all are added.
    void bind(MYSQL_STMT* statement);

private:
    class ColumnBuffer;

    Link& link_;
    std::vector<ColumnBuffer> buffers_;
    std::vector<MYSQL_BIND> binds_;
    std::size_t rows_ = 0;
};

}  // namespace rowhaul::mysql
