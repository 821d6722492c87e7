#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "base/handle.hpp"

namespace rowhaul {

using OpenFile = Handle<std::FILE, std::fclose>;

/// Fails with `errno`, unless what was done to the file has `succeeded`.
void check_noted(bool succeeded, const std::filesystem::path& path);

/// Sorted hashes, of which each stands for one row.
class RowHashes {
public:
    explicit RowHashes(std::span<const std::uint64_t> sorted)
        : sorted_(sorted), taken_(sorted.size()) {}

    /// Whether it had one that was not yet taken.
    bool take(std::uint64_t hash);
    bool is_taken(std::size_t place) const { return taken_[place]; }

private:
    std::span<const std::uint64_t> sorted_;
    std::vector<bool> taken_;
};

/// The hashes of rows that were sent, and that a usual run no longer reads. Runs add to the file's
/// end, and only one that meets such a row reads it.
class SentArchive {
public:
    /// What follows the first `count` is from a run that failed.
    SentArchive(std::filesystem::path path, std::uint64_t count)
        : path_(std::move(path)), count_(count) {}

    bool take(std::uint64_t hash);
    void add(std::uint64_t hash);
    /// Brings what was added to disk.
    void close();
    std::uint64_t count() const { return count_; }

private:
    struct Unmapper {
        std::size_t bytes;
        void operator()(std::uint64_t* hashes) const;
    };

    void check_size() const;
    void sort_a_copy();

    std::filesystem::path path_;
    std::uint64_t count_;
    OpenFile added_;
    std::unique_ptr<std::uint64_t, Unmapper> copy_;
    std::optional<RowHashes> sorted_;
};

}  // namespace rowhaul
