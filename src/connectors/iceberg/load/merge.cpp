#include "connectors/iceberg/load/merge.hpp"

#include <ranges>

#include "connectors/iceberg/format/values.hpp"
#include "connectors/iceberg/table/row_edits.hpp"
#include "connectors/iceberg/table/snapshot_rows.hpp"
#include "lake/condition.hpp"
#include "pipeline/compare/absent_rows.hpp"

namespace rowhaul::iceberg {
namespace {

using Entries = std::vector<KeyEntry>;
using Files = std::vector<const LiveFile*>;

/// False only if no value of the column can be in both.
bool may_share_values(const Type& type, const Metrics& one, const Metrics& other) {
    if (one.nulls != 0 && other.nulls != 0) return true;
    return !one.lower || !one.upper || !other.lower || !other.upper ||
           (!is_below(type, *one.upper, *other.lower) && !is_below(type, *other.upper, *one.lower));
}

/// Passes most of the table's rows over before they take any room.
class HashFilter {
public:
    explicit HashFilter(std::uint64_t keys)
        : words_(std::bit_ceil(std::clamp(keys / 4, 1UL << 10, 4UL << 20))) {}

    void add(std::uint64_t hash) { word(hash).fetch_or(bits(hash), std::memory_order_relaxed); }
    bool may_have(std::uint64_t hash) {
        return (word(hash).load(std::memory_order_relaxed) & bits(hash)) == bits(hash);
    }

private:
    std::atomic<std::uint64_t>& word(std::uint64_t hash) {
        return words_[hash >> 12 & (words_.size() - 1)];
    }
    static std::uint64_t bits(std::uint64_t hash) {
        return 1UL << (hash & 63) | 1UL << (hash >> 6 & 63);
    }

    std::vector<std::atomic<std::uint64_t>> words_;
};

/// Both sides' keys are hashed and joined. Where a key is in both, and its cursor does not tell
/// that the rows differ, a second join compares the whole rows.
class Merger {
public:
    Merger(Run& run, TableRun& table, WorkingTable& target, const Staged& staged, KeyIndex& doomed)
        : run_(run),
          table_(table),
          plan_(table.plan),
          target_(target),
          staged_(staged),
          doomed_(doomed),
          written_(written_fields(target.metadata(), plan_)),
          is_history_(plan_.mode == Mode::history),
          keeps_others_(!is_history_ && written_.size() < target.metadata().fields.size()) {}

    void run() {
        if (plan_.mode == Mode::replace) choose_replaced();
        old_ = target_.files();
        first_incoming_ = target_.next_id();
        for (const DataFile& file : staged_.files) incoming_.push_back(&target_.add(file));
        const bool matches = (plan_.minds_key() && (!old_.empty() || !plan_.keys_are_distinct)) ||
                             (table_.cursor && !old_.empty());
        if ((matches && !incoming_.empty()) || doomed_.size() > 0) join_keys(matches);
        if (size_of(unsure_) > 0) join_rows();
        reject(repeats_, "an earlier row of the source has the same key");
        reject(taken_,
               plan_.job.replace_where.empty()
                   ? "the table already has a row with this key"
                   : "the table has a row with this key that --replace-where does not cover");
        spare_rejected();
        table_.rows.deleted += size_of(replaced_);
        target_.kill(replaced_);
        end_rows(target_, plan_, ending_, run_.job.run.started_at);
        carry_over();
        tidy_incoming();
    }

private:
    /// A replace matches rows only if something of the old ones may have to stay.
    void choose_replaced() {
        const std::string& sql = plan_.job.replace_where;
        const bool matches = plan_.minds_key() &&
                             (keeps_others_ || !plan_.stamps.empty() || table_.rows.rejected > 0 ||
                              run_.input().options.expects_more_rows);
        if (sql.empty() && !matches) {
            if (!target_.has_equality_deletes()) table_.rows.deleted += target_.count();
            return target_.clear();
        }
        if (sql.empty()) return void(replaced_ = current_rows(target_, ""));
        target_.read_deletes();
        const lake::Condition condition = condition_on_written(plan_, "--replace-where", sql);
        const Fields fields = target_.metadata().fields_named(condition.columns());
        for (const LiveFile* file : target_.files()) {
            target_.scan(*file, fields, nullptr,
                         [&](const Batch& batch, std::span<const RowId> ids) {
                             for (const std::size_t row : condition.rows_meeting(batch))
                                 target_.select(ids[row], replaced_);
                         });
        }
    }

