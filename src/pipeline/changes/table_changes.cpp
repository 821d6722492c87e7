#include "pipeline/changes/table_changes.hpp"

#include "pipeline/changes/own_rows.hpp"

namespace rowhaul {
namespace {

Strings columns_finding(const SyncedTable& table) {
    const TablePlan& plan = *table.plan;
    return table.key.empty() ? plan.identity()
                             : collect(picked(plan.written, table.key), &Column::name);
}

class ReplicaChanges : public TableChanges {
public:
    using TableChanges::TableChanges;

    void apply(const NetChanges& net, const Batch& before, const Batch& after,
               RowCounts& counts) override {
        images_.count_in(counts);
        if (net.truncates) {
            require_own(own_, number_, target.clear());
            own_ = {.count = 0};
        }
        // Before the rows that have their values are gone.
        std::vector<Moved> moved;
        for (const auto& group : net.incomplete) {
            if (!group.moved.empty()) moved.push_back(complete_moved(group, before, after));
        }
        const Batch gone = deleted_keys(net, before);
        const Batch upserts = images_.convert(after, net.upserts).written;
        const ImageConverter::Rows inserts = images_.convert(after, net.inserts);
        const auto [deleted, replaced, taken] =
            find_together({gone, key_of_written(upserts), key_of_written(inserts.written)});
        delete_rows(net, deleted, gone.rows);
        note_missed(own_, number_, excess(upsert(upserts, replaced), net.unsure_upserts));
        insert(inserts.read, whole_rows(inserts.written, {}, {}), taken, counts);
        for (const auto& group : net.incomplete) update_in_place(group, after);
        for (const auto& [rows, whole, new_keys] : moved) {
            const Batch overwriting = whole.slice(new_keys, whole.rows - new_keys);
            for (const auto& found : finder_->find(key_of_whole(overwriting)))
                remove({&found.row, 1}, 0);
            insert(rows.read, whole, finder_->find(key_of_whole(whole)), counts);
        }
    }

    void remove(std::span<const RowId> rows, std::int64_t) override {
        for (const RowId row : rows) target.kill(row);
        note_deleted(own_, rows.size());
    }

    void update(std::span<const RowId> rows, const Strings& columns, const Batch& values,
                std::int64_t) override {
        target.hold(target.completed(columns, values, Origins(rows.begin(), rows.end())));
        for (const RowId row : rows) target.kill(row);
    }

private:
    using Matches = std::vector<RowFinder::Found>;
    struct Moved {
        ImageConverter::Rows rows;
        Batch whole;
        /// So many of them, from the first on, should find no row in their way.
        std::size_t new_keys;
    };

    Moved complete_moved(const NetChanges::Incomplete& group, const Batch& before,
                         const Batch& after) {
        ImageConverter::Rows rows = images_.convert(after, group.moved, group.left_out);
        std::vector<std::size_t> usable;
        const Origins origins =
            first_with(images_.identities(before, picked(group.origins, rows.kept), usable));
        if (usable.size() < origins.size() ||
            std::ranges::contains(origins, std::optional<RowId>()))
            throw ResyncRequired({number_}, formatted("a row's key was changed, but {}", lacks_row),
                                 true);
        const std::size_t new_keys =
            std::ranges::lower_bound(rows.kept, group.new_keys) - rows.kept.begin();
        Batch whole = whole_rows(rows.written, group.left_out, origins);
        return {std::move(rows), std::move(whole), new_keys};
    }

    /// One search, since a target may have to ask a server. No key is in two of the sets.
    std::array<Matches, 3> find_together(const std::array<Batch, 3>& sets) {
        Batch keys{.rows = count_rows(sets)};
        const auto* const first = std::ranges::find_if(sets, &Batch::rows);
        for (std::size_t i = 0; keys.rows > 0 && i < first->columns.size(); ++i) {
            auto values = std::make_shared<Values>((*first)[i].width());
            for (const Batch& set : sets) {
                for (std::size_t row = 0; row < set.rows; ++row) values->push_from(set[i], row);
            }
            keys.columns.push_back(std::move(values));
        }
        std::array<Matches, 3> matches;
        for (RowFinder::Found found : finder_->find(keys)) {
            std::size_t set = 0;
            while (found.key >= sets.at(set).rows) found.key -= sets.at(set++).rows;
            matches.at(set).push_back(found);
        }
        return matches;
    }

    /// Those that the target could hold.
    Batch deleted_keys(const NetChanges& net, const Batch& before) const {
        if (net.deletes.empty()) return {};
        std::vector<std::size_t> kept;
        Batch keys = images_.identities(before, net.deletes, kept);
        if (table_.key.empty())
            keys.columns = collect(plan.identity(), [&](const std::string& name) {
                return keys.columns[plan.place_of(name)];
            });
        return keys.take(kept);
    }

