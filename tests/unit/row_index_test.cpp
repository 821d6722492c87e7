#include "pipeline/compare/row_index.hpp"

#include <map>

#include "support.hpp"

namespace rowhaul::test::row_index_tests {
namespace {

/// Few enough to repeat, and mostly in one part, so that a small index spills.
std::vector<std::uint64_t> any_hashes() {
    std::vector<std::uint64_t> hashes(between(0, 60));
    for (std::uint64_t& hash : hashes) {
        const auto number = static_cast<std::uint64_t>(between(0, 50));
        hash = number * 0x9E37'79B9'7F4A'7C15 >> (number % 5 == 0 ? 0 : 16);
    }
    return hashes;
}

PROPERTY(RowIndex, IsABagFromWhichEachEntryIsTakenOnce) {
    RowIndex index(between(0, 100), coin() ? 0 : 1 << 20);
    std::map<std::uint64_t, std::vector<std::uint64_t>> left;
    std::uint64_t count = 0;
    std::vector<std::uint64_t> added;
    for (int batch = 0; batch < 2; ++batch) {
        const auto hashes = any_hashes();
        added.insert(added.end(), hashes.begin(), hashes.end());
        std::vector<std::uint64_t> values;
        for (const std::uint64_t hash : hashes) left[hash].push_back(values.emplace_back(count++));
        index.add(hashes, values);
    }
    index.seal();
    EXPECT_EQ(index.size(), count);

    // Mostly in the order of adding.
    auto asked = any_hashes();
    std::erase_if(added, [](std::uint64_t) { return between(0, 9) == 5; });
    asked.insert(asked.begin() + between(0, std::ssize(asked)), added.begin(), added.end());
    const auto claims = index.claim(asked);
    for (std::size_t i = 0; i < asked.size(); ++i) {
        ASSERT_EQ(claims[i].is_found, left.contains(asked[i]));
        if (!claims[i].is_found) continue;
        ASSERT_EQ(claims[i].is_repeated, left[asked[i]].empty());
        if (claims[i].is_repeated) continue;
        EXPECT_EQ(std::erase(left[asked[i]], claims[i].value), 1U);
    }

    const auto others = any_hashes();
    for (const bool found : {false, true}) {
        std::vector<std::size_t> places;
        for (std::size_t i = 0; i < others.size(); ++i) {
            if (left.contains(others[i]) == found) places.push_back(i);
        }
        EXPECT_EQ(index.places_of(others, found), places);
    }

    std::uint64_t unclaimed = 0;
    index.visit_unclaimed([&](RowIndex::Words hashes, RowIndex::Words values) {
        for (std::size_t i = 0; i < hashes.size(); ++i, ++unclaimed)
            EXPECT_EQ(std::erase(left[hashes[i]], values[i]), 1U);
    });
    EXPECT_EQ(index.unclaimed(), unclaimed);
    for (const auto& [hash, values] : left) EXPECT_TRUE(values.empty());
}

}  // namespace
}  // namespace rowhaul::test::row_index_tests