    static bool has(const Selection& rows, const LiveFile& file, RowId row) {
        return rows.contains(file.first) && rows.at(file.first).has(row - file.first);
    }
    bool is_replaced(RowId row) const {
        return !replaced_.empty() && has(replaced_, *target_.file_of(row), row);
    }
    void keep(RowId row) {
        if (is_replaced(row))
            replaced_[target_.file_of(row)->first].remove(row - target_.file_of(row)->first);
    }

    /// Gives `take` the entries of the files' rows, with a digest of the `compared` columns. In a
    /// history only current rows count.
    void index(const Files& files, const Strings& key, const Strings& compared,
               const Selection* chosen, const std::function<void(Entries&)>& take) const {
        Strings names = key;
        extend(names, compared);
        if (is_history_) names.push_back(plan_.target.end_column);
        const Fields fields = target_.metadata().fields_named(names);
        std::atomic<std::size_t> next = 0;
        run_.sessions.in_parallel(std::min(files.size(), run_.budget.jobs), [&](std::size_t) {
            for (std::size_t i = next++; i < files.size(); i = next++) {
                const LiveFile& file = *files[i];
                if (chosen != nullptr && !chosen->contains(file.first)) continue;
                const RowSet* rows = chosen != nullptr ? &chosen->at(file.first) : nullptr;
                target_.scan(
                    file, fields, rows, [&](const Batch& batch, std::span<const RowId> ids) {
                        run_.sessions.check();
                        Entries entries = key_entries(batch, key.size());
                        const auto first = batch.columns.begin() + std::ssize(key);
                        const auto digests =
                            row_hashes({{first, first + std::ssize(compared)}, batch.rows});
                        if (is_history_)
                            std::erase_if(entries, [&](const KeyEntry& each) {
                                return !batch.columns.back()->is_null(each.row);
                            });
                        for (KeyEntry& entry : entries)
                            entry.digest = digests[entry.row], entry.row = ids[entry.row];
                        take(entries);
                    });
            }
        });
    }

    /// Those whose bounds leave room for an incoming key.
    Files old_files_near(const Strings& key) const {
        const auto incoming =
            collect(incoming_, [](const LiveFile* file) { return file->file.metrics(); });
        const Fields fields = target_.metadata().fields_named(key);
        Files files = old_;
        std::erase_if(files, [&](const LiveFile* file) {
            const auto own = file->file.metrics();
            return std::ranges::none_of(incoming, [&](const std::map<int, Metrics>& other) {
                return std::ranges::all_of(fields, [&](const Field& field) {
                    return !own.contains(field.id) || !other.contains(field.id) ||
                           may_share_values(field.column.type, own.at(field.id),
                                            other.at(field.id));
                });
            });
        });
        return files;
    }

    void join_keys(bool matches) {
        run_.observer.entered(table_.number, Stage::matching);
        if (!old_.empty()) target_.read_deletes();
        Strings key = plan_.identity();
        Strings probe;
        if (table_.cursor && plan_.key.empty()) {
            std::erase_if(key, [&](const std::string& name) {
                return !std::ranges::contains(table_.cursor->columns(), name);
            });
        } else if (table_.cursor) {
            probe = {plan_.written[*plan_.cursor].name};
        }
        KeyIndex incoming;
        KeyIndex old;
        HashFilter filter(table_.kept_rows() + doomed_.size());
        index(matches ? incoming_ : Files(), key, probe, nullptr, [&](Entries& entries) {
            for (const KeyEntry& entry : entries) filter.add(entry.hash);
            incoming.add(entries);
        });
        KeyIndex::join(std::array{&doomed_}, [&](auto groups) { filter.add(groups[0][0].hash); });
        index(doomed_.size() > 0 ? old_ : old_files_near(key), key, probe, nullptr,
              [&](Entries& entries) {
                  std::erase_if(
                      entries, [&](const KeyEntry& entry) { return !filter.may_have(entry.hash); });
                  old.add(entries);
              });
        KeyIndex::join(std::array{&incoming, &old, &doomed_}, [&](std::span<const Entries> groups) {
            if (groups[0].empty() || plan_.key.empty()) remove(groups[1], groups[2].size());
            if (groups[0].empty()) return;
            plan_.key.empty() ? skip_copies(groups[0], groups[1]) : settle(groups[0], groups[1]);
        });
    }

