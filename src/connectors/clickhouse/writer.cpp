#include "connectors/clickhouse/writer.hpp"

#include "base/format.hpp"
#include "base/units.hpp"
#include "connectors/clickhouse/syntax.hpp"
#include "io/http/crypto.hpp"

namespace rowhaul::clickhouse {

Inserter::Inserter(Link& link, const std::string& table, std::span<const Column> columns)
    : link_(link),
      statement_(formatted("INSERT INTO {} ({}) FORMAT Native\n", table, name_list(columns))),
      writer_(columns) {}

void Inserter::add(const Batch& batch) {
    if (batch.rows == 0) return;
    if (!insertion_) insertion_ = link_.insert(statement_);
    block_.clear();
    writer_.write(batch, block_);
    insertion_->write(block_.view());
    rows_ += batch.rows;
    bytes_ += block_.size();
}

bool Inserter::is_full() const {
    return rows_ >= 500'000 || bytes_ >= 128 * mebibyte;
}

void Inserter::flush() {
    rows_ = bytes_ = 0;
    if (insertion_) std::exchange(insertion_, nullptr)->finish();
}

void insert_rows(Link& link, const std::string& table, std::span<const Column> columns,
                 std::span<const Batch> batches) {
    Inserter inserter(link, table, columns);
    for (const Batch& batch : batches) inserter.add(batch);
    inserter.flush();
}

std::string inline_rows(std::span<const Column> columns, std::string_view blocks) {
    const auto value = [](const Column& column) {
        return formatted("CAST(_rowhaul_given.{0} AS {1}) AS {0}", quote_name(column.name),
                         spelling_of(column));
    };
    return formatted("(SELECT {} FROM format(Native, {}, base64Decode('{}')) AS _rowhaul_given)",
                     join(columns, ", ", value), quote_text(NativeWriter(columns).structure()),
                     http::to_base64(blocks));
}

std::string inline_rows(std::span<const Column> columns, const Batch& rows) {
    Bytes block;
    NativeWriter(columns).write(rows, block);
    return inline_rows(columns, block.view());
}

}  // namespace rowhaul::clickhouse
