#include "pipeline/cursors/cursor.hpp"

#include <ranges>

#include "support.hpp"

namespace rowhaul::test::cursor_tests {
namespace {

constexpr std::int64_t minute = 60 * micros_per_second;
constexpr std::int64_t hour = 60 * minute;

bool holds(std::span<const Interval> intervals, std::int64_t number) {
    return std::ranges::any_of(intervals, [&](const Interval& interval) {
        return interval.first <= number && number <= interval.last;
    });
}

PROPERTY(GapFinder, FindsJustTheMissingNumbers) {
    GapFinder finder;
    std::set<std::int64_t> seen;
    for (auto count = between(0, 40); count > 0; --count) {
        const std::int64_t number = between(0, 9) == 0 ? any_integer() : between(-30, 30);
        seen.insert(number);
        finder.add(number);
    }
    const std::vector<Interval> searched{{-25, between(-25, 0)}, {.first = between(-5, 30)}};
    const std::int64_t end = between(-30, 30);
    const Gaps gaps = finder.gaps_in(searched, end);
    EXPECT_TRUE(gaps.complete);
    for (std::int64_t number = -40; number <= 40; ++number) {
        EXPECT_EQ(holds(gaps.intervals, number),
                  number < end && holds(searched, number) && !seen.contains(number));
    }
}

TEST(GapFinder, KeepsTheHighestAndWidestOfTooMany) {
    GapFinder finder;
    for (std::int64_t number = 0; number < 300'000; number += 2) {
        if (number < 1000 || number > 1100) finder.add(number);
    }
    const Gaps gaps = finder.gaps_in(std::vector<Interval>(1), 299'999);
    EXPECT_FALSE(gaps.complete);
    EXPECT_EQ(gaps.intervals.size(), GapFinder::most_gaps);
    EXPECT_TRUE(holds(gaps.intervals, 1050));
    EXPECT_TRUE(holds(gaps.intervals, 299'997));
}

/// A source's table, and a cursor that loads it. Each row has an id of its own.
class Model {
public:
    Model(const Type& type, std::string lookback, bool has_marks)
        : job_{.lookback = std::move(lookback)}, has_marks_(has_marks) {
        plan_.source.table.columns = {{"c", type}};
        plan_.cursor = 0;
    }

    std::int64_t now = 20'000 * micros_per_day;
    /// The next number of the sequence.
    std::int64_t next = 1;

    void insert(std::int64_t value) { rows_.emplace(value, Row{++ids_, ++transactions_}); }
    bool has(std::int64_t value) const { return rows_.contains(value); }
    void remove_from(std::int64_t value) { rows_.erase(rows_.lower_bound(value), rows_.end()); }
    void remove_below(std::int64_t value) { rows_.erase(rows_.begin(), rows_.lower_bound(value)); }
    void restart_server() { server_ += "+"; }

    /// Returns how many rows it read, or nothing if it scanned the table.
    std::optional<std::size_t> run() {
        Activity activity{.now = now};
        if (has_marks_) activity.marks[{}] = {server_, transactions_ + 1, ids_, {{"t", true}}};
        Cursor cursor(job_, plan_, state_.transform(CursorState::from_text), activity);
        cursor.narrow(probe(cursor));
        const CursorScope& scope = cursor.scope();
        std::size_t read = 0;
        for (const auto& [value, row] : rows_) {
            const bool is_chosen =
                value >= scope.start ||
                (scope.written_from ? value >= *scope.written_from &&
                                          row.transaction >= cursor.earlier()->probe.marks->horizon
                                    : holds(scope.gaps, value));
            if (is_chosen) {
                cursor.observe({value, is_time()});
                loaded_.insert(row.id);
                ++read;
            }
            EXPECT_TRUE(loaded_.contains(row.id)) << "lost " << value << " after " << *state_;
        }
        state_ = cursor.next_state().to_text();
        return scope.written_from == lowest_value ? std::nullopt : std::optional(read);
    }

private:
    struct Row {
        std::uint32_t id;
        std::int64_t transaction;
    };

    bool is_time() const { return is_calendar(plan_.source.table.columns[0].type); }

    CursorEvidence probe(const Cursor& cursor) const {
        CursorEvidence evidence = cursor.known_evidence();
        CursorProbe& found = evidence.probe;
        if (is_time()) {
            for (const auto& [value, row] : rows_) {
                if (!has_marks_ && value <= now)
                    found.periods[value - value % stamp_period] += row.id;
            }
            return evidence;
        }
        evidence.next = next;
        if (rows_.empty()) return evidence;
        found.top = rows_.rbegin()->first;
        const HashesByValue before =
            cursor.earlier() ? cursor.earlier()->probe.samples : HashesByValue();
        const auto numbers = sample_numbers(*found.top);
        for (const auto& [value, row] : rows_) {
            if (before.contains(value) && before.at(value) == row.id) evidence.intact = value;
            if (before.contains(value) || std::ranges::contains(numbers, value))
                found.samples.emplace(value, row.id);
        }
        thin_samples(found.samples);
        return evidence;
    }

    JobSpec job_;
    TablePlan plan_;
    bool has_marks_;
    std::multimap<std::int64_t, Row> rows_;
    std::uint32_t ids_ = 0;
    std::int64_t transactions_ = 100;
    std::string server_;
    std::optional<std::string> state_;
    std::set<std::uint32_t> loaded_;
};

PROPERTY(Cursor, MissesNoNumberedRow) {
    // Only marks make up for the gaps that are not kept.
    const bool has_marks = coin();
    const std::int64_t step = has_marks ? between(1, 2) : 1;
    Model model(integer_type(64), "3", has_marks);
    std::vector<std::int64_t> drawn;
    const auto draw = [&] { return std::exchange(model.next, model.next + step); };
    for (auto steps = between(1, 20); steps > 0; --steps) {
        switch (between(0, 9)) {
        case 0: drawn.push_back(draw()); break;
        case 1:
            if (!drawn.empty()) model.insert(drawn.front());
            if (!drawn.empty()) drawn.erase(drawn.begin());
            break;
        case 2:
            if (const auto outlier = 900'000 * between(1, 3); !model.has(outlier))
                model.insert(outlier);
            break;
        case 3:
            model.next = coin() ? 1 : between(1, model.next);
            model.remove_from(model.next);
            drawn.clear();
            break;
        case 4: model.remove_below(between(0, model.next)); break;
        case 5: model.restart_server(); break;
        default:
            for (auto count = between(1, 90); count > 0; --count) model.insert(draw());
        }
        if (coin()) model.run();
    }
    model.run();
    EXPECT_LE(model.run().value_or(1000), 7U);
}

PROPERTY(Cursor, MissesNoStampedRow) {
    Model model(calendar_type(Kind::timestamp), "", coin());
    for (auto steps = between(1, 20); steps > 0; --steps) {
        model.now += between(1, 60) * (coin() ? minute : hour);
        switch (between(0, 7)) {
        case 0: model.restart_server(); break;
        case 1: model.remove_below(model.now - between(0, 30) * hour); break;
        case 2:
            model.run();
            model.now -= between(1, 100) * hour;
            model.insert(model.now - between(0, 12) * hour);
            model.run();
            break;
        default: model.insert(model.now + between(-12, 14) * hour);
        }
        if (coin()) model.run();
    }
    model.run();
    model.now += 300 * hour;
    model.insert(model.now);
    model.run();
    EXPECT_EQ(model.run(), 1U);
}

TEST(CursorScope, TrustsNoTransactionNumberThatWentBackOrMayHaveWrappedAround) {
    const CursorState earlier{.position = 1000,
                              .probe = {.marks = WriteMarks{"s", 500, 1}, .top = 1000}};
    const auto scope_at = [&](std::int64_t horizon) {
        return choose_scope(earlier, 990, {{.marks = WriteMarks{"s", horizon, 2}, .top = 1000}});
    };
    EXPECT_EQ(scope_at(600).start, 990);
    EXPECT_EQ(scope_at(600).written_from, lowest_value);
    EXPECT_EQ(scope_at(499).start, lowest_value);
    EXPECT_EQ(scope_at(500 + (1L << 31)).start, lowest_value);
}

}  // namespace
}  // namespace rowhaul::test::cursor_tests
