#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/handle.hpp"

namespace rowhaul {

/// Maps the hashes of a table's rows to one word each, and notes which have been asked for. Past
/// its share of memory it moves to temporary files, and keeps only two bits for each row. It is
/// then quickest if the rows are asked for in about the order in which they were added.
class RowIndex {
public:
    struct Claim {
        bool is_found = false;
        /// Every entry with the hash had been claimed before.
        bool is_repeated = false;
        std::uint64_t value = 0;
    };

    RowIndex(std::uint64_t expected_rows, std::size_t memory);
    /// Whether memory or the temporary folder can hold it.
    static bool has_room(std::uint64_t expected_rows, std::size_t memory);

    /// Any thread, until `seal`.
    void add(std::span<const std::uint64_t> hashes, std::span<const std::uint64_t> values);
    void seal();

    /// Any thread. For each hash, takes one of its entries that nobody has taken.
    std::vector<Claim> claim(std::span<const std::uint64_t> hashes);
    /// Any thread. The places of those hashes that have an entry, or of those that have none.
    std::vector<std::size_t> places_of(std::span<const std::uint64_t> hashes, bool found) const;
    using Words = std::span<const std::uint64_t>;
    /// Calls `take` with some of their hashes and values at a time.
    void visit_unclaimed(const std::function<void(Words, Words)>& take) const;

    std::uint64_t size() const { return size_; }
    std::uint64_t unclaimed() const { return size_ - claims_; }

private:
    struct Entry {
        std::uint64_t hash;
        std::uint64_t value;
        /// Its place in the order of adding.
        std::uint64_t number;
    };
    struct Block {
        std::uint64_t first;
        std::size_t entries;
    };
    class File {
    public:
        Block append(std::span<const Entry> entries);
        void read(const Block& block, Entry* to) const;

    private:
        Handle<std::FILE, std::fclose> file_;
        std::uint64_t entries_ = 0;
    };
    class Neighbours;
    /// The entries whose hashes start alike.
    struct Part {
        std::vector<Entry> entries;
        /// Once it is sealed, one block that holds them all, or none.
        std::vector<Block> spilled;
        /// Where each bucket starts, and where the last ends.
        std::vector<std::uint32_t> buckets;

        std::size_t bucket_of(std::uint64_t hash) const {
            return (hash & 0xFFFFFFFF) * (buckets.size() - 1) >> 32;
        }
    };

    static constexpr int part_bits = 10;
    static std::size_t part_of(std::uint64_t hash) { return hash >> (64 - part_bits); }

    void spill(Part& part);
    std::span<const Entry> entries_of(const Part& part, std::size_t first, std::size_t end,
                                      std::vector<Entry>& scratch) const;
    /// Calls `visit` with a hash's place and an entry of it, until it is true.
    template <class Visit>
    void look_up(std::span<const std::uint64_t> hashes, Visit visit) const;
    bool is_claimed(std::uint64_t number) const {
        return (claimed_[number / 64] >> number % 64 & 1) != 0;
    }

    std::vector<Part> parts_;
    const std::size_t part_capacity_;
    std::mutex mutex_;
    File by_hash_;
    /// All entries once more, if they were not expected to fit in memory.
    std::optional<File> in_order_;
    std::uint64_t size_ = 0;
    std::vector<std::atomic<std::uint64_t>> claimed_;
    std::atomic<std::uint64_t> claims_ = 0;
};

}  // namespace rowhaul
