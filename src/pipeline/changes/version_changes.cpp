#include "pipeline/changes/own_rows.hpp"
#include "pipeline/changes/table_changes.hpp"

namespace rowhaul {
namespace {

/// Only the current rows count as the sync's own.
class VersionChanges : public TableChanges {
public:
    using TableChanges::TableChanges;

    void apply(const NetChanges& net, const Batch& before, const Batch& after,
               RowCounts& counts) override {
        images_.count_in(counts);
        if (net.truncates && ends_rows_) {
            require_own(own_, number_, target.end_all(net.truncated_at));
            own_.count = 0;
        }
        if (net.events.empty()) return;
        const EventRound round = converted_events(images_, net, before, after, ends_rows_);
        const VersionChains chains = round.chains(round.events, is_history_);
        // Before the rows that have their values are gone.
        const auto first = versions_of(round, chains.first);
        const auto later = versions_of(round, chains.later);
        end_keys(round, chains.leading_ends);
        for (const Versions& some : first) put(some);
        end_keys(round, chains.trailing_ends);
        for (const Versions& some : later) target.hold(some.rows);
        *own_.count +=
            std::ranges::count_if(chains.later, [](const auto& version) { return !version.end; });
    }

    void remove(std::span<const RowId> rows, std::int64_t time) override {
        if (ends_rows_) end(rows, Times(rows.size(), time));
    }

    void update(std::span<const RowId> rows, const Strings& columns, const Batch& values,
                std::int64_t time) override {
        Versions next{target.completed(columns, values, Origins(rows.begin(), rows.end())),
                      Times(rows.size(), time)};
        if (is_history_) {
            set_times(next.rows, plan.start_column, next.starts);
            // Their keys may be among the columns.
            end(rows, next.starts);
        } else {
            for (const RowId row : rows) target.kill(row);
            note_deleted(own_, rows.size());
        }
        put(next);
    }

private:
    using Times = std::vector<std::optional<std::int64_t>>;
    struct Versions {
        Batch rows;
        Times starts;
    };

    void set_times(Batch& rows, const std::string& column, const Times& times) const {
        const std::size_t place = place_among(all_, column);
        auto values = std::make_shared<Values>(all_[place].type);
        Constant stamp;
        std::optional<std::int64_t> last;
        for (const auto& time : times) {
            if (time && std::exchange(last, time) != time) stamp = make_stamp(*time, all_[place]);
            time ? values->push_from(*stamp.value, 0) : values->push_null();
        }
        rows.columns[place] = std::move(values);
    }

    /// One for each group of the round's rows that has any.
    std::vector<Versions> versions_of(const EventRound& round,
                                      std::span<const VersionChains::Version> versions) {
        std::vector<Versions> all;
        for (std::size_t group = 0; group < round.rows.size(); ++group) {
            RowNumbers numbers;
            RowNumbers old_keys;
            Times starts;
            Times ends;
            for (const auto& [place, end] : versions) {
                const RowEvent& event = round.events[place];
                if (EventRound::group_of(event) != group) continue;
                numbers.push_back(event.after);
                old_keys.push_back(event.origin);
                starts.emplace_back(event.time);
                ends.push_back(end);
            }
            if (numbers.empty()) continue;
            const Batch written = round.rows[group].written.take(numbers);
            Batch rows;
            if (group == 0) {
                rows = whole_rows(
                    written, {},
                    is_history_ ? Origins()
                                : first_with({picked(written.columns, table_.key), written.rows}));
            } else {
                std::vector<std::size_t> usable;
                const Origins origins =
                    first_with(images_.identities(round.before, old_keys, usable));
                if (usable.size() < origins.size() ||
                    std::ranges::contains(origins, std::optional<RowId>()))
                    throw ResyncRequired(
                        {number_},
                        "the target lacks a row, and the log leaves out some of its values", true);
                rows = whole_rows(written, round.net.incomplete[group - 1].left_out, origins);
            }
            if (is_history_)
                set_times(rows, plan.start_column, starts),
                    set_times(rows, plan.target.end_column, ends);
            all.push_back({std::move(rows), std::move(starts)});
        }
        return all;
    }

    void end(std::span<const RowId> rows, const Times& times) {
        if (rows.empty()) return;

        target.hold(ended(plan, all_, target.fetch(rows, collect(all_, &Column::name)),
                          [&](std::size_t row) { return *times[row]; }));
        for (const RowId row : rows) target.kill(row);
        note_deleted(own_, rows.size());
    }

    void end_keys(const EventRound& round, std::span<const VersionChains::End> ends) {
        // The keys of deleted rows come last, after those of each group.
        for (std::size_t group = 0; group <= round.rows.size(); ++group) {
            const bool are_old = group == round.rows.size();
            RowNumbers numbers;
            Times times;
            for (const auto& [place, is_old_key, time] : ends) {
                const RowEvent& event = round.events[place];
                if (is_old_key ? !are_old : EventRound::group_of(event) != group) continue;
                numbers.push_back(is_old_key ? event.before : event.after);
                times.emplace_back(time);
            }
            if (numbers.empty()) continue;
            std::vector<std::size_t> kept = numbers;
            const Batch keys = are_old
                                   ? images_.identities(round.before, numbers, kept)
                                   : Batch{picked(round.rows[group].written.columns, table_.key),
                                           round.rows[group].written.rows};
            if (are_old) times = picked(times, kept);
            RowIds rows;
            Times their_times;
            for (const auto& [key, row, is_ended] : finder_->find(keys.take(kept))) {
                if (!is_ended) rows.push_back(row), their_times.push_back(times[key]);
            }
            end(rows, their_times);
        }
    }

    /// In a history, a row that equals its key's current one makes no version.
    void put(const Versions& next) {
        const auto found = finder_->find(key_of_whole(next.rows));
        if (!is_history_) {
            for (const auto& each : found) target.kill(each.row);
            note_deleted(own_, std::ranges::count(found, false, &RowFinder::Found::is_ended));
            *own_.count += next.rows.rows;
            return target.hold(next.rows);
        }
        const Strings compared = collect(plan.compared(plan.written), &Column::name);
        const Batch current = target.fetch(collect(found, &RowFinder::Found::row), compared);
        const auto places =
            collect(compared, [&](const std::string& name) { return place_among(all_, name); });
        std::vector<bool> is_known(next.rows.rows);
        RowIds outdated;
        Times times;
        for (std::size_t i = 0; i < found.size(); ++i) {
            const std::size_t row = found[i].key;
            is_known[row] = true;
            for (std::size_t column = 0; column < places.size() && is_known[row]; ++column) {
                const Values& values = next.rows[places[column]];
                is_known[row] = values.is_null(row) == current[column].is_null(i) &&
                                values.raw(row) == current[column].raw(i);
            }
            if (!is_known[row]) outdated.push_back(found[i].row), times.push_back(next.starts[row]);
        }
        end(outdated, times);
        auto fresh = up_to(next.rows.rows);
        std::erase_if(fresh, [&](std::size_t row) { return is_known[row]; });
        *own_.count += fresh.size();
        target.hold(next.rows.take(fresh));
    }

    const bool is_history_ = plan.mode == Mode::history;
    const bool ends_rows_ = plan.job.deletes != Deletes::ignore;
};

}  // namespace

std::unique_ptr<TableChanges> version_changes(EditableTable& target, const SyncedTable& table,
                                              std::size_t number, OwnRows& own, Rejects& rejects) {
    return std::make_unique<VersionChanges>(target, table, number, own, rejects);
}

}  // namespace rowhaul
