#include "io/part_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "io/pipe.hpp"

namespace rowhaul {

namespace fs = std::filesystem;

std::string identity_of(const fs::path& file) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0) return {};
    return formatted("{} {} {}.{:09}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

PartFile::Scratch::Scratch(const fs::path& beside, std::string_view ending)
    : path(beside.parent_path() /
           formatted(".rowhaul-{:016x}.{}", hash_of(beside.filename().string()), ending)) {
    unlink(path.c_str());
}

PartFile::Scratch::~Scratch() {
    unlink(path.c_str());
}

PartFile::PartFile(fs::path file, Mode mode)
    : file_(std::move(file)),
      mode_(mode),
      first_seen_(identity_of(file_)),
      part_(file_, "part"),
      old_(file_, "old") {
    struct stat old{};
    const bool exists = stat(file_.c_str(), &old) == 0;
    const bool copies = exists && mode == Mode::append;
    std::error_code failure;
    if (copies && !fs::copy_file(file_, part_.path, failure))
        fail("cannot copy {} to append to it: {}", file_.string(), failure.message());
    const int descriptor =
        open(part_.path.c_str(), O_WRONLY | O_CLOEXEC | (copies ? O_APPEND : O_CREAT | O_EXCL),
             exists ? 0600 : 0666);
    check(descriptor >= 0);
    stream_.reset(fdopen(descriptor, "w"));
    check(stream_ != nullptr);
    if (!exists) return;
    // Who may read the file stays the same, as far as this user and the file system can see to it.
    std::ignore = fchown(descriptor, -1, old.st_gid);
    std::ignore = fchown(descriptor, old.st_uid, -1);
    fchmod(descriptor, old.st_mode & 0777);
}

void PartFile::check(bool succeeded) const {
    if (!succeeded)
        fail("cannot write {}: {}", file_.string(), std::generic_category().message(errno));
}

void PartFile::write(std::string_view bytes) {
    const int descriptor = fileno(stream_.get());
    check(write_fully(descriptor, bytes) == 0);
    unsynced_ += bytes.size();
    if (unsynced_ < 16 * mebibyte) return;
    // The disk works while rows still come, so that little is left to wait for at the end.
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    unsynced_ = 0;
}

void PartFile::finish() {
    check(fsync(fileno(stream_.get())) == 0);
    check(std::fclose(stream_.release()) == 0);
}

void PartFile::check_untouched() const {
    if (mode_ != Mode::replace && identity_of(file_) != first_seen_)
        fail("another program wrote to {} during the export; it is left as it is", file_.string());
}

void PartFile::take_back() const {
    first_seen_.empty() ? unlink(file_.c_str()) : std::rename(old_.path.c_str(), file_.c_str());
}

void PartFile::publish(std::span<PartFile* const> parts) {
    for (const PartFile* part : parts) {
        part->check_untouched();
        if (parts.size() > 1) std::ignore = link(part->file_.c_str(), part->old_.path.c_str());
    }
    for (std::size_t done = 0; done < parts.size(); ++done) {
        if (std::rename(parts[done]->part_.path.c_str(), parts[done]->file_.c_str()) == 0) continue;
        const int error = errno;
        for (const PartFile* part : parts.first(done)) part->take_back();
        errno = error;
        parts[done]->check(false);
    }
    if (parts.empty()) return;
    const Handle<std::FILE, std::fclose> folder(
        std::fopen(parts[0]->file_.parent_path().c_str(), "re"));
    if (folder) fsync(fileno(folder.get()));
}

}  // namespace rowhaul
