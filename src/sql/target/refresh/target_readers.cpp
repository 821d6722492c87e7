#include "sql/target/refresh/target_readers.hpp"

#include "base/background.hpp"

namespace rowhaul {

bool TargetReaders::open() {
    if (readers_.empty()) {
        readers_ = run_.sessions.open_up_to(run_.budget.jobs,
                                            [&] { return run_.sessions.open_read_back(); });
    }
    return !readers_.empty();
}

/// DDL that waits for the load's transaction would keep these waiting for ever.
void TargetReaders::hold(const TableName& table) {
    auto holding = in_background(
        [readers = readers_, table, target = run_.sessions.ends().target->read_back()] {
            for (const auto& reader : readers) target->snapshot({reader}, {.tables = {table}});
        });
    if (holding.wait_for(std::chrono::seconds(3)) == std::future_status::ready)
        return holding.get();
    run_.sessions.stop({ErrorKind::transient, "another session is altering the table"});
    run_.start_over_plainly();
}

void TargetReaders::for_each_chunk(const TableRun& table, const Scan& rows,
                                   const ChunkVisit& visit) {
    table.doing("reading the target", [&] {
        hold(rows.table.name);
        visit_chunks(run_, readers_, table.plan.target, rows, visit);
        for (const auto& reader : readers_) reader->end_snapshot();
    });
}

void TargetReaders::for_each_batch(const TableRun& table, const Scan& rows,
                                   const std::function<void(const Batch&)>& take) {
    for_each_chunk(table, rows, [&](Source& reader, const Scan& chunk) {
        const auto batches = reader.read(chunk, run_.budget.batch);
        while (const auto batch = batches->next()) take(*batch);
    });
}

}  // namespace rowhaul
