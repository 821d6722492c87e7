#pragma once

#include "base/bytes.hpp"
#include "base/limits.hpp"
#include "formats/text/scanning.hpp"
#include "io/stored_file.hpp"

namespace rowhaul::files {

/// A longer row is not read to its end once it is past a limit, and not kept whole as a bad line.
constexpr std::size_t long_record = mebibyte;

/// Where a line starts.
struct TextPlace {
    std::uint64_t offset = 0;
    std::uint64_t line = 1;
};

/// The part of a file's text that is in memory, without a byte-order mark. A line feed and some
/// padding follow it, so that the searches of scanning.hpp need no bound.
class TextWindow {
public:
    static constexpr std::size_t usual_step = 256 * kibibyte;

    /// An empty `encoding` is UTF-8. It reads about `step` bytes at a time.
    TextWindow(const StoredFile& file, const std::string& encoding, const std::stop_token& stop,
               std::size_t step = usual_step);
    /// The bytes of a plain file from there up to `end`.
    TextWindow(const StoredFile& file, TextPlace from, std::uint64_t end,
               const std::stop_token& stop);

    const std::string& name() const { return file_.name(); }
    /// The file is its own text, so that reading can start anywhere.
    bool is_plain() const { return is_plain_; }
    const char* begin() const { return begin_; }
    const char* end() const { return text_.view().end(); }
    std::string_view view() const { return {begin(), end()}; }
    /// The file has nothing after `end`.
    bool is_last() const { return is_last_; }
    /// Those of `begin`.
    std::uint64_t line() const { return line_; }
    TextPlace place() const { return {end_offset_ - view().size(), line_}; }

    void advance(const char* to, std::uint64_t lines) {
        begin_ = to;
        line_ += lines;
    }
    /// Puts back a record that was taken since the window last widened.
    void go_back(const char* to, std::uint64_t line) {
        begin_ = to;
        line_ = line;
    }
    /// In a plain file, goes on from there up to `end`.
    void seek(TextPlace from, std::uint64_t end = UINT64_MAX);
    /// Keeps what lies ahead and reads at least as much again. Pointers into it become invalid.
    /// The row that it holds cannot end before one of the bytes `needed` has come.
    void widen(std::string_view needed = "\r\n");
    /// Refuses the row that starts at `begin`.
    [[noreturn]] void give_up(std::string_view reason) const;

private:
    ByteSource open() const;
    bool comes_in_time(std::string_view needed);
    void end_at(char* end);

    StoredFile file_;
    std::string encoding_;
    std::stop_token stop_;
    ByteSource source_;
    /// Reads ahead of a long row and keeps nothing; and how far it has come.
    ByteSource scout_;
    std::uint64_t scouted_ = 0;
    std::size_t step_ = usual_step;
    bool is_plain_ = true;
    std::uint64_t end_offset_ = 0;
    Bytes text_;
    const char* begin_ = nullptr;
    bool is_last_ = false;
    std::uint64_t line_ = 1;
};

/// Past the LF, CR or CRLF at `at`.
inline const char* after_break(const char* at, const char* end) {
    return std::min(at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1), end);
}

std::uint64_t count_breaks(std::string_view text);

}  // namespace rowhaul::files
