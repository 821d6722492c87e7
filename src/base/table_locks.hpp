#pragma once

#include <filesystem>
#include <string>

namespace rowhaul {

/// Advisory locks on the tables of a file. They are byte ranges of its folder, so they need no
/// file of their own, do not touch SQLite's locks, and end with the process.
class TableLocks {
public:
    explicit TableLocks(std::filesystem::path file) : file_(std::move(file)) {}
    TableLocks(const TableLocks&) = delete;
    ~TableLocks();

    bool try_lock(const std::string& table);

private:
    std::filesystem::path file_;
    int folder_ = -1;
};

}  // namespace rowhaul
