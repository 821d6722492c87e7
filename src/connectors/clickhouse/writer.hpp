#pragma once

#include "connectors/clickhouse/format/native_writer.hpp"
#include "connectors/clickhouse/link.hpp"

namespace rowhaul::clickhouse {

/// Gathers batches for one INSERT.
class Inserter {
public:
    /// `table` is SQL.
    Inserter(Link& link, const std::string& table, std::span<const Column> columns);

    void add(const Batch& batch);
    /// It holds about so many bytes, or as much as the server makes one part of.
    bool is_full(std::size_t bytes) const;
    /// Sends what it holds, if anything. Nothing is sent twice.
    void flush();

private:
    Link& link_;
    const std::string statement_;
    const NativeWriter writer_;
    Body body_;
};

/// By one INSERT.
void insert_rows(Link& link, const std::string& table, std::span<const Column> columns,
                 std::span<const Batch> batches);

/// A subquery that gives the rows of these blocks, which the writer has made of these columns. It
/// needs no table, so each replica can run it.
std::string inline_rows(std::span<const Column> columns, std::string_view blocks);
std::string inline_rows(std::span<const Column> columns, const Batch& rows);

}  // namespace rowhaul::clickhouse
