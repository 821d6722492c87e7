#include "sql/store/diff_store.hpp"

#include <numeric>

#include "base/format.hpp"
#include "base/utf8.hpp"
#include "connectors/sqlite/scratch.hpp"
#include "data/json_text.hpp"

// In the SQL, $ stands for the table's prefix. Side 0 is the source and 1 the target. `id` is a
// hash of the row's identity.

namespace rowhaul {
namespace {

std::vector<Column> odd_columns() {
    const Type bytes{.kind = Kind::binary};
    return {{"side", integer_type(64)},
            {"position", integer_type(64)},
            {"id", bytes},
            {"hash", bytes},
            {"columns", bytes},
            {"shown", bytes}};
}

std::string_view bytes_of(std::span<const UInt128> hashes) {
    return {reinterpret_cast<const char*>(hashes.data()), hashes.size_bytes()};
}

std::string shown_value(const Type& type, bool is_integer, const Values& values, std::size_t row) {
    if (values.is_null(row)) return "null";
    constexpr std::size_t longest = 500;
    const auto text = values.bytes(row);
    if (type.kind == Kind::dynamic)
        return text.size() > longest ? R"("...")" : json_value(type, values, row);
    if (const auto integer = is_integer ? to_integer(text) : std::nullopt)
        return std::to_string(*integer);
    if (!is_utf8(text)) return formatted(R"({{"hex":"{}"}})", to_hex(text.substr(0, longest)));
    return json_string(std::string(utf8_prefix(text, longest)) +
                       (text.size() > longest ? "..." : ""));
}

}  // namespace

DiffStore::Collector::Collector(const Comparison& comparison, Side side)
    : comparison_(comparison), side_(side), builder_(types_of(odd_columns()), {}) {}

void DiffStore::Collector::add(const Batch& batch, std::size_t row, const RowHasher& hasher,
                               UInt128 id, UInt128 hash, std::uint64_t position) {
    const ComparedSide& side = side_ == Side::source ? comparison_.source : comparison_.target;
    std::vector<std::size_t> shown = comparison_.key;
    if (shown.empty()) {
        shown.resize(comparison_.columns.size());
        std::iota(shown.begin(), shown.end(), 0);
    }
    const auto member = [&](std::size_t i) {
        if (const std::size_t read = side.rows.printed.size(); i >= read) {
            const auto& constant = side.constants[i - read];
            return json_string(comparison_.columns[i]) + ":" +
                   (constant ? json_string(*constant) : "null");
        }
        return json_string(comparison_.columns[i]) + ":" +
               shown_value(printed_type(side.rows.printed[i]), side.forms[i].is_integer(), batch[i],
                           row);
    };
    const auto out = builder_.columns();
    out[0].push<std::int64_t>(side_ == Side::source ? 0 : 1);
    out[1].push(position);
    out[2].push_bytes(bytes_of({&id, 1}));
    out[3].push_bytes(bytes_of({&hash, 1}));
    out[4].push_bytes(comparison_.identity.empty() ? "" : bytes_of(hasher.columns()));
    out[5].push_bytes("{" + join(shown, ",", member) + "}");
    builder_.end_row(0);
}

ScratchFile::ScratchFile() : connection(sqlite::open_scratch()) {}

void ScratchFile::interrupt() noexcept {
    connection->interrupt();
}

auto DiffStore::query(const std::string& sql) {
    return scratch_.query(replace_all(sql, "$", prefix_));
}

void DiffStore::execute(const std::string& sql) {
    scratch_.execute(replace_all(sql, "$", prefix_));
}

DiffStore::DiffStore(ScratchFile& scratch, std::size_t number, const Comparison& comparison)
    : scratch_(*scratch.connection),
      mutex_(scratch.mutex),
      prefix_(formatted("t{}_", number)),
      comparison_(comparison) {
    execute("CREATE TABLE $rows (side, position, id, hash, columns, shown)");
    writer_ =
        scratch_.write({.table = {"", prefix_ + "rows"}, .columns = odd_columns(), .bulk = true});
}

void DiffStore::add(const Batch& collected) {
    const std::scoped_lock lock(mutex_);
    scratch_.execute("BEGIN");
    writer_->write({&collected, 1});
    scratch_.execute("COMMIT");
}

void DiffStore::classify(DuplicateRule rule, std::size_t max_listed, TableComparison& result) {
    if (rule != DuplicateRule::error && !comparison_.key.empty()) {
        execute(formatted(
            "DELETE FROM $rows WHERE rowid IN (SELECT rowid FROM (SELECT rowid, row_number() OVER "
            "(PARTITION BY id ORDER BY position {}) AS n FROM $rows WHERE side = 0) WHERE n > 1)",
            rule == DuplicateRule::overwrite ? "DESC" : ""));
    }
    // Equal rows cancel out. What is left of one key pairs up as changed.
    execute(R"(
        CREATE TABLE $odd AS
        SELECT number, side, id, hash, position, row_number() OVER (PARTITION BY id, side) AS turn
        FROM (SELECT rowid AS number, side, id, hash, position, row_number() OVER (PARTITION BY id, hash, side) AS copy,
                     sum(side) OVER alike AS targets, count(*) OVER alike AS total
              FROM $rows WINDOW alike AS (PARTITION BY id, hash))
        WHERE copy > iif(side, total - targets, targets);
        CREATE INDEX $pairs ON $odd (id, turn, side);
        CREATE VIEW $found AS
        SELECT iif(a.side, 'extra', iif(b.id IS NULL, 'missing', 'changed')) AS kind, a.*, b.number AS other
        FROM $odd a LEFT JOIN $odd b ON (b.id, b.turn, b.side) = (a.id, a.turn, 1 - a.side)
        WHERE a.side = 0 OR b.id IS NULL)");
    for (const Row& count : query("SELECT kind, count(*) FROM $found GROUP BY kind")) {
        const std::string kind = count.text(0);
        (kind == "missing" ? result.missing
         : kind == "extra" ? result.extra
                           : result.changed) = count.integer(1);
        for (const Row& row :
             query(formatted("SELECT r.shown, hex(r.columns), hex(o.columns) FROM (SELECT * FROM "
                             "$found WHERE kind = '{}' ORDER BY position LIMIT {}) f "
                             "JOIN $rows r ON r.rowid = f.number LEFT JOIN $rows o ON o.rowid = "
                             "f.other ORDER BY f.position",
                             kind, max_listed))) {
            Difference& difference = result.differences.emplace_back(kind, row.text(0));
            const std::string own = row.text(1);
            const std::string other = row.text(2);
            constexpr std::size_t digits = 2 * sizeof(UInt128);
            for (std::size_t i = 0; i < other.size() / digits; ++i) {
                if (own.compare(i * digits, digits, other, i * digits, digits) != 0)
                    difference.columns.push_back(comparison_.columns[i]);
            }
        }
    }
}

std::string DiffStore::repair_obstacle(bool deletes, bool restores_all_columns) {
    if (comparison_.key.empty()) {
        const bool rewrites = deletes && !restores_all_columns &&
                              !query(
                                   "SELECT 1 FROM $rows WHERE side = 0 AND id IN (SELECT id FROM "
                                   "$found WHERE kind = 'extra') LIMIT 1")
                                   .empty();
        return rewrites ? "an extra row equals a wanted one in all compared columns, so they "
                          "cannot be told apart; name a key with --key"
                        : "";
    }
    const Rows repeated = query(
        "SELECT min(shown) FROM $rows WHERE id IN (SELECT id FROM $odd) GROUP BY id, side HAVING "
        "count(*) > 1 LIMIT 1");
    return repeated.empty() ? ""
                            : formatted(
                                  "several rows have the key {}; name a unique one with --key, or "
                                  "give --on-duplicate",
                                  repeated[0].text(0));
}

void DiffStore::plan_repair(bool deletes) {
    // Without a key, a changed row differs only in what cannot be written.
    execute(formatted(
        "CREATE TABLE $marks (side, hash, copies, PRIMARY KEY (side, hash)) WITHOUT ROWID;"
        "INSERT INTO $marks SELECT side, hash, count(*) FROM $found {} GROUP BY side, hash",
        comparison_.key.empty() ? "WHERE kind <> 'changed'" : ""));
    if (!deletes || !comparison_.key.empty()) return;
    // Equal rows can only be deleted together, so the wanted ones among them are written again.
    execute(
        "INSERT INTO $marks SELECT 0, hash, count(*) FROM $rows WHERE side = 0 AND id IN (SELECT "
        "id FROM $found WHERE kind = 'extra') GROUP BY hash;"
        "UPDATE $marks SET copies = 1 << 62 WHERE side = 1");
}

std::vector<std::size_t> DiffStore::take_marked(Side side, const Batch& batch) {
    RowHasher hasher(side == Side::source ? comparison_.source : comparison_.target);
    Strings hashes;
    for (std::size_t row = 0; row < batch.rows; ++row) {
        const UInt128 hash = hasher.hash(batch, row);
        hashes.push_back(upper(to_hex(bytes_of({&hash, 1}))));
    }
    const auto literal = [](const std::string& hash) { return "x'" + hash + "'"; };
    const std::string of_side = formatted("side = {:d}", side == Side::target);
    const std::scoped_lock lock(mutex_);
    std::map<std::string, std::int64_t> copies;
    for (const Row& row :
         query(formatted("SELECT hex(hash), copies FROM $marks WHERE {} AND hash IN ({})", of_side,
                         join(hashes, ",", literal)))) {
        copies[row.text(0)] = row.integer(1);
    }
    std::vector<std::size_t> marked;
    for (std::size_t row = 0; row < batch.rows && !copies.empty(); ++row) {
        const auto mark = copies.find(hashes[row]);
        if (mark != copies.end() && mark->second-- > 0) marked.push_back(row);
    }
    const auto value = [&](const auto& mark) {
        return formatted("({:d}, {}, {})", side == Side::target, literal(mark.first), mark.second);
    };
    if (!copies.empty()) execute("REPLACE INTO $marks VALUES " + join(copies, ",", value));
    return marked;
}

}  // namespace rowhaul
