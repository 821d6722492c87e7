#pragma once

#include "connectors/clickhouse/format/native_writer.hpp"
#include "connectors/clickhouse/link.hpp"

namespace rowhaul::clickhouse {

/// Sends batches by one INSERT. Between `add` and `flush` it needs the link for itself.
class Inserter {
public:
    /// `table` is SQL.
    Inserter(Link& link, const std::string& table, std::span<const Column> columns);

    void add(const Batch& batch);
    /// It has sent as much as the server makes one part of.
    bool is_full() const;
    /// Ends the INSERT, if there is one. The next batch begins another.
    void flush();

private:
    Link& link_;
    const std::string statement_;
    const NativeWriter writer_;
    std::unique_ptr<Link::Insertion> insertion_;
    Bytes block_;
    std::uint64_t rows_ = 0;
    std::uint64_t bytes_ = 0;
};

/// By one INSERT.
void insert_rows(Link& link, const std::string& table, std::span<const Column> columns,
                 std::span<const Batch> batches);

/// A subquery that gives the rows of these blocks, which the writer has made of these columns. It
/// needs no table, so each replica can run it.
std::string inline_rows(std::span<const Column> columns, std::string_view blocks);
std::string inline_rows(std::span<const Column> columns, const Batch& rows);

}  // namespace rowhaul::clickhouse
