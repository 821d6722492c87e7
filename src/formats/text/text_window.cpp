#include "formats/text/text_window.hpp"

#include "base/fail.hpp"
#include "base/strings.hpp"
#include "base/utf8.hpp"
#include "io/decoding.hpp"

namespace rowhaul::files {

TextWindow::TextWindow(const StoredFile& file, const std::string& encoding,
                       const std::stop_token& stop, std::size_t step)
    : file_(file),
      encoding_(encoding),
      stop_(stop),
      source_(open()),
      step_(step),
      is_plain_(encoding.empty() && compression_of(file) == Compression::none) {
    widen();
    begin_ = without_byte_order_mark(view()).begin();
    const std::string_view start = view().substr(0, 2);
    if (one_of(start, {"\xFF\xFE", "\xFE\xFF"}) || start.contains('\0')) {
        fail("{} is not UTF-8; name its encoding, as in --encoding utf-16", name());
    }
}

TextWindow::TextWindow(const StoredFile& file, TextPlace from, std::uint64_t end,
                       const std::stop_token& stop)
    : file_(file), stop_(stop) {
    seek(from, end);
}

ByteSource TextWindow::open() const {
    ByteSource bytes = uncompressed(file_, stop_);
    return encoding_.empty() ? bytes : as_utf8(std::move(bytes), encoding_, name());
}

void TextWindow::give_up(std::string_view reason) const {
    fail("line {} of {}: {}", line_, name(), reason);
}

/// False if a row would be past the limit before any of these bytes, or the file's end.
bool TextWindow::comes_in_time(std::string_view needed) {
    if (scouted_ > end_offset_ || needed.contains(view().back())) return true;
    if (is_plain_) {
        scouted_ = end_offset_;
        scout_ = file_.bytes(stop_, scouted_);
    } else if (!scout_) {
        scout_ = open();
    }
    std::vector<char> block(usual_step);
    while (scouted_ <= place().offset + longest_record) {
        const std::string_view read(block.data(), scout_(block));
        scouted_ += read.size();
        const auto has = [&](char c) { return read.contains(c); };
        if (read.empty() || (scouted_ > end_offset_ && std::ranges::any_of(needed, has)))
            return true;
    }
    return false;
}

void TextWindow::seek(TextPlace from, std::uint64_t end) {
    source_ = file_.bytes(stop_, from.offset, end);
    end_offset_ = from.offset;
    line_ = from.line;
    is_last_ = false;
    text_.clear();
    end_at(text_.room(scan_padding));
}

void TextWindow::end_at(char* end) {
    text_.end_at(end);
    std::fill_n(end, scan_padding, '\n');
    begin_ = text_.data();
}

void TextWindow::widen(std::string_view needed) {
    const std::size_t kept = view().size();
    if (kept > longest_record || (kept > longest_record / 16 && !comes_in_time(needed))) {
        give_up(formatted(
            "the row is longer than the limit of {} MiB; is a quote or bracket never closed?",
            longest_record / mebibyte));
    }
    if (kept > 0) std::memmove(text_.data(), begin_, kept);
    text_.truncate(kept);
    const std::size_t wanted = std::max(step_, std::min(kept, longest_record - kept));
    // A filter needs room for a whole character.
    constexpr std::size_t slack = 64;
    char* at = text_.room(wanted + slack + scan_padding);
    for (char* const full = at + wanted; at < full && !is_last_;) {
        const std::size_t count = source_({at, full + slack});
        is_last_ = count == 0;
        at += count;
        end_offset_ += count;
    }
    end_at(at);
}

std::uint64_t count_breaks(std::string_view text) {
    std::uint64_t count = std::ranges::count(text, '\n');
    for (auto at = text.find('\r'); at != text.npos; at = text.find('\r', at + 1))
        count += text.substr(at + 1).starts_with('\n') ? 0 : 1;
    return count;
}

}  // namespace rowhaul::files
