#include <set>

#include "base/format.hpp"
#include "connectors/postgres/log/lookahead.hpp"
#include "sql/store/diff_store.hpp"
#include "support.hpp"

namespace rowhaul::test::verify_tests {
namespace {

const Type text{.kind = Kind::text};

/// Whether the two are found equal, as their servers print them.
bool are_equal(const Type& source, const std::string& from, const Type& target,
               const std::string& to) {
    Bytes one;
    Bytes other;
    return CanonicalForm::of_source(source, target).of(values_of(text, {from}), 0, one) ==
           CanonicalForm::of_target(source, target, target).of(values_of(text, {to}), 0, other);
}

/// One of a few numbers, in one of many spellings.
std::string any_spelling() {
    return any_of(Strings{"", "-", "+"}) + any_of(Strings{"0", "1", "10", "1000"}) +
           any_of(Strings{"", "", ".0", ".10", ".1", ".01"}) +
           any_of(Strings{"", "", "e1", "E+3", "e-1"});
}

PROPERTY(CanonicalForm, NumbersAreEqualJustIfTheirValuesAre) {
    const Type number = decimal_type(0, 0);
    const std::string one = any_spelling();
    const std::string other = any_spelling();
    EXPECT_EQ(are_equal(number, one, number, other),
              test::canonical_number(one) == test::canonical_number(other))
        << one << " and " << other;
}

PROPERTY(CanonicalForm, TextEqualsAnIntegerOnlyAsItsDigits) {
    const std::string digits = any_of(Strings{"0", "1", "-1", "10", "1000"});
    const std::string held = any_spelling();
    EXPECT_EQ(are_equal(integer_type(64), digits, text, held), held == digits) << held;
}

PROPERTY(CanonicalForm, NeighbouringDoublesDiffer) {
    const Type real{.kind = Kind::float64};
    const double value = any_double();
    const std::string printed = formatted("{}", value);
    EXPECT_TRUE(are_equal(real, printed, real, formatted("{:.17e}", value)));
    EXPECT_FALSE(
        are_equal(real, printed, real, formatted("{}", std::nextafter(value, value > 0 ? -1 : 1))));
}

using TextRow = std::pair<std::string, std::string>;
using TextRows = std::multiset<TextRow>;

TextRows any_rows(bool has_key) {
    TextRows rows;
    std::set<std::string> keys;
    for (auto count = between(0, 8); count > 0; --count) {
        const std::string key = any_of(Strings{"", "a", "A", "ab"});
        if (keys.insert(key).second || !has_key)
            rows.emplace(key, any_of(Strings{"", "b", "NULL"}));
    }
    return rows;
}

Batch batch_of(const TextRows& rows) {
    return {{std::make_shared<Values>(values_of(text, collect(rows, &TextRow::first))),
             std::make_shared<Values>(values_of(text, collect(rows, &TextRow::second)))},
            rows.size()};
}

std::size_t count_lacking(const TextRows& some, const TextRows& others) {
    std::vector<TextRow> lacking;
    std::ranges::set_difference(some, others, std::back_inserter(lacking));
    return lacking.size();
}

PROPERTY(DiffStore, CountTheDifferencesAndMarkWhatMendsThem) {
    const bool has_key = coin();
    const TextRows source = any_rows(has_key);
    TextRows target = any_rows(has_key);
    ComparedSide side{.forms = {2, CanonicalForm::of_source(text, text)}};
    side.rows.printed = {{"", text}, {"", text}};
    Comparison comparison{side, side, {"k", "v"}};
    if (has_key) comparison.identity = comparison.key = {0};

    ScratchFile scratch;
    DiffStore odd(scratch, 0, comparison);
    for (const Side which : {Side::source, Side::target}) {
        const Batch batch = batch_of(which == Side::source ? source : target);
        DiffStore::Collector collector(comparison, which);
        RowHasher hasher(side);
        for (std::size_t row = 0; row < batch.rows; ++row) {
            const UInt128 hash = hasher.hash(batch, row);
            collector.add(batch, row, hasher,
                          has_key ? hasher.hash_of_columns(comparison.key) : hash, hash, row);
        }
        odd.add(collector.take());
    }
    TableComparison found;
    odd.classify(DuplicateRule::error, 100, found);
    const std::size_t changed = std::ranges::count_if(source, [&](const TextRow& row) {
        return has_key && !target.contains(row) &&
               std::ranges::contains(target, row.first, &TextRow::first);
    });
    EXPECT_EQ(found.changed, changed);
    EXPECT_EQ(found.missing, count_lacking(source, target) - changed);
    EXPECT_EQ(found.extra, count_lacking(target, source) - changed);
    EXPECT_EQ(found.differences.size(), found.found());

    // A repair deletes all equal rows together, and overwrites by key.
    odd.plan_repair(true);
    const std::vector wanted(source.begin(), source.end());
    const std::vector held(target.begin(), target.end());
    for (const std::size_t row : odd.take_marked(Side::target, batch_of(target)))
        target.erase(held[row]);
    for (const std::size_t row : odd.take_marked(Side::source, batch_of(source))) {
        std::erase_if(
            target, [&](const TextRow& old) { return has_key && old.first == wanted[row].first; });
        target.insert(wanted[row]);
    }
    EXPECT_EQ(target, source);
}

std::string begin_message(std::uint64_t commit_position, std::uint32_t transaction) {
    Bytes message;
    message.put('B');
    message.put_big_endian(commit_position);
    message.fill(8, 0);
    message.put_big_endian(transaction);
    return std::string(message.view());
}

PROPERTY(Lookahead, StopsAtASnapshotJustIfThatIsABeginningOfTheLog) {
    using postgres::FeedItem;
    // Transaction n commits at position n, and the snapshot sees none from `end` on.
    const auto end = static_cast<std::uint32_t>(between(1, 6));
    Strings log;
    Strings hidden;
    std::set<std::uint32_t> seen;
    for (std::uint32_t n = 1; n < 9; ++n) {
        extend(log, Strings{begin_message(n, n), "C"});
        if (n < end)
            between(0, 3) == 0 ? hidden.push_back(std::to_string(n)) : void(seen.insert(n));
    }
    const SnapshotMark mark{end, formatted("1:{}:{}", end, join(hidden, ","))};
    std::size_t fed = 0;
    postgres::Lookahead lookahead([&]() -> FeedItem {
        if (between(0, 4) == 0) return {FeedItem::Form::silence};
        return {FeedItem::Form::message, log.at(fed++)};
    });
    std::size_t given = 0;
    const auto read = [&] {
        do {
            const FeedItem item = lookahead.next();
            if (item.form == FeedItem::Form::silence) continue;
            EXPECT_EQ(item.message, log.at(given++));
        } while (given % 2 == 1);
    };
    const std::size_t head_start = between(0, 2);
    while (given < 2 * head_start) read();
    Approach reached{};
    while ((reached = lookahead.approach(mark, given / 2)) == Approach::short_of) read();
    const bool can_stop =
        (seen.empty() || *seen.rbegin() == seen.size()) && head_start <= seen.size();
    EXPECT_EQ(reached == Approach::at, can_stop);
    EXPECT_TRUE(!can_stop || given == 2 * seen.size());
    // Nothing that was looked at is lost.
    while (given < log.size()) read();
}

}  // namespace
}  // namespace rowhaul::test::verify_tests
