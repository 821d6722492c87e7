#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>

namespace rowhaul::project {

/// Lets the steps of a run take turns at files that have one writer at a time. A step gets all of
/// its files at once, so two steps never wait for each other.
class FileLocks {
public:
    /// Either is empty if it is no such file.
    struct Files {
        std::string read;
        std::string written;
    };

    class Lock {
    public:
        /// Waits. Throws if it is cancelled meanwhile.
        Lock(FileLocks& locks, Files files, const std::stop_token& cancel);
        Lock(const Lock&) = delete;
        ~Lock();

    private:
        FileLocks& locks_;
        Files files_;
    };

private:
    bool is_free(const Files& wanted) const;

    std::mutex mutex_;
    std::condition_variable_any freed_;
    std::set<const Files*> held_;
};

}  // namespace rowhaul::project
