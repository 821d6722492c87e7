#include "commands/sync/table_state.hpp"

#include "base/fail.hpp"
#include "base/time_zone.hpp"
#include "commands/sync/table_set.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul {
namespace {

constexpr std::string_view cascade_prefix = "cascade ";

[[noreturn]] void stop(const TableInput& table, const std::string& reason, bool alters_target) {
    fail(
        "table {0}: {1}, so the sync cannot go on; {2}run once with --recopy {0} to make the "
        "target's rows the source's again, or drop the target's table to have it made anew",
        shown(table.source.name), reason,
        alters_target ? "change the target's table to match and " : "");
}

/// Empty if it can go on as it is.
std::string reason_to_copy(const TableInput& table, const SchemaFingerprint& before,
                           const SchemaFingerprint& now) {
    if (before.identity != now.identity) stop(table, "it was taken out of the publication", false);
    const auto has_more = [](const Strings& some, const Strings& others) {
        return std::ranges::any_of(
            some, [&](const std::string& part) { return !std::ranges::contains(others, part); });
    };
    if (has_more(before.parts, now.parts) || has_more(now.filled_parts, before.parts))
        return "its partitions, labels or foreign keys were changed, which the log does not show";
    return {};
}

std::string unlogged_change(const SchemaFingerprint& before, const SchemaFingerprint& now,
                            const Evidence& evidence) {
    if (const auto name = before.changed_version(now))
        return formatted("a change to its {} may have changed rows that the log does not show",
                         name->substr(0, name->find(' ')));
    for (const std::string& place : before.rewritten(now)) {
        if (!evidence.has_older_row(place, before.moment))
            return "its rows were rewritten, which the log does not show";
    }
    return {};
}

/// A load from another source takes the sync's rows with it, but the modes that add to a table can
/// bring them back.
TableSyncState after_replacement(const JobSpec& job, const TableInput& table,
                                 bool by_other_source) {
    constexpr auto reason = "another load has replaced the target's rows";
    if (!by_other_source || (job.mode != Mode::append && job.mode != Mode::upsert))
        stop(table, reason, false);
    return {Need::copy, reason};
}

TableSyncState state_of_table(const JobSpec& job, const SyncState& state, const TableInput& table,
                              std::size_t number, const Evidence& evidence) {
    const TableRecord& record = state.tables.at(table.source.name);
    if (record.rows.count != 0 && table.has_rows == false)
        return {Need::replace, "the target's was emptied"};
    if (record.rows.count != 0 && !record.replaced_by.empty())
        return after_replacement(job, table, record.replaced_by != state.source);
    if (record.left)
        return {Need::replace,
                record.is_gone ? "it was made anew" : "it was left out of the sync for a time"};
    const SchemaFingerprint& now = evidence.fingerprints[number];
    std::string reason = reason_to_copy(table, record.fingerprint, now);
    if (const Strings& key = evidence.keys[number];
        record.key && !std::ranges::is_permutation(*record.key, key)) {
        reason = formatted("its key has changed from ({}) to ({})", join(*record.key, ", "),
                           join(key, ", "));
        if (!key.empty()) stop(table, reason, true);
    }
    if (reason.empty()) reason = record.doubt;
    if (reason.empty() && record.scan != row_choice_of(job))
        reason = "other columns are chosen, or another --assume-zone or --deletes";
    if (reason.empty()) reason = unlogged_change(record.fingerprint, now, evidence);
    if (const auto found = evidence.resync_reasons.find(table.source.name);
        found != evidence.resync_reasons.end()) {
        if (!found->second.copy_again) stop(table, found->second.reason, false);
        if (reason.empty()) reason = found->second.reason;
    }
    if (reason.empty() && evidence.counts_all &&
        evidence.count_rows(*table.target) < record.rows.count)
        reason = "the target has fewer rows than the sync has put there";
    return {reason.empty() ? Need::nothing : Need::replace, reason};
}

/// A new copy does not mend a column that the target goes on generating in the old way.
TableSyncState for_recopy(const JobSpec& job, const Capabilities& can, const TableInput& table,
                          const SchemaFingerprint& before, const SchemaFingerprint& now) {
    const Mapping mapping = map_columns(job, table.source, can);
    const Strings existing = collect(table.target->columns, &Column::name);
    for (const auto& column : before.columns) {
        const Column* source = table.source.find(column.first);
        const auto place =
            match_name(target_name(mapping.name_of(column.first), job.names, can), existing);
        if (source == nullptr || !place || std::ranges::contains(now.columns, column)) continue;
        const Column& target = table.target->columns[*place];
        if (target.generated && source->generation != target.generation)
            stop(table, "column " + column.first + " is generated otherwise in the target", true);
    }
    return {Need::replace, "--recopy names it"};
}

/// Its old cascades could no longer be worked out from the parent's rows.
void replace_children(const PlanInput& input, std::span<const SchemaFingerprint> fingerprints,
                      std::vector<TableSyncState>& all, std::size_t parent) {
    const TableName& name = input.tables[parent].source.name;
    for (std::size_t child = 0; child < all.size(); ++child) {
        const auto follows_it = [&](const std::string& part) {
            return part.starts_with(formatted("{}{} (", cascade_prefix, name.dotted()));
        };
        if (all[child].need != Need::nothing ||
            std::ranges::none_of(fingerprints[child].parts, follows_it))
            continue;
        all[child] = {Need::replace, "its rows follow those of table " + shown(name)};
        replace_children(input, fingerprints, all, child);
    }
}

}  // namespace

