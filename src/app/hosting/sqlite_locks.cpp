#include "app/hosting/sqlite_locks.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdarg>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace rowhaul::hosting {
namespace {

class SqliteFiles {
public:
    int open(const char* path, int flags, int mode) {
        const std::scoped_lock lock(mutex_);
        struct stat status{};
        const auto found = stat(path, &status) == 0 ? idle_.find(id_of(status)) : idle_.end();
        if (found != idle_.end() && (flags & (O_EXCL | O_TRUNC)) == 0) {
            auto& idle = found->second;
            for (auto each = idle.begin(); each != idle.end(); ++each) {
                const int descriptor = *each;
                if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) != (flags & O_ACCMODE)) continue;
                idle.erase(each);
                return descriptor;
            }
        }
        return ::open(path, flags, mode);
    }

    /// SQLite expects one owner for all its locks on a file, so they go through one descriptor.
    int lock(int descriptor, int command, struct flock& range) {
        const std::scoped_lock lock(mutex_);
        range.l_pid = 0;
        return fcntl(owners_.try_emplace(id_of(descriptor), descriptor).first->second,
                     command == F_GETLK ? F_OFD_GETLK : F_OFD_SETLK, &range);
    }

    /// SQLite expects this to end its locks on the file.
    void close(int descriptor) {
        const std::scoped_lock lock(mutex_);
        const Id id = id_of(descriptor);
        if (const auto owner = owners_.extract(id)) {
            struct flock all{.l_type = F_UNLCK};
            fcntl(owner.mapped(), F_OFD_SETLK, &all);
        }
        idle_[id].push_back(descriptor);
        for (auto file = idle_.begin(); file != idle_.end();) {
            const auto& idle = file->second;
            const bool stays = !idle.empty() && is_locked(idle[0]);
            for (const int each : stays ? std::vector<int>() : idle) ::close(each);
            file = stays ? std::next(file) : idle_.erase(file);
        }
    }

private:
    using Id = std::pair<dev_t, ino_t>;

    static Id id_of(const struct stat& status) { return {status.st_dev, status.st_ino}; }
    static Id id_of(int descriptor) {
        struct stat status{};
        fstat(descriptor, &status);
        return id_of(status);
    }
    static bool is_locked(int descriptor) {
        struct flock all{.l_type = F_WRLCK};
        return fcntl(descriptor, F_OFD_GETLK, &all) == 0 && all.l_type != F_UNLCK;
    }

    std::mutex mutex_;
    std::map<Id, int> owners_;
    /// Descriptors that SQLite is done with. It gets them again, so that they do not pile up.
    std::map<Id, std::vector<int>> idle_;
};

/// Never destroyed, since a run may outlast the host's exit handlers.
SqliteFiles* sqlite_files = nullptr;

int open_for_sqlite(const char* path, int flags, int mode) {
    return sqlite_files->open(path, flags, mode);
}

int close_for_sqlite(int descriptor) {
    sqlite_files->close(descriptor);
    return 0;
}

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): it stands in for fcntl.
int control_for_sqlite(int descriptor, int command, ...) {
    std::va_list rest;
    va_start(rest, command);
    void* const argument = va_arg(rest, void*);
    va_end(rest);
    if (command != F_GETLK && command != F_SETLK) return fcntl(descriptor, command, argument);
    return sqlite_files->lock(descriptor, command, *static_cast<struct flock*>(argument));
}

/// Under its usual name, our SQLite is the host's too, and keeps the locks of both in order.
bool is_hosts_sqlite() {
    void* const usual = dlopen("libsqlite3.so.0", RTLD_LAZY | RTLD_NOLOAD);
    if (usual == nullptr) return false;
    const bool is_ours =
        dlsym(usual, "sqlite3_vfs_find") == reinterpret_cast<void*>(sqlite3_vfs_find);
    dlclose(usual);
    return is_ours;
}

}  // namespace

void keep_sqlite_locks_apart() {
    if (is_hosts_sqlite()) return;
    sqlite_files = new SqliteFiles;
    // A child that used its parent's descriptors would share its locks.
    pthread_atfork(nullptr, nullptr, [] { sqlite_files = new SqliteFiles; });
    // The connector's own call would come too late, since finding the file system starts SQLite.
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_vfs* const files = sqlite3_vfs_find("unix");
    const auto replace = [&](const char* name, auto* function) {
        files->xSetSystemCall(files, name, reinterpret_cast<sqlite3_syscall_ptr>(function));
    };
    replace("open", open_for_sqlite);
    replace("close", close_for_sqlite);
    replace("fcntl", control_for_sqlite);
}

}  // namespace rowhaul::hosting
