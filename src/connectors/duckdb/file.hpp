#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>

#include "api/activity.hpp"
#include "base/table_locks.hpp"
#include "connectors/duckdb/library.hpp"

namespace rowhaul::duckdb {

struct Settings {
    /// How long to wait for another rowhaul to close the file.
    std::chrono::milliseconds wait = std::chrono::seconds(10);
    /// DuckDB's own.
    std::map<std::string, std::string> native;
};

/// An open database. It closes, and so frees its file, with its last connection.
struct Instance {
    OwnedConnection connect() const;
    /// While rows are fed in, each connection does its own work. It would otherwise spin while one
    /// of DuckDB's threads does that.
    void count_feeders(int change);

    /// Tells other processes that it is rowhaul that has the file.
    std::unique_ptr<TableLocks> mark;
    OwnedDatabase database;
    bool is_read_only = false;
    std::map<std::string, std::string> settings;
    std::mutex counting;
    int feeders = 0;
};

/// A database file. DuckDB gives it to one writing process at a time, so all of this process's
/// connections share one instance.
class File : public std::enable_shared_from_this<File> {
public:
    explicit File(std::filesystem::path path);
    /// The same object for as long as any holds it.
    static std::shared_ptr<File> at(const std::filesystem::path& path);

    const std::filesystem::path& path() const { return path_; }
    /// Waits for whoever has the file, and then fails with `busy`.
    std::shared_ptr<Instance> open(const Settings& settings, const std::atomic<bool>& interrupted);
    /// An empty one in memory, which stands for a file that is not there yet.
    std::shared_ptr<Instance> open_blank(const Settings& settings) const;
    /// The limit starts low, since DuckDB would fill it with its cache. False if it cannot grow.
    bool raise_memory_limit(const Instance& instance);

    void note_transaction(const void* connection, bool is_open);
    std::vector<OpenTransaction> open_transactions() const;

    /// While there is none, the file is opened read-only, so that other programs can read it too.
    std::atomic<int> writers = 0;

private:
    std::unique_ptr<Instance> start(const std::string& path, const Settings& settings,
                                    bool is_read_only) const;
    std::shared_ptr<Instance> try_open(const Settings& settings);

    const std::filesystem::path path_;
    std::atomic<std::uint64_t> memory_limit_;
    std::mutex opening_;
    std::weak_ptr<Instance> instance_;
    /// Also while it is being closed.
    std::atomic<bool> is_open_ = false;

    mutable std::mutex noting_;
    std::map<const void*, std::chrono::system_clock::time_point> transactions_;
};

}  // namespace rowhaul::duckdb
