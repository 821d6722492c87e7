#include "commands/verify/comparer.hpp"

#include <atomic>

#include "api/source_parts.hpp"
#include "base/fail.hpp"

namespace rowhaul {
namespace {

std::size_t bucket_count(const Table& source) {
    return std::clamp(std::bit_ceil(source.estimated_rows.value_or(1 << 20) / 16), 256UL, 65'536UL);
}

const ComparedSide& side_of(const Comparison& comparison, Side side) {
    return side == Side::source ? comparison.source : comparison.target;
}

UInt128 id_of(const Comparison& comparison, const RowHasher& hasher, UInt128 hash) {
    return comparison.identity.empty() ? hash : hasher.hash_of_columns(comparison.identity);
}

}  // namespace

Comparer::Comparer(Run& run, const JobSpec& asked)
    : run_(run), asked_(asked), scratch_(std::make_shared<ScratchFile>()) {
    run.sessions.include(scratch_);
    SnapshotRequest request{.lock = run.job.lock_source};
    bool large = false;
    for (const TableRun& table : run.tables) {
        if (table.plan.exists) request.tables.push_back(table.plan.target.name);
        large |= table.plan.exists && run.budget.is_large(table.plan.target);
    }
    if (request.tables.empty()) return;
    targets_ = {run.sessions.open_read_back()};
    if (large)
        extend(targets_, run.sessions.open_up_to(run.budget.jobs - 1,
                                                 [&] { return run.sessions.open_read_back(); }));
    targets_.resize(in_context("target", [&] {
        return run.sessions.ends().target->read_back()->snapshot(targets_, request).readers;
    }));
}

Comparison Comparer::comparison_of(const TablePlan& table) const {
    Comparison comparison = compare(run_.input(), table);
    if (table.source.filter.empty() || !table.exists) return comparison;
    const auto* target = targets_[0]->part<QuerySource>();
    if (target == nullptr) fail(ErrorKind::usage, "--where needs a target that runs SQL");
    comparison.target.rows.filter =
        target->translate({table.source.filter, run_.input().source.can,
                           collect(table.source.table.columns, &Column::name),
                           collect(table.written, &Column::name)});
    return comparison;
}

DuplicateRule Comparer::rule_of(const TableRun& table) const {
    const auto own = run_.input().tables[table.number].own_job;
    const JobSpec& job = own ? asked_.table_jobs[*own] : asked_;
    return job.on_duplicate.value_or(job.mode == Mode::upsert ? DuplicateRule::overwrite
                                                              : DuplicateRule::error);
}

std::vector<Comparer::Chunk> Comparer::chunks_of(const TableRun& table) {
    std::vector<Chunk> chunks;
    const auto add = [&](Side side, const Sources& connections, const Table& whole,
                         const std::string& column) {
        const Scan& rows = side_of(comparisons_.at(table.number), side).rows;
        // Any ranges will do, and those of pages are the cheapest to read.
        Table in_any_order = whole;
        if (whole.pages > 0 && rule_of(table) == DuplicateRule::error)
            in_any_order.primary_key.reset();
        const Split split = connections.size() > 1 ? split_rows(*connections[0], in_any_order, rows,
                                                                column, run_.budget)
                                                   : Split();
        for (std::size_t i = 0; i < split.chunks(); ++i)
            chunks.push_back({side, i, rows.chunk(split, i)});
    };
    table.doing("reading the source", [&] {
        add(Side::source, run_.readers(), table.plan.source_table, table.plan.job.split_by);
    });
    if (table.plan.exists)
        table.doing("reading the target",
                    [&] { add(Side::target, targets_, table.plan.target, ""); });
    return chunks;
}

void Comparer::visit(const TableRun& table, std::span<const Chunk> chunks, const Visit& visit) {
    const Sources& sources = run_.readers();
    std::array<std::atomic<std::size_t>, 2> next{};
    run_.sessions.in_parallel(sources.size() + targets_.size(), [&](std::size_t thread) {
        const Side side = thread < sources.size() ? Side::source : Side::target;
        Source& connection =
            side == Side::source ? *sources[thread] : *targets_[thread - sources.size()];
        auto& place = next.at(std::to_underlying(side));
        for (std::size_t i = place++; i < chunks.size(); i = place++) {
            if (chunks[i].side != side) continue;
            table.doing(side == Side::source ? "reading the source" : "reading the target",
                        [&] { visit(chunks[i], connection); });
        }
    });
}

bool Comparer::checksums_agree(const TableRun& table, std::span<const Chunk> chunks,
                               TableComparison& result) {
    if (!comparisons_.at(table.number).has_same_types || !table.plan.exists) return false;
    Int128 balance = 0;
    std::atomic<bool> has_all = true;
    visit(table, chunks, [&](const Chunk& chunk, Source& connection) {
        auto* source = connection.part<ChecksumSource>();
        const auto sum = source != nullptr && has_all ? source->checksum(chunk.rows) : std::nullopt;
        if (!sum) return void(has_all = false);
        const bool of_source = chunk.side == Side::source;
        if (of_source) run_.observer.advanced(table.number, sum->rows);
        const std::scoped_lock lock(mutex_);
        (of_source ? result.source_rows : result.target_rows) += sum->rows;
        balance += (of_source ? 1 : -1) * sum->sum;
    });
    return has_all && balance == 0 && result.source_rows == result.target_rows;
}

std::vector<bool> Comparer::differing_buckets(const TableRun& table, std::span<const Chunk> chunks,
                                              TableComparison& result) {
    const Comparison& comparison = comparisons_.at(table.number);
    const bool counted = result.source_rows > 0;
    result.source_rows = result.target_rows = 0;
    // What the source has more than the target.
    std::vector<RowSum> balance(bucket_count(table.plan.source_table));
    visit(table, chunks, [&](const Chunk& chunk, Source& connection) {
        const bool of_source = chunk.side == Side::source;
        std::vector<RowSum> sums(balance.size());
        RowHasher hasher(side_of(comparison, chunk.side));
        const auto reader = connection.read(chunk.rows, run_.budget.batch);
        while (const auto batch = reader->next()) {
            for (std::size_t row = 0; row < batch->rows; ++row) {
                const UInt128 hash = hasher.hash(*batch, row);
                sums[id_of(comparison, hasher, hash) & (sums.size() - 1)].add(hash);
            }
            if (of_source && !counted) run_.observer.advanced(table.number, batch->rows);
        }
        const std::uint64_t sign = of_source ? 1 : -1;
        const std::scoped_lock lock(mutex_);
        for (std::size_t i = 0; i < sums.size(); ++i) {
            balance[i] = {balance[i].rows + sign * sums[i].rows,
                          balance[i].hash + sign * sums[i].hash};
            (of_source ? result.source_rows : result.target_rows) += sums[i].rows;
        }
    });
    return collect(balance, [](const RowSum& sum) { return sum != RowSum(); });
}

void Comparer::collect_differences(const TableRun& table, std::span<const Chunk> chunks,
                                   const std::vector<bool>& buckets) {
    const Comparison& comparison = comparisons_.at(table.number);
    DiffStore& odd =
        odd_.try_emplace(table.number, *scratch_, table.number, comparison).first->second;
    visit(table, chunks, [&](const Chunk& chunk, Source& connection) {
        RowHasher hasher(side_of(comparison, chunk.side));
        DiffStore::Collector collector(comparison, chunk.side);
        std::uint64_t position = position_of(chunk.number, 0);
        const auto reader = connection.read(chunk.rows, run_.budget.batch);
        while (const auto batch = reader->next()) {
            for (std::size_t row = 0; row < batch->rows; ++row, ++position) {
                const UInt128 hash = hasher.hash(*batch, row);
                const UInt128 id = id_of(comparison, hasher, hash);
                if (buckets[id & (buckets.size() - 1)])
                    collector.add(*batch, row, hasher, id, hash, position);
            }
            odd.add(collector.take());
        }
    });
}

TableComparison Comparer::compare_table(const TableRun& table, std::size_t max_listed) {
    const TablePlan& plan = table.plan;
    TableComparison result{
        .table = plan.target.name.name, .schema = plan.target.name.schema, .exists = plan.exists};
    comparisons_[table.number] = comparison_of(plan);
    run_.observer.entered(table.number, Stage::loading);
    const auto chunks = chunks_of(table);
    const auto buckets = checksums_agree(table, chunks, result)
                             ? std::vector<bool>()
                             : differing_buckets(table, chunks, result);
    if (!plan.exists) {
        result.missing = result.source_rows;
    } else if (std::ranges::contains(buckets, true)) {
        run_.observer.entered(table.number, Stage::matching);
        collect_differences(table, chunks, buckets);
        table.doing("pairing its rows in a temporary file",
                    [&] { odd_.at(table.number).classify(rule_of(table), max_listed, result); });
    }
    result.remaining = result.found();
    run_.observer.entered(table.number, Stage::done);
    return result;
}

}  // namespace rowhaul