    void remove(const Entries& old, std::size_t count) {
        for (const KeyEntry& entry : old | std::views::take(count)) {
            ++table_.rows.deleted;
            plan_.target.end_column.empty() ? target_.kill(entry.row)
                                            : target_.select(entry.row, ending_);
        }
    }

    void skip(RowId row) {
        target_.kill(row);
        ++table_.rows.skipped;
    }

    /// Of each set of equal incoming rows, as many as the table has already.
    void skip_copies(const Entries& incoming, const Entries& old) {
        for (const KeyEntry& entry : incoming | std::views::take(old.size())) skip(entry.row);
    }

    void settle(const Entries& incoming, const Entries& old) {
        const DuplicateRule rule = plan_.rule;
        const KeyEntry& winner =
            rule == DuplicateRule::overwrite ? incoming.back() : incoming.front();
        for (const KeyEntry& entry : incoming) {
            if (&entry == &winner) continue;
            rule == DuplicateRule::error ? target_.select(entry.row, repeats_) : skip(entry.row);
        }
        if (old.empty()) return;
        const bool overwrites = this->overwrites(old);
        const bool has_same_cursor = old.size() == 1 && old[0].digest == winner.digest;
        if (!overwrites && rule == DuplicateRule::skip) return skip(winner.row);
        if (!overwrites && !(table_.cursor && has_same_cursor))
            return target_.select(winner.row, taken_);
        // Another row under an old number is a duplicate.
        if (!overwrites && table_.cursor->reused_numbers().empty()) return skip(winner.row);
        if (!has_same_cursor) return overwrite(winner.row, old);
        target_.select(winner.row, unsure_);
        target_.select(old[0].row, unsure_);
    }

    bool overwrites(const Entries& old) const {
        return plan_.rule == DuplicateRule::overwrite ||
               std::ranges::all_of(old,
                                   [&](const KeyEntry& entry) { return is_replaced(entry.row); });
    }

    void join_rows() {
        const Strings compared = collect(plan_.compared(plan_.written), &Column::name);
        KeyIndex incoming;
        KeyIndex old;
        index(incoming_, plan_.key, compared, &unsure_,
              [&](Entries& entries) { incoming.add(entries); });
        index(old_, plan_.key, compared, &unsure_, [&](Entries& entries) { old.add(entries); });
        KeyIndex::join(std::array{&incoming, &old}, [&](std::span<const Entries> groups) {
            const KeyEntry& row = groups[0].at(0);
            const bool is_equal = row.digest == groups[1].at(0).digest;
            if (!overwrites(groups[1]))
                return is_equal ? skip(row.row) : target_.select(row.row, taken_);
            if (!is_equal) return overwrite(row.row, groups[1]);
            keep(groups[1][0].row);
            target_.kill(row.row);
            ++table_.rows.unchanged;
        });
    }

    void overwrite(RowId row, const Entries& old) {
        for (const KeyEntry& entry : old) {
            keep(entry.row);
            if (is_history_) {
                target_.select(entry.row, ending_);
            } else if (keeps_others_ && &entry == old.data()) {
                successions_.emplace_back(row, RowId{entry.row});
            } else {
                target_.kill(entry.row);
            }
        }
    }