    /// Without a key, each change deletes one of the equal rows.
    void delete_rows(const NetChanges& net, const Matches& found, std::size_t keys) {
        std::vector<bool> is_served(keys);
        std::uint64_t deleted = 0;
        for (const auto& [key, row, is_ended] : found) {
            if ((table_.key.empty() && is_served[key]) || !target.is_live(row)) continue;
            is_served[key] = true;
            remove({&row, 1}, 0);
            ++deleted;
        }
        note_missed(own_, number_, excess(net.deletes.size() - net.unsure_deletes, deleted));
    }

    Batch key_of_written(const Batch& rows) const {
        return table_.key.empty() ? Batch() : Batch{picked(rows.columns, table_.key), rows.rows};
    }

    /// Returns how many have found no row.
    std::uint64_t upsert(const Batch& rows, const Matches& found) {
        if (rows.rows == 0) return 0;
        Origins origins(rows.rows);
        for (const auto& each : found) {
            if (target.is_live(each.row)) origins[each.key] = each.row;
        }
        target.hold(whole_rows(rows, {}, origins));
        for (const auto& each : found) {
            if (target.is_live(each.row)) target.kill(each.row);
        }
        const std::uint64_t added = std::ranges::count(origins, std::optional<RowId>());
        *own_.count += added;
        return added;
    }

    void update_in_place(const NetChanges::Incomplete& group, const Batch& after) {
        if (group.in_place.empty()) return;
        const ImageConverter::Rows rows = images_.convert(after, group.in_place, group.left_out);
        const Origins origins = first_with(key_of_written(rows.written));
        const std::uint64_t lacking = std::ranges::count(origins, std::optional<RowId>());
        if (lacking > own_.rejected) note_missed(own_, number_, lacking);
        std::vector<std::size_t> kept;
        for (std::size_t row = 0; row < origins.size(); ++row)
            origins[row] ? kept.push_back(row)
                         : images_.reject(rows.read, row, {ErrorKind::bad_row, lacks_row});
        target.hold(whole_rows(rows.written.take(kept), group.left_out, picked(origins, kept)));
        for (const std::size_t row : kept) target.kill(*origins[row]);
    }

    void insert(const Batch& read, Batch whole, const Matches& found, RowCounts& counts) {
        if (whole.rows == 0) return;
        std::vector<bool> taken(whole.rows);
        for (const auto& each : found)
            taken[each.key] = taken[each.key] || target.is_live(each.row);
        std::vector<std::size_t> kept;
        for (std::size_t row = 0; row < whole.rows; ++row) {
            if (!taken[row]) {
                kept.push_back(row);
            } else if (table_.rule == DuplicateRule::skip) {
                ++counts.skipped;
            } else {
                images_.reject(read, row,
                               {ErrorKind::duplicate, "the table already has a row with this key"});
            }
        }
        *own_.count += kept.size();
        target.hold(kept.size() == whole.rows ? std::move(whole) : whole.take(kept));
    }
};

}  // namespace

TableChanges::TableChanges(EditableTable& its_target, const SyncedTable& table, std::size_t number,
                           OwnRows& own, Rejects& rejects)
    : target(its_target),
      plan(*table.plan),
      table_(table),
      number_(number),
      own_(own),
      images_(table, own, rejects),
      written_(collect(plan.written, &Column::name)),
      all_(target.columns()),
      finder_(target.finder(columns_finding(table), plan.mode != Mode::history)) {}

Origins TableChanges::first_with(const Batch& keys) {
    Origins origins(keys.rows);
    for (const auto& found : finder_->find(keys)) {
        if (!origins[found.key]) origins[found.key] = found.row;
    }
    return origins;
}

Batch TableChanges::whole_rows(const Batch& written, std::span<const std::size_t> left_out,
                               const Origins& origins) const {
    auto given = up_to(written_.size());
    std::erase_if(given, [&](std::size_t place) { return std::ranges::contains(left_out, place); });
    const Strings columns = picked(written_, given);
    return target.completed(
        columns, target.as_stored(columns, {picked(written.columns, given), written.rows}),
        origins);
}

Batch TableChanges::key_of_whole(const Batch& rows) const {
    const auto column_of = [&](std::size_t place) {
        return rows.columns[place_among(all_, plan.written[place].name)];
    };
    return {collect(table_.key, column_of), rows.rows};
}

std::unique_ptr<TableChanges> replica_changes(EditableTable& target, const SyncedTable& table,
                                              std::size_t number, OwnRows& own, Rejects& rejects) {
    return std::make_unique<ReplicaChanges>(target, table, number, own, rejects);
}

}  // namespace rowhaul
