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
/// its share of memory it moves to a temporary file, and keeps only two bits for each row.
class RowIndex {
public:
    struct Claim {
        bool is_found = false;
        /// Every entry with the hash had been claimed before.
        bool is_repeated = false;
        std::uint64_t value = 0;
    };

    RowIndex(std::uint64_t expected_rows, std::size_t memory);

    /// Any thread, until `seal`.
    void add(std::span<const std::uint64_t> hashes, std::span<const std::uint64_t> values);
    void seal();

    /// Any thread. For each hash, takes one of its entries that nobody has taken.
    std::vector<Claim> claim(std::span<const std::uint64_t> hashes);
    /// Any thread. The places of those hashes that have such an entry.
    std::vector<std::size_t> unclaimed_among(std::span<const std::uint64_t> hashes) const;
    /// The same of those that have no entry at all.
    std::vector<std::size_t> missing_among(std::span<const std::uint64_t> hashes) const;
    std::vector<std::uint64_t> unclaimed_values() const;

    std::uint64_t size() const { return size_; }
    std::uint64_t unclaimed() const { return size_ - claims_; }

private:
    struct Entry {
        std::uint64_t hash;
        std::uint64_t value;
    };
    struct Block {
        std::uint64_t offset;
        std::size_t entries;
    };
    /// The entries whose hashes start alike.
    struct Part {
        std::vector<Entry> entries;
        /// Once it is sealed, one block that holds them all, or none.
        std::vector<Block> spilled;
        /// Where each bucket starts, and where the last ends.
        std::vector<std::uint32_t> buckets;
        /// How many entries the parts before it have.
        std::uint64_t first = 0;

        std::size_t bucket_of(std::uint64_t hash) const {
            return (hash & 0xFFFFFFFF) * (buckets.size() - 1) >> 32;
        }
    };

    static constexpr int part_bits = 10;
    static std::size_t part_of(std::uint64_t hash) { return hash >> (64 - part_bits); }

    void spill(Part& part);
    void read(const Block& block, Entry* to) const;
    std::span<const Entry> entries_of(const Part& part, std::size_t first, std::size_t end,
                                      std::vector<Entry>& scratch) const;
    /// Calls `visit` with a hash's place, an entry of it and that one's number, until it is true.
    template <class Visit>
    void look_up(std::span<const std::uint64_t> hashes, Visit visit) const;
    bool is_claimed(std::uint64_t number) const {
        return (claimed_[number / 64] >> number % 64 & 1) != 0;
    }

    std::vector<Part> parts_;
    const std::size_t part_capacity_;
    std::mutex mutex_;
    Handle<std::FILE, std::fclose> file_;
    std::uint64_t file_bytes_ = 0;
    std::uint64_t size_ = 0;
    std::vector<std::atomic<std::uint64_t>> claimed_;
    std::atomic<std::uint64_t> claims_ = 0;
};

}  // namespace rowhaul
