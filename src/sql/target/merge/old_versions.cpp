#include "sql/target/merge/old_versions.hpp"

#include "base/fail.hpp"
#include "sql/target/steps.hpp"

namespace rowhaul {

OldVersions::OldVersions(Run& run, TableRun& table, Connection& target)
    : run_(run), table_(table), plan_(table.plan), target_(target), dialect_(target.dialect()) {
    if (plan_.target.is_unique_on(plan_.key) && plan_.target.unique_keys().size() == 1) return;
    std::vector<Column> columns = plan_.target.columns;
    std::erase_if(columns, [](const Column& column) { return column.generated; });
    stored_ = collect(columns, &Column::name);
    copies_ = {"", plan_.work.name + "_o"};
    target.execute(dialect_.create_staging(*copies_, columns, true));
}

/// A replace deletes the rows whose key is not staged. So these keys are, at negative positions.
void OldVersions::stage_keys(RowsToDelete& to_delete) {
    if (table_.rows.rejected == 0) return;
    std::vector<Batch> keys;
    for (const Batch& key : table_.rejected_keys) {
        if (key.rows == 0) continue;
        auto position = std::make_shared<Values>(sizeof(std::int64_t));
        position->push<std::int64_t>(-1 - std::ssize(keys));
        keys.emplace_back(key).columns.push_back(std::move(position));
    }
    Destination destination{.table = plan_.staging_table,
                            .columns = collect(plan_.key,
                                               [&](const std::string& name) {
                                                   return plan_.written[plan_.place_of(name)];
                                               }),
                            .is_revocable = true};
    destination.columns.push_back(dialect_.written_position());
    spares_all_ =
        spares_all_ || table_.rejected_keys.size() < table_.rows.rejected || !plan_.has_room ||
        (!keys.empty() && try_step(target_, [&] { target_.write(destination)->write(keys); }));
    if (!spares_all_) return;
    if (to_delete.lasts) to_delete.condition = [](const std::string&) { return "1 = 0"; };
    run_.note(
        formatted("table {} keeps the rows that the source lacks, since any of them may be "
                  "the old version of a rejected row whose key could not be read",
                  shown(plan_.target.name)));
}

void OldVersions::spare(RowsToDelete& to_delete) {
    const std::string at_risk = to_delete.lasts ? to_delete.in_the_way : "1 = 1";
    if (copies_ && !at_risk.empty()) {
        target_.execute(
            formatted("INSERT INTO {} SELECT {}, row_number() OVER (ORDER BY {}) FROM {} WHERE {}",
                      dialect_.qualified(*copies_), dialect_.list(stored_),
                      dialect_.list(plan_.key), dialect_.own_rows(plan_.target), at_risk));
    }
    stage_keys(to_delete);
}

void OldVersions::stand_aside() {
    if (table_.rejected_keys.empty() || !plan_.has_room) return;
    target_.execute(formatted("DELETE FROM {} WHERE {} < 0",
                              dialect_.qualified(plan_.staging_table), position_column));
}

std::uint64_t OldVersions::put_back() {
    const std::string key = dialect_.list(plan_.key);
    const std::string rejected =
        spares_all_ ? ""
                    : formatted(" JOIN (SELECT DISTINCT {} FROM {} WHERE {} < 0) _s ON {}", key,
                                dialect_.qualified(plan_.staging_table), position_column,
                                dialect_.matching("_s", plan_.key, "_o", plan_.key));
    return target_.execute(formatted(
        "{}SELECT {} FROM {} _o{} LEFT JOIN (SELECT DISTINCT {} FROM {}) _t ON {} WHERE {}",
        dialect_.insert_into(plan_.target.name, stored_), dialect_.list(stored_, "_o."),
        dialect_.qualified(*copies_), rejected, key, dialect_.own_rows(plan_.target),
        dialect_.matching("_t", plan_.key, "_o", plan_.key),
        dialect_.is_null("_t." + dialect_.quote(plan_.key[0]))));
}

void OldVersions::restore(RowsToDelete& to_delete) {
    stage_keys(to_delete);
    if (!copies_) return;
    const std::uint64_t restored = table_.rows.rejected == 0 ? 0 : put_back();
    if (!to_delete.lasts) table_.rows.deleted -= restored;
    target_.execute(dialect_.drop_temporary(*copies_));
}

}  // namespace rowhaul
