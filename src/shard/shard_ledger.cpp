#include "shard/shard_ledger.hpp"

#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "engine/helper_tables.hpp"
#include "engine/resume.hpp"
#include "plan/helper_names.hpp"

namespace rowhaul {
namespace {

std::string subject_of(const TableRun& table) {
    return table_id(table.plan.target.name);
}

[[noreturn]] void fail_gone() {
    fail(
        "the plan's work tables are not in the target: it is finished already, or another load of "
        "its tables or `rowhaul leftovers` has removed them");
}

}  // namespace

ShardLedger::ShardLedger(const ShardPlan& plan, const Survey& survey)
    : plan_(plan),
      survey_(survey),
      target_(*survey.target()),
      ledger_(target_.dialect(), ledger_of(survey.facts())) {}

void ShardLedger::require() const {
    if (!survey_.exists(ledger_.name())) fail_gone();
}

void ShardLedger::lay_out(Run& run) const {
    require();
    const auto notes = ledger_.notes(target_);
    for (TableRun& table : run.tables) {
        const auto note = notes.find(subject_of(table));
        if (note == notes.end() || !survey_.exists(table.plan.first_stop())) fail_gone();
        const auto layout = layout_in_note(target_.dialect(), table, note->second);
        if (!layout ||
            layout->split.chunks() != plan_.find(table.plan.source_table.name)->shard_of.size()) {
            fail(
                "table {}: its definition, or the plan file, has changed since `shard plan`; make "
                "a new plan",
                shown(table.plan.target.name));
        }
        table.split = layout->split;
        table.locator = layout->locator;
        table.has_ledger = false;
    }
}

void ShardLedger::claim(Connection& target, const TableRun& table, std::size_t chunk) const {
    target.execute(ledger_.adding(subject_of(table), {.chunk = chunk, .ends_chunk = true}));
}

void ShardLedger::complete(Connection& target, const Segment& read) const {
    const nlohmann::json note{{"zero_dates", read.zero_dates},
                              {"empty_values", read.empty_values},
                              {"nulled_columns", read.zero_date_columns}};
    ledger_.complete(target, subject_of(*read.table),
                     {.chunk = read.chunk,
                      .digest = read.digest,
                      .stored = read.digest.rows,
                      .note = note.dump()});
}

std::vector<Segment> ShardLedger::loaded(Run& run) const {
    auto parts = ledger_.parts(target_);
    std::vector<Segment> chunks;
    for (TableRun& table : run.tables) {
        for (const Part& part : parts[subject_of(table)]) {
            const auto note = nlohmann::json::parse(part.note);
            chunks.push_back({.table = &table,
                              .chunk = part.chunk,
                              .digest = part.digest,
                              .zero_dates = note.at("zero_dates"),
                              .empty_values = note.at("empty_values"),
                              .zero_date_columns = note.at("nulled_columns")});
        }
    }
    return chunks;
}

std::set<std::size_t> ShardLedger::missing_shards() const {
    auto parts = ledger_.parts(target_);
    std::set<std::size_t> missing;
    for (const TableFacts& table : survey_.facts().tables) {
        const auto& shard_of = plan_.find(table.source.name)->shard_of;
        const auto is_in = collect(parts[table_id(table.target_name)], &Part::chunk);
        for (std::size_t chunk = 0; chunk < shard_of.size(); ++chunk) {
            if (!std::ranges::binary_search(is_in, chunk)) missing.insert(shard_of[chunk]);
        }
    }
    return missing;
}

}  // namespace rowhaul
