#pragma once

#include <future>
#include <memory>
#include <stop_token>
#include <string>

namespace rowhaul {

/// Writes all of the bytes, and returns 0 or the `errno`.
int write_fully(int descriptor, std::string_view bytes);

/// Standard output, a named pipe or a device. Its reader may stall for ever, so a thread that can
/// be left behind does the writing.
class Pipe {
public:
    /// `-` is standard output.
    Pipe(const std::string& path, std::stop_token stop);

    void write(std::string_view bytes);
    /// Returns once all is written.
    void flush();
    /// Writing failed because the reader has left.
    bool is_closed() const { return closed_; }

private:
    struct End;

    std::shared_ptr<End> end_;
    std::stop_token stop_;
    /// Gives 0 or an `errno`.
    std::future<int> writing_;
    bool closed_ = false;
};

}  // namespace rowhaul
