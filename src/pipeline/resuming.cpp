#include "pipeline/resuming.hpp"

#include <nlohmann/json.hpp>

#include "plan/job_rules.hpp"

namespace rowhaul {
namespace {

bool is_whole_chunk(std::span<const Checkpoint> saved) {
    std::uint64_t next = 0;
    for (const Checkpoint& checkpoint : saved) {
        if (checkpoint.first != next || checkpoint.stored != checkpoint.digest.rows) return false;
        next += checkpoint.digest.rows;
    }
    return saved.back().ends_chunk;
}

Digest total_of(std::span<const Checkpoint> saved) {
    Digest total;
    for (const Checkpoint& checkpoint : saved)
        total = {total.rows + checkpoint.digest.rows, total.hash + checkpoint.digest.hash};
    return total;
}

void compare_chunk(const Run& run, ChunkCheck& check, Source& source) {
    TableRun& table = *check.task.table;
    std::vector<Checkpoint> saved = std::exchange(check.stale, {});
    constexpr auto all = std::numeric_limits<std::uint64_t>::max();
    if (table.locator == Locator::range || table.locator == Locator::whole) {
        // The rows can only be removed together, and their order does not matter.
        if (is_whole_chunk(saved))
            check.reused = {SegmentReader(run, table, check.task.chunk, source).pass_over(all)};
        if (!check.reused.empty() && check.reused[0].digest == total_of(saved)) return;
        check.reused.clear();
        check.stale = std::move(saved);
        return;
    }
    SegmentReader reader(run, table, check.task.chunk, source);
    std::uint64_t same_rows = 0;
    for (const Checkpoint& checkpoint : saved) {
        if (reader.position() < checkpoint.first)
            reader.pass_over(checkpoint.first - reader.position());
        Segment read = reader.pass_over(checkpoint.digest.rows);
        const bool same = read.first == checkpoint.first && read.digest == checkpoint.digest &&
                          checkpoint.stored == checkpoint.digest.rows;
        same ? check.task.kept.push_back({checkpoint.first, checkpoint.digest})
             : check.stale.push_back(checkpoint);
        if (same) check.reused.push_back(std::move(read));
        same_rows += same ? checkpoint.digest.rows : 0;
    }
    // A reader must be read to its end.
    reader.pass_over(all);
    if (same_rows != reader.position()) check.reused.clear();
}

}  // namespace

std::string plan_hash(const TableDdl& ddl, const TableRun& table) {
    const TablePlan& plan = table.plan;
    const auto describe = [](const Column& column) {
        return formatted("{} {} {} {} {}", column.name, column.type.native, column.type.collation,
                         std::to_underlying(column.type.kind), column.nullable);
    };
    Table defined = plan.target;
    // The next id moves with the source, and is set again at the end.
    for (Column& column : defined.columns) {
        if (column.identity) column.identity->next.reset();
    }
    const auto& cursor = table.source.cursor;
    // The numbers that the stored hashes were made with.
    const int staging = plan.route == Route::kept_staging ? 2 : plan.is_staged() ? 1 : 0;
    Strings saved{join(table.source.table.columns, ",", describe),
                  join(plan.written, ",", describe),
                  table.source.filter + (cursor ? formatted(" from {}", cursor->from.value()) : ""),
                  formatted("{} {}", plan.source.whole_rows, staging)};
    // An earlier run's rows have that run's stamps.
    if (has_stamps(plan.job)) saved.push_back(plan.job.run.id);
    if (!plan.exists) extend(saved, ddl(plan, defined));
    return formatted("{:016x}", hash_of(join(saved, "\n")));
}

std::string table_note(const TableDdl& ddl, const TableRun& table) {
    const auto in_hex = [](const Strings& literals) { return collect(literals, to_hex); };
    return nlohmann::json{{"plan", plan_hash(ddl, table)},
                          {"columns", table.split.columns},
                          {"bounds", collect(table.split.bounds, in_hex)},
                          {"null_chunk", table.split.null_chunk},
                          {"locator", table.locator}}
        .dump();
}

std::optional<Chunking> chunking_in_note(const TableDdl& ddl, const TableRun& table,
                                         const std::string& text) {
    const auto note = nlohmann::json::parse(text);
    if (note.at("plan") != plan_hash(ddl, table)) return std::nullopt;
    const auto literals = [](const Strings& bound) {
        return collect(bound, [](const std::string& hex) { return from_hex(hex).value(); });
    };
    return Chunking{
        {note.at("columns"), collect(note.at("bounds").get<std::vector<Strings>>(), literals),
         note.at("null_chunk")},
        note.at("locator")};
}

void confirm_samples(Run& run, const TableDdl& ddl) {
    if (std::ranges::none_of(run.tables, &TableRun::is_sampled)) return;
    for (const TableRun& table : run.tables) {
        for (auto& [column, profile] : run.inspector->input().tables[table.number].profiles) {
            if (table.profiles.contains(column)) profile.merge(table.profiles.at(column));
        }
    }
    const Plan settled = make_plan(run.job, run.input());
    for (const TableRun& table : run.tables) {
        if (plan_hash(ddl, table) != plan_hash(ddl, {settled.tables[table.number], table.number}))
            table.doing("", fail_unlike_sample);
    }
}

std::vector<ChunkCheck> check_chunks(Run& run, std::span<TableRun* const> tables,
                                     const SavedSegments& saved) {
    std::vector<ChunkCheck> checks;
    for (TableRun* table : tables) {
        const std::size_t first = checks.size();
        for (std::size_t chunk = 0; chunk < table->split.chunks(); ++chunk)
            checks.push_back({{table, chunk}});
        if (!saved.contains(table)) continue;
        for (const Checkpoint& checkpoint : saved.at(table))
            checks.at(first + checkpoint.chunk).stale.push_back(checkpoint);
    }
    run.sessions.for_each(checks.size(), run.readers(), [&](std::size_t number, Source& source) {
        ChunkCheck& check = checks[number];
        if (check.stale.empty()) return;
        run.observer.entered(check.task.table->number, Stage::loading);
        check.task.table->doing("reading the source", [&] { compare_chunk(run, check, source); });
        for (const Segment& segment : check.reused) count_segment(run, segment, true);
    });
    return checks;
}

std::vector<ChunkTask> unfinished(std::span<const ChunkCheck> checks) {
    std::vector<ChunkTask> tasks;
    for (const ChunkCheck& check : checks) {
        if (check.reused.empty()) tasks.push_back(check.task);
    }
    return tasks;
}

}  // namespace rowhaul
