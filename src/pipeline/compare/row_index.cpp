#include "pipeline/compare/row_index.hpp"

#include <unistd.h>
#include <numeric>
#include <system_error>

#include "base/fail.hpp"
#include "base/temporary_file.hpp"

namespace rowhaul {
namespace {

[[noreturn]] void fail_to_keep_hashes() {
    fail(ErrorKind::exhausted, "cannot keep the rows' hashes in {} (TMPDIR): {}",
         temporary_folder(), std::generic_category().message(errno));
}

}  // namespace

RowIndex::RowIndex(std::uint64_t expected_rows, std::size_t memory)
    : parts_(1 << part_bits),
      part_capacity_(std::max(memory / sizeof(Entry) >> part_bits, std::size_t{16})) {
    for (Part& part : parts_)
        part.entries.reserve(std::min(part_capacity_, (expected_rows >> part_bits) * 5 / 4));
}

void RowIndex::spill(Part& part) {
    if (!file_) file_.reset(open_nameless_file());
    const std::size_t count = part.entries.size();
    if (!file_ || std::fwrite(part.entries.data(), sizeof(Entry), count, file_.get()) != count ||
        std::fflush(file_.get()) != 0)
        fail_to_keep_hashes();
    part.spilled.push_back({file_bytes_, count});
    file_bytes_ += count * sizeof(Entry);
    part.entries.clear();
}

void RowIndex::read(const Block& block, Entry* to) const {
    const std::size_t bytes = block.entries * sizeof(Entry);
    const auto offset = static_cast<off_t>(block.offset);
    if (std::cmp_not_equal(pread(fileno(file_.get()), to, bytes, offset), bytes))
        fail_to_keep_hashes();
}

void RowIndex::add(std::span<const std::uint64_t> hashes, std::span<const std::uint64_t> values) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < hashes.size(); ++i) {
        Part& part = parts_[part_of(hashes[i])];
        if (part.entries.size() == part_capacity_) spill(part);
        part.entries.push_back({hashes[i], values[i]});
    }
}

void RowIndex::seal() {
    std::vector<Entry> all;
    for (Part& part : parts_) {
        all = part.entries;
        const auto blocks = std::exchange(part.spilled, {});
        for (const Block& block : blocks) {
            all.resize(all.size() + block.entries);
            read(block, &all[all.size() - block.entries]);
        }
        // A bucket takes one look into memory, or one read of the file.
        part.buckets.assign(all.size() / (blocks.empty() ? 4 : 32) + 2, 0);
        for (const Entry& entry : all) ++part.buckets[part.bucket_of(entry.hash)];
        std::inclusive_scan(part.buckets.begin(), part.buckets.end(), part.buckets.begin());
        part.entries.resize(all.size());
        for (const Entry& entry : all)
            part.entries[--part.buckets[part.bucket_of(entry.hash)]] = entry;
        part.first = std::exchange(size_, size_ + all.size());
        if (blocks.empty()) continue;
        spill(part);
        part.entries.shrink_to_fit();
    }
    claimed_ = std::vector<std::atomic<std::uint64_t>>(size_ / 64 + 1);
}

std::span<const RowIndex::Entry> RowIndex::entries_of(const Part& part, std::size_t first,
                                                      std::size_t end,
                                                      std::vector<Entry>& scratch) const {
    if (part.spilled.empty()) return std::span(part.entries).subspan(first, end - first);
    scratch.resize(end - first);
    read({part.spilled[0].offset + first * sizeof(Entry), scratch.size()}, scratch.data());
    return scratch;
}

template <class Visit>
void RowIndex::look_up(std::span<const std::uint64_t> hashes, Visit visit) const {
    constexpr std::size_t ahead = 8;
    std::vector<Entry> scratch;
    for (std::size_t i = 0; i < hashes.size(); ++i) {
        const std::uint64_t coming = hashes[std::min(i + ahead, hashes.size() - 1)];
        if (const Part& next = parts_[part_of(coming)]; next.spilled.empty())
            __builtin_prefetch(next.entries.data() + next.buckets[next.bucket_of(coming)]);
        const Part& part = parts_[part_of(hashes[i])];
        const std::size_t bucket = part.bucket_of(hashes[i]);
        std::uint64_t number = part.first + part.buckets[bucket];
        for (const Entry& entry :
             entries_of(part, part.buckets[bucket], part.buckets[bucket + 1], scratch)) {
            if (entry.hash == hashes[i] && visit(i, entry, number)) break;
            ++number;
        }
    }
}

std::vector<RowIndex::Claim> RowIndex::claim(std::span<const std::uint64_t> hashes) {
    std::vector<Claim> claims(hashes.size());
    std::uint64_t taken = 0;
    look_up(hashes, [&](std::size_t place, const Entry& entry, std::uint64_t number) {
        const std::uint64_t bit = std::uint64_t{1} << number % 64;
        const bool was_free = (claimed_[number / 64].fetch_or(bit) & bit) == 0;
        claims[place] = {true, !was_free, entry.value};
        taken += was_free ? 1 : 0;
        return was_free;
    });
    claims_ += taken;
    return claims;
}

std::vector<std::size_t> RowIndex::unclaimed_among(std::span<const std::uint64_t> hashes) const {
    std::vector<std::size_t> places;
    look_up(hashes, [&](std::size_t place, const Entry&, std::uint64_t number) {
        if (is_claimed(number)) return false;
        places.push_back(place);
        return true;
    });
    return places;
}

std::vector<std::size_t> RowIndex::missing_among(std::span<const std::uint64_t> hashes) const {
    std::vector<bool> found(hashes.size());
    look_up(hashes,
            [&](std::size_t place, const Entry&, std::uint64_t) { return found[place] = true; });
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < found.size(); ++place) {
        if (!found[place]) places.push_back(place);
    }
    return places;
}

std::vector<std::uint64_t> RowIndex::unclaimed_values() const {
    std::vector<std::uint64_t> values;
    std::vector<Entry> scratch;
    for (const Part& part : parts_) {
        std::uint64_t number = part.first;
        for (const Entry& entry : entries_of(part, 0, part.buckets.back(), scratch)) {
            if (!is_claimed(number++)) values.push_back(entry.value);
        }
    }
    return values;
}

}  // namespace rowhaul