    std::uint64_t position_in_source(RowId row) const {
        std::uint64_t position = row - first_incoming_;
        // Each file leaves an id out.
        for (const LiveFile* file : incoming_)
            position -= file->first + file->file.rows < row ? 1 : 0;
        for (const std::uint64_t gap : staged_.gaps) position += gap <= position ? 1 : 0;
        return position;
    }

    void reject(const Selection& rows, const char* reason) {
        target_.scan(rows, written_, [&](const Batch& batch, std::span<const RowId> ids) {
            for (std::size_t row = 0; row < batch.rows; ++row)
                run_.reject(table_, make_reject(plan_, plan_.written, batch, row,
                                                position_in_source(ids[row]),
                                                {ErrorKind::duplicate, reason}));
        });
        target_.kill(rows);
    }

    /// The old version of a rejected row stays.
    void spare_rejected() {
        if (table_.rows.rejected == 0 || !spares_rejected(plan_) || size_of(replaced_) == 0) return;
        if (table_.has_unread_key || table_.rejected_keys.size() < table_.rows.rejected) {
            note_unread_keys(run_, table_);
            return replaced_.clear();
        }
        KeyIndex spared;
        KeyIndex old;
        for (const Batch& key : table_.rejected_keys) {
            if (key.rows > 0) spared.add(key_entries(key, plan_.key.size()));
        }
        index(old_, plan_.key, {}, &replaced_, [&](Entries& entries) { old.add(entries); });
        KeyIndex::join(std::array{&spared, &old}, [&](std::span<const Entries> groups) {
            for (const KeyEntry& entry : groups[0].empty() ? Entries() : groups[1]) keep(entry.row);
        });
    }

    /// A row that takes another's place keeps the columns that the load does not write.
    void carry_over() {
        if (successions_.empty()) return;
        target_.require_all_writable();
        SnapshotRows whole(target_, plan_);
        std::ranges::sort(successions_, {}, &std::pair<RowId, RowId>::second);
        const Table size = target_.metadata().described();
        const std::size_t row_bytes =
            size.estimated_bytes / (*size.estimated_rows + 1) + 24 * size.columns.size();
        target_.write(target_.writable(), [&](const WorkingTable::Sink& take) {
            for (const auto some :
                 successions_ | std::views::chunk(run_.budget.memory / row_bytes + 1)) {
                const auto earlier =
                    collect(some, [](const auto& pair) { return std::optional(pair.second); });
                take(whole.completed(
                    collect(plan_.written, &Column::name),
                    target_.fetch(collect(some, &std::pair<RowId, RowId>::first), written_),
                    earlier));
            }
        });
        for (const auto& [row, earlier] : successions_) target_.kill(row), target_.kill(earlier);
    }

    void tidy_incoming() {
        std::erase_if(incoming_, [&](const LiveFile* file) {
            if (file->live_rows() == 0) return target_.remove(*file), true;
            const bool is_small = std::cmp_less(file->file.bytes, mebibyte);
            return file->file.spec_id != no_spec &&
                   file->dead.size() <= (is_small ? 0 : file->live_rows() / 20);
        });
        if (!incoming_.empty()) target_.rewrite(incoming_);
    }

    Run& run_;
    TableRun& table_;
    const TablePlan& plan_;
    WorkingTable& target_;
    const Staged& staged_;
    KeyIndex& doomed_;
    const Fields written_;
    const bool is_history_;
    /// The table has columns that the load does not write.
    const bool keeps_others_;

    Files old_;
    Files incoming_;
    RowId first_incoming_ = 0;
    /// The old rows that go unless something keeps them, and those that get an end.
    Selection replaced_;
    Selection ending_;
    /// Pairs of rows that must be compared.
    Selection unsure_;
    /// Incoming rows to reject.
    Selection repeats_;
    Selection taken_;
    /// Incoming rows, each with the one whose place it takes.
    std::vector<std::pair<RowId, RowId>> successions_;
};

}  // namespace

void merge(Run& run, TableRun& table, WorkingTable& target, const Staged& staged,
           KeyIndex& doomed) {
    Merger(run, table, target, staged, doomed).run();
}

}  // namespace rowhaul::iceberg
