#include "pipeline/cursors/probe.hpp"

#include "api/source_parts.hpp"
#include "base/format.hpp"
#include "data/digest.hpp"
#include "pipeline/cursors/value.hpp"

namespace rowhaul {
namespace {

class Prober {
public:
    Prober(Source& source, const TablePlan& table, const Cursor& cursor, BatchLimits limits)
        : source_(source),

          table_(table),
          column_(table.source.table.columns[*table.cursor]),

          earlier_(cursor.earlier() ? cursor.earlier()->probe : CursorProbe()),
          limits_(limits),
          evidence_(cursor.known_evidence()) {}

    CursorEvidence go() && {
        bool has_times = is_calendar(column_.type);
        if (!has_times) {
            const auto top = source_.part<CursorSource>()->highest(rows_with({}), column_);
            evidence_.probe.top = top.and_then(number_at_most);
            has_times = column_.type.kind == Kind::dynamic && top && !evidence_.probe.top;
        }
        has_times ? hash_periods() : sample_rows();
        return std::move(evidence_);
    }

private:
    Scan rows_with(std::vector<Column> columns) const {
        Scan rows = table_.source;
        rows.table.columns = std::move(columns);
        return rows;
    }

    void hash_periods() {
        CursorProbe& probe = evidence_.probe;
        if (probe.marks || (!probe.earliest && !earlier_.earliest)) return;
        const std::int64_t from = std::min(probe.earliest.value_or(highest_value),
                                           earlier_.earliest.value_or(highest_value));
        Scan rows = rows_with({column_});
        rows.cursor = CursorFilter{.column = column_, .is_time = true, .from = from};
        const auto reader = source_.read(rows, limits_);
        while (const auto batch = reader->next()) {
            const auto hashes = row_hashes(*batch);
            for (std::size_t row = 0; row < batch->rows; ++row) {
                const auto stamp = cursor_value(column_, (*batch)[0], row);
                if (!stamp || !stamp->is_time || stamp->value < from) continue;
                const std::int64_t period = stamp->value - stamp->value % stamp_period;
                // Odd, so that no count of equal stamps adds up to nothing.
                if (period <= probe.now)
                    probe.periods[period] += static_cast<std::uint32_t>(hashes[row]) | 1U;
            }
        }
    }

    /// The rows are samples only if a number stands for one row, or a few.
    bool are_few(Scan rows) const {
        if (table_.source_table.is_unique_on({column_.name})) return true;
        rows.limit = 2000;
        return source_.count(rows) < rows.limit;
    }

    /// The cursor's comes first. Their types do not depend on the target.
    std::vector<Column> sampled_columns() const {
        std::vector<Column> columns{column_};
        for (const Column& read : table_.source.table.columns) {
            Column column = *table_.source_table.find(read.name);
            column.type = source_.types().portable_type(column.type);
            if (column.name != column_.name) columns.push_back(std::move(column));
        }
        return columns;
    }

    void sample_rows() {
        CursorProbe& probe = evidence_.probe;
        if (!probe.top) return;
        auto numbers = sample_numbers(*probe.top);
        for (const auto& [number, hash] : earlier_.samples) numbers.push_back(number);
        Scan rows = rows_with(sampled_columns());
        rows.cursor = CursorFilter{.column = column_, .numbers = numbers};
        if (!are_few(rows)) return;
        probe.sampled_columns = collect(rows.table.columns, &Column::name);
        const auto reader = source_.read(rows, limits_);
        while (const auto batch = reader->next()) take_samples(*batch);
        thin_samples(probe.samples);
    }

    void take_samples(const Batch& batch) {
        CursorProbe& probe = evidence_.probe;
        Batch as_before{.rows = batch.rows};
        for (const std::string& name : earlier_.sampled_columns) {
            const auto place = std::ranges::find(probe.sampled_columns, name);
            if (place != probe.sampled_columns.end())
                as_before.columns.push_back(batch.columns[place - probe.sampled_columns.begin()]);
        }
        // With a column gone, a row is known only by its number.
        const bool compares = as_before.columns.size() == earlier_.sampled_columns.size();
        const auto hashes = row_hashes(batch);
        const auto hashes_as_before = row_hashes(as_before);
        for (std::size_t row = 0; row < batch.rows; ++row) {
            const auto found = cursor_value(column_, batch[0], row);
            if (!found) continue;
            probe.samples.emplace(found->value, static_cast<std::uint32_t>(hashes[row]));
            const auto before = earlier_.samples.find(found->value);
            if (before != earlier_.samples.end() && found->value > evidence_.intact &&
                (!compares || before->second == static_cast<std::uint32_t>(hashes_as_before[row])))
                evidence_.intact = found->value;
        }
    }

    Source& source_;

    const TablePlan& table_;
    const Column& column_;

    const CursorProbe earlier_;
    const BatchLimits limits_;
    CursorEvidence evidence_;
};

}  // namespace

CursorEvidence probe_source(Source& source, const TablePlan& table, const Cursor& cursor,
                            BatchLimits limits) {
    return Prober(source, table, cursor, limits).go();
}

}  // namespace rowhaul
