#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "base/units.hpp"
#include "connectors/sqlite/scratch.hpp"
#include "data/json_text.hpp"
#include "pipeline/budget.hpp"
#include "sql/source/split.hpp"
#include "sql/target/resume/checkpoints.hpp"
#include "sql/target/state_table.hpp"
#include "support.hpp"

namespace rowhaul::test::engine_tests {
namespace {

PROPERTY(Split, PutsEachRowInOneChunk) {
    const auto database = sqlite::open_scratch();
    database->execute(any_of(
        Strings{"CREATE TABLE t (n, a INTEGER NOT NULL, b TEXT NOT NULL, c, PRIMARY KEY (a, b)) "
                "WITHOUT ROWID",
                "CREATE TABLE t (n, a, b TEXT COLLATE NOCASE PRIMARY KEY, c) WITHOUT ROWID",
                "CREATE TABLE t (n, a INTEGER PRIMARY KEY, b, c)", "CREATE TABLE t (n, a, b, c)"}));
    const bool is_sparse = coin();
    for (auto n = between(0, 30); n > 0; --n) {
        database->execute(formatted(
            "INSERT OR IGNORE INTO t VALUES ({}, {}, {}, {})", n,
            is_sparse ? any_integer() : between(-20, 20), quoted(string_of("aAb' ", 0, 3), '\''),
            any_of(Strings{"NULL", "1", "1.5", "'1'", "x'00'", "''", "-7"})));
    }
    const Strings all = first_cells(database->query("SELECT n FROM t ORDER BY n"));
    Table table = database->describe({"", "t"});
    // Statistics may be far off.
    table.estimated_rows = coin() ? all.size() : between(1, 100);
    const Split split = find_split(*database, table, {table},
                                   {.column = any_of(Strings{"", "a", "b", "c"}),
                                    .chunk_rows = static_cast<std::uint64_t>(between(1, 9))});
    Strings chunks;
    for (std::size_t chunk = 0; chunk < split.chunks(); ++chunk) {
        const Scan rows = Scan{table}.chunk(split, chunk);
        chunks.push_back("SELECT n " + from_and_where(database->dialect(), rows));
    }
    EXPECT_EQ(first_cells(database->query(join(chunks, " UNION ALL ") + " ORDER BY n")), all);
}

PROPERTY(Budget, KeepsItsSegmentsWithinTheMemoryAndItsChunksFew) {
    JobSpec job;
    job.jobs = between(1, 64);
    job.memory = between(4, 4096) * mebibyte;
    const Budget budget = Budget(job).shared_among(between(1, 1000));
    EXPECT_LE(4 * job.jobs * budget.segment_bytes, job.memory);
    EXPECT_LE(2 * budget.batch.bytes, budget.segment_bytes);
    Table table;
    table.estimated_rows = between(0, 1L << between(0, 40));
    table.estimated_bytes = between(0, 1L << between(0, 50));
    ASSERT_GT(budget.chunk_rows(table), 0U);
    EXPECT_LE(*table.estimated_rows / budget.chunk_rows(table), 40'000U);
}

PROPERTY(Checkpoints, ListsWhatWasAddedAndNotRemoved) {
    using Place = std::tuple<std::string, std::size_t, std::uint64_t>;
    const auto target = sqlite::open_scratch();
    const Checkpoints checkpoints(target->dialect(), {"", "ledger"});
    checkpoints.create(*target);
    std::map<Place, std::uint64_t> hashes;
    std::map<std::string, std::string> notes;
    for (auto steps = between(1, 12); steps > 0; --steps) {
        const std::string subject = any_of(Strings{"one", "two"});
        Checkpoint part{.chunk = static_cast<std::size_t>(between(0, 2)), .stored = 3};
        part.first = any_of(std::array{0UL, 9UL, 10UL, 1UL << 39});
        part.digest.hash = any_integer();
        const Place place{subject, part.chunk, part.first};
        if (const auto step = between(0, 9); step == 0) {
            checkpoints.forget(*target, subject);
            notes.erase(subject);
            std::erase_if(hashes, [&](const auto& each) { return get<0>(each.first) == subject; });
        } else if (step == 1) {
            checkpoints.set_note(*target, subject, notes[subject] = string_of("a'\"\\", 0, 5));
        } else if (hashes.erase(place) > 0) {
            checkpoints.remove(*target, subject, {&part, 1});
        } else {
            target->execute(checkpoints.adding(subject, part));
            hashes[place] = part.digest.hash;
        }
    }
    std::vector<std::pair<Place, std::uint64_t>> listed;
    for (const auto& [subject, parts] : checkpoints.saved(*target)) {
        for (const Checkpoint& part : parts)
            listed.emplace_back(Place{subject, part.chunk, part.first}, part.digest.hash);
    }
    EXPECT_EQ(listed, decltype(listed)(hashes.begin(), hashes.end()));
    EXPECT_EQ(checkpoints.notes(*target), notes);
    EXPECT_EQ(checkpoints.stored_rows(*target), 3 * hashes.size());
}

PROPERTY(StateTable, IsAMapThatGoesOnlyOnceItIsEmpty) {
    const auto target = sqlite::open_scratch();
    StateTable table(*target);
    table.create("");
    std::map<std::string, std::string> model;
    for (auto steps = between(1, 8); steps > 0; --steps) {
        const std::string id = any_of(Strings{"a", "A", "a'"});
        const std::string state = string_of("a'\"\\%", 0, 5);
        if (const auto step = between(0, 2); step == 0) {
            table.write({.stored = {{.id = id, .state = model[id] = state}}});
        } else if (step == 1) {
            const StateChanges update{.updated = {{.id = id, .state = state}}};
            if (model.contains(id)) {
                model[id] = state;
                table.write(update);
            } else {
                ASSERT_THROW(table.apply(update), Error);
            }
        } else {
            table.write({.removed = {{.id = id}}});
            model.erase(id);
        }
    }
    std::map<std::string, std::string> stored;
    for (const StateRow& row : table.rows(cursor_kind, "")) stored[row.id] = row.state;
    EXPECT_EQ(stored, model);
    EXPECT_TRUE(table.rows(sync_kind, "").empty());
    table.drop_if_empty("");
    EXPECT_EQ(target->inventory({}).relations.empty(), model.empty());
}

PROPERTY(JsonText, LosesNoByteOfAValue) {
    const Type binary{.kind = Kind::binary};
    const std::string bytes =
        coin() ? any_bytes(8) : sequence_of({"\"", "\\", "\n", "é", "\0"s}, 5);
    const auto json = nlohmann::json::parse(json_value(binary, values_of(binary, {bytes}), 0));
    EXPECT_EQ(json.is_object() ? hex(json.at("hex").get<std::string>()) : json.get<std::string>(),
              bytes);
}

}  // namespace
}  // namespace rowhaul::test::engine_tests
