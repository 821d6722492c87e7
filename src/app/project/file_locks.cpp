#include "app/project/file_locks.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace rowhaul::project {

FileLocks::Lock::Lock(FileLocks& locks, Files files, const std::stop_token& cancel)
    : locks_(locks), files_(std::move(files)) {
    std::unique_lock lock(locks.mutex_);
    locks.freed_.wait(lock, cancel, [&] { return locks.is_free(files_); });
    if (cancel.stop_requested()) fail(ErrorKind::cancelled, "cancelled");
    locks.held_.insert(&files_);
}

FileLocks::Lock::~Lock() {
    const std::scoped_lock lock(locks_.mutex_);
    locks_.held_.erase(&files_);
    locks_.freed_.notify_all();
}

bool FileLocks::is_free(const Files& wanted) const {
    const auto disturbs = [](const Files& writer, const Files& other) {
        return !writer.written.empty() &&
               (writer.written == other.written || writer.written == other.read);
    };
    return std::ranges::none_of(held_, [&](const Files* held) {
        return disturbs(*held, wanted) || disturbs(wanted, *held);
    });
}

}  // namespace rowhaul::project