SchemaFingerprint with_cascades(SchemaFingerprint fingerprint, const Table& table) {
    for (const ForeignKey& key : table.foreign_keys) {
        if (!has_action(key)) continue;
        fingerprint.parts.push_back(formatted(
            "{}{} ({}) ({}) {} {}", cascade_prefix, key.parent.dotted(),
            join(key.parent_columns, ","), join(key.columns, ","), key.on_delete, key.on_update));
        fingerprint.filled_parts.push_back(fingerprint.parts.back());
    }
    return fingerprint;
}

std::string row_choice_of(const JobSpec& table_job) {
    const auto rule_text = [](const ColumnRule& rule) {
        return formatted("{}\n{}\n{}\n{}", rule.target, rule.source, std::to_underlying(rule.form),
                         rule.value);
    };
    const std::string& zone = table_job.assume_zone;
    return formatted(
        "{:016x}",
        hash_of(join(table_job.columns, "\n") + "\n\n" + join(table_job.key, "\n") + "\n\n" +
                join(table_job.map, "\n", rule_text) + (names_utc(zone) ? "" : zone) +
                end_column_of(table_job) + (table_job.deletes == Deletes::ignore ? "ignore" : "")));
}

bool is_named(const Strings& patterns, const TableName& table) {
    return std::ranges::any_of(patterns, [&](const std::string& pattern) {
        return glob_matches(lower(pattern), lower(table.name)) ||
               glob_matches(lower(pattern), lower(table.dotted()));
    });
}

void check_covers(const JobSpec& job, const SyncState& state, std::span<const TableName> chosen,
                  std::string_view ending) {
    for (const auto& [name, record] : state.tables) {
        if (job.tables.empty() || record.left || std::ranges::contains(chosen, name) ||
            is_named(job.exclude, name))
            continue;
        fail("{} ends the whole sync, which also has table {}; name all its tables", ending,
             shown(name));
    }
}

std::vector<TableSyncState> table_states(const JobSpec& job, const PlanInput& input,
                                         const SyncState& state, const Evidence& evidence) {
    const Strings& again = evidence.recopy;
    std::vector<TableSyncState> all;
    std::vector<const TableRecord*> records;
    for (const TableInput& table : input.tables) {
        const auto found = state.tables.find(table.source.name);
        const bool known = found != state.tables.end() && found->second.target == table.target_name;
        records.push_back(known ? &found->second : nullptr);
        const JobSpec own = job_of_table(job, table.own_job);
        all.push_back(!known || !table.target ? TableSyncState{Need::copy}
                      : is_named(again, table.source.name)
                          ? for_recopy(own, input.target.can, table, found->second.fingerprint,
                                       evidence.fingerprints[all.size()])
                          : state_of_table(own, state, table, all.size(), evidence));
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (records[i] != nullptr && all[i].need != Need::nothing)
            replace_children(input, evidence.fingerprints, all, i);
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
        const TableInput& table = input.tables[i];
        all[i].compares = all[i].need == Need::replace && table.has_rows != false;
        if (all[i].need != Need::replace || table.has_rows == false ||
            is_named(again, table.source.name) ||
            job_of_table(job, table.own_job).deletes == Deletes::ignore ||
            (!records[i]->rows.shared &&
             evidence.count_rows(*table.target) <= records[i]->rows.count))
            continue;
        // Rows beyond the count may be the sync's, as after a rollback of the target.
        fail(
            "table {0}: {1}, and the target has {2}, so the sync cannot go on; run once with "
            "--recopy {0} to delete them, after which other syncs that append or upsert to it copy "
            "theirs again, or delete this source's rows there, --drop the sync and start it anew "
            "with --mode upsert",
            shown(table.source.name), all[i].reason,
            records[i]->rows.shared
                ? "rows of its own that a new copy would delete"
                : "more rows than the sync has counted, which a new copy would delete");
    }
    return all;
}

}  // namespace rowhaul
