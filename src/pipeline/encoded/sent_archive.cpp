#include "pipeline/encoded/sent_archive.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/fail.hpp"
#include "base/temporary_file.hpp"

namespace rowhaul {

void check_noted(bool succeeded, const std::filesystem::path& path) {
    if (!succeeded) {
        fail("cannot note the rows in {}: {}", path.string(),
             std::generic_category().message(errno));
    }
}

bool RowHashes::take(std::uint64_t hash) {
    const auto alike = std::ranges::equal_range(sorted_, hash);
    // Those that are taken come first.
    const auto free = std::ranges::partition_point(
        alike, [&](const std::uint64_t& each) { return taken_[&each - sorted_.data()]; });
    if (free == alike.end()) return false;
    taken_[free - sorted_.begin()] = true;
    return true;
}

void SentArchive::Unmapper::operator()(std::uint64_t* hashes) const {
    munmap(hashes, bytes);
}

void SentArchive::check_size() const {
    std::error_code absent;
    if (count_ > 0 && (std::filesystem::file_size(path_, absent) / 8 < count_ || absent)) {
        fail(
            "{}, which tells the rows that were sent, is missing or cut short; put it back, or "
            "send all rows again after `rowhaul cursors --reset`",
            path_.string());
    }
}

/// In a mapped file, since it may be larger than memory.
void SentArchive::sort_a_copy() {
    check_size();
    const OpenFile kept(std::fopen(path_.c_str(), "re"));
    const OpenFile scratch(open_nameless_file(path_.parent_path()));
    check_noted(kept && scratch, path_);
    const std::size_t bytes = count_ * 8;
    errno = posix_fallocate(fileno(scratch.get()), 0, static_cast<off_t>(bytes));
    check_noted(errno == 0, path_);
    void* mapped =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(scratch.get()), 0);
    check_noted(mapped != MAP_FAILED, path_);
    copy_ = {static_cast<std::uint64_t*>(mapped), Unmapper{bytes}};
    check_noted(std::fread(mapped, 8, count_, kept.get()) == count_, path_);
    const std::span hashes(copy_.get(), count_);
    std::ranges::sort(hashes);
    sorted_.emplace(hashes);
}

bool SentArchive::take(std::uint64_t hash) {
    if (count_ == 0) return false;
    if (!sorted_) sort_a_copy();
    return sorted_->take(hash);
}

void SentArchive::add(std::uint64_t hash) {
    if (!added_) {
        check_size();
        added_.reset(open_private_file(path_, true));
        check_noted(added_ && ftruncate(fileno(added_.get()), static_cast<off_t>(count_ * 8)) == 0,
                    path_);
    }
    check_noted(std::fwrite(&hash, sizeof hash, 1, added_.get()) == 1, path_);
    ++count_;
}

void SentArchive::close() {
    sorted_.reset();
    copy_.reset();
    if (const OpenFile file = std::move(added_))
        check_noted(std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0, path_);
}

}  // namespace rowhaul
