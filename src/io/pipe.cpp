#include "io/pipe.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/background.hpp"
#include "base/fail.hpp"

namespace rowhaul {

struct Pipe::End {
    std::string name;
    int descriptor = -1;

    ~End() {
        if (descriptor >= 0) close(descriptor);
    }
};

int write_fully(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes.remove_prefix(written);
        } else if (errno == EAGAIN) {
            pollfd room{.fd = descriptor, .events = POLLOUT};
            poll(&room, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

Pipe::Pipe(const std::string& path, std::stop_token stop)
    : end_(std::make_shared<End>(path == "-" ? "standard output" : path)), stop_(std::move(stop)) {
    // Opening a named pipe waits for its reader.
    writing_ = in_background([end = end_, path] {
        end->descriptor = path == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                      : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
        return end->descriptor < 0 ? errno : 0;
    });
}

void Pipe::write(std::string_view bytes) {
    if (bytes.empty()) return;
    flush();
    writing_ = in_background([end = end_, block = std::string(bytes)]() mutable {
        return write_fully(std::exchange(end, nullptr)->descriptor, block);
    });
}

void Pipe::flush() {
    if (!writing_.valid()) return;
    if (!wait_unless_stopped(stop_, writing_)) fail(ErrorKind::cancelled, "cancelled");
    const int error = writing_.get();
    closed_ |= error == EPIPE;
    if (error != 0)
        fail("cannot write to {}: {}", end_->name, std::generic_category().message(error));
}

}  // namespace rowhaul
