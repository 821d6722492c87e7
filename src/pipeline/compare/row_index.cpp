#include "pipeline/compare/row_index.hpp"

#include <unistd.h>
#include <filesystem>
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

RowIndex::Block RowIndex::File::append(std::span<const Entry> entries) {
    if (!file_) file_.reset(open_nameless_file());
    const std::size_t count = entries.size();
    if (!file_ || std::fwrite(entries.data(), sizeof(Entry), count, file_.get()) != count ||
        std::fflush(file_.get()) != 0)
        fail_to_keep_hashes();
    return {std::exchange(entries_, entries_ + count), count};
}

void RowIndex::File::read(const Block& block, Entry* to) const {
    const std::size_t bytes = block.entries * sizeof(Entry);
    const auto offset = static_cast<off_t>(block.first * sizeof(Entry));
    if (std::cmp_not_equal(pread(fileno(file_.get()), to, bytes, offset), bytes))
        fail_to_keep_hashes();
}

/// The entries that were added just after the last one found. They spare most reads of the file.
class RowIndex::Neighbours {
public:
    explicit Neighbours(const RowIndex& index) : index_(index) {}

    std::span<const Entry> next() const {
        return std::span(loaded_).subspan(place_, std::min(reach, loaded_.size() - place_));
    }

    void found(std::uint64_t number) {
        // One entry alone may be a row that has moved.
        const bool is_in_order = number - std::exchange(last_, number) - 1 < reach;
        const std::uint64_t place = loaded_.empty() ? window : number + 1 - loaded_[0].number;
        if (place < loaded_.size()) {
            place_ = place;
        } else if (is_in_order && index_.in_order_) {
            loaded_.resize(std::min(window, index_.size_ - number - 1));
            index_.in_order_->read({number + 1, loaded_.size()}, loaded_.data());
            place_ = 0;
        }
    }

private:
    static constexpr std::size_t reach = 16;
    static constexpr std::size_t window = 512;

    const RowIndex& index_;
    std::vector<Entry> loaded_;
    std::size_t place_ = 0;
    std::uint64_t last_ = 0;
};

RowIndex::RowIndex(std::uint64_t expected_rows, std::size_t memory)
    : parts_(1 << part_bits),
      part_capacity_(std::max(memory / sizeof(Entry) >> part_bits, std::size_t{16})) {
    for (Part& part : parts_)
        part.entries.reserve(std::min(part_capacity_, (expected_rows >> part_bits) * 5 / 4));
    if (expected_rows > memory / sizeof(Entry)) in_order_.emplace();
}

bool RowIndex::has_room(std::uint64_t expected_rows, std::size_t memory) {
    std::error_code failure;
    const auto space = std::filesystem::space(temporary_folder(), failure);
    // Each entry is written in order, by its part, and by its bucket.
    return expected_rows <= memory / sizeof(Entry) ||
           (!failure && space.available / 4 > expected_rows * sizeof(Entry));
}

void RowIndex::spill(Part& part) {
    part.spilled.push_back(by_hash_.append(part.entries));
    part.entries.clear();
}

void RowIndex::add(std::span<const std::uint64_t> hashes, std::span<const std::uint64_t> values) {
    std::vector<Entry> entries(hashes.size());
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < hashes.size(); ++i) {
        entries[i] = {hashes[i], values[i], size_++};
        Part& part = parts_[part_of(hashes[i])];
        if (part.entries.size() == part_capacity_) spill(part);
        part.entries.push_back(entries[i]);
    }
    if (in_order_ && !entries.empty()) in_order_->append(entries);
}

void RowIndex::seal() {
    std::vector<Entry> all;
    for (Part& part : parts_) {
        all = part.entries;
        const auto blocks = std::exchange(part.spilled, {});
        for (const Block& block : blocks) {
            all.resize(all.size() + block.entries);
            by_hash_.read(block, &all[all.size() - block.entries]);
        }
        // A bucket takes one look into memory, or one read of the file.
        part.buckets.assign(all.size() / (blocks.empty() ? 4 : 32) + 2, 0);
        for (const Entry& entry : all) ++part.buckets[part.bucket_of(entry.hash)];
        std::inclusive_scan(part.buckets.begin(), part.buckets.end(), part.buckets.begin());
        part.entries.resize(all.size());
        for (const Entry& entry : all)
            part.entries[--part.buckets[part.bucket_of(entry.hash)]] = entry;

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
    by_hash_.read({part.spilled[0].first + first, scratch.size()}, scratch.data());
    return scratch;
}

template <class Visit>
void RowIndex::look_up(std::span<const std::uint64_t> hashes, Visit visit) const {
    constexpr std::size_t ahead = 8;
    std::vector<Entry> scratch;
    Neighbours neighbours(*this);
    for (std::size_t i = 0; i < hashes.size(); ++i) {
        const auto settles = [&](std::span<const Entry> entries) {
            const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
                return entry.hash == hashes[i] && visit(i, entry);
            });
            if (found != entries.end()) neighbours.found(found->number);
            return found != entries.end();
        };
        if (settles(neighbours.next())) continue;
        const std::uint64_t coming = hashes[std::min(i + ahead, hashes.size() - 1)];
        if (const Part& next = parts_[part_of(coming)]; next.spilled.empty())
            __builtin_prefetch(next.entries.data() + next.buckets[next.bucket_of(coming)]);
        const Part& part = parts_[part_of(hashes[i])];
        const std::size_t bucket = part.bucket_of(hashes[i]);
        settles(entries_of(part, part.buckets[bucket], part.buckets[bucket + 1], scratch));
    }
}

std::vector<RowIndex::Claim> RowIndex::claim(std::span<const std::uint64_t> hashes) {
    std::vector<Claim> claims(hashes.size());
    std::uint64_t taken = 0;
    look_up(hashes, [&](std::size_t place, const Entry& entry) {
        const std::uint64_t bit = std::uint64_t{1} << entry.number % 64;
        const bool was_free = (claimed_[entry.number / 64].fetch_or(bit) & bit) == 0;
        claims[place] = {true, !was_free, entry.value};
        taken += was_free ? 1 : 0;
        return was_free;
    });
    claims_ += taken;
    return claims;
}

std::vector<std::size_t> RowIndex::places_of(std::span<const std::uint64_t> hashes,
                                             bool found) const {
    std::vector<bool> has_entry(hashes.size());
    look_up(hashes, [&](std::size_t place, const Entry&) { return has_entry[place] = true; });
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < hashes.size(); ++place) {
        if (has_entry[place] == found) places.push_back(place);
    }
    return places;
}

void RowIndex::visit_unclaimed(const std::function<void(Words, Words)>& take) const {
    std::vector<Entry> scratch;
    for (const Part& part : parts_) {
        std::vector<std::uint64_t> hashes;
        std::vector<std::uint64_t> values;
        for (const Entry& entry : entries_of(part, 0, part.buckets.back(), scratch)) {
            if (is_claimed(entry.number)) continue;
            hashes.push_back(entry.hash);
            values.push_back(entry.value);
        }
        take(hashes, values);
    }
}

}  // namespace rowhaul
