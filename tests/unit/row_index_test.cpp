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
    for (int batch = 0; batch < 2; ++batch) {
        const auto hashes = any_hashes();
        std::vector<std::uint64_t> values;
        for (const std::uint64_t hash : hashes) left[hash].push_back(values.emplace_back(count++));
        index.add(hashes, values);
    }
    index.seal();
    EXPECT_EQ(index.size(), count);

    const auto asked = any_hashes();
    const auto claims = index.claim(asked);
    for (std::size_t i = 0; i < asked.size(); ++i) {
        ASSERT_EQ(claims[i].is_found, left.contains(asked[i]));
        if (!claims[i].is_found) continue;
        ASSERT_EQ(claims[i].is_repeated, left[asked[i]].empty());
        if (claims[i].is_repeated) continue;
        EXPECT_EQ(std::erase(left[asked[i]], claims[i].value), 1U);
    }

    const auto others = any_hashes();
    std::vector<std::size_t> missing;
    std::vector<std::size_t> unclaimed;
    for (std::size_t i = 0; i < others.size(); ++i) {
        const auto found = left.find(others[i]);
        if (found == left.end())
            missing.push_back(i);
        else if (!found->second.empty())
            unclaimed.push_back(i);
    }
    EXPECT_EQ(index.missing_among(others), missing);
    EXPECT_EQ(index.unclaimed_among(others), unclaimed);
    std::vector<std::uint64_t> values;
    for (const auto& [hash, own] : left) values.insert(values.end(), own.begin(), own.end());
    EXPECT_TRUE(std::ranges::is_permutation(index.unclaimed_values(), values));
    EXPECT_EQ(index.unclaimed(), values.size());
}

}  // namespace
}  // namespace rowhaul::test::row_index_tests
