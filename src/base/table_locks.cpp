#include "base/table_locks.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/fail.hpp"
#include "base/strings.hpp"

namespace rowhaul {

TableLocks::~TableLocks() {
    if (folder_ >= 0) close(folder_);
}

bool TableLocks::try_lock(const std::string& table) {
    const auto check = [&](int outcome) {
        if (outcome < 0)
            fail("{}: {}", file_.parent_path().string(), std::generic_category().message(errno));
        return outcome;
    };
    if (folder_ < 0)
        folder_ = check(open(file_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const auto place =
        static_cast<off_t>(hash_of(file_.filename().string() + "/" + lower(table)) >> 2);
    struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = place, .l_len = 1};
    // A folder takes only shared locks. So look for another holder, then lock, one process at a
    // time.
    check(::flock(folder_, LOCK_EX));
    struct flock holder = range;
    check(fcntl(folder_, F_OFD_GETLK, &holder));
    range.l_type = F_RDLCK;
    if (holder.l_type == F_UNLCK) check(fcntl(folder_, F_OFD_SETLK, &range));
    check(::flock(folder_, LOCK_UN));
    return holder.l_type == F_UNLCK;
}

}  // namespace rowhaul
