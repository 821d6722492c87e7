#include "files/text_window.hpp"

#include "core/fail.hpp"
#include "core/strings.hpp"
#include "core/utf8.hpp"
#include "files/decoding.hpp"

namespace rowhaul::files {

TextWindow::TextWindow(const StoredFile& file, const std::string& encoding,
                       const std::stop_token& stop, std::size_t step)
    : file_(file),
      stop_(stop),
      source_(uncompressed(file, stop)),
      step_(step),
      is_plain_(encoding.empty() && compression_of(file) == Compression::none) {
    if (!encoding.empty()) source_ = as_utf8(std::move(source_), encoding, name());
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

void TextWindow::widen() {
    const std::size_t kept = view().size();
    if (kept > longest_record) {
        fail(
            "line {} of {}: the row is longer than the limit of {} MiB; is a quote or bracket "
            "never closed?",
            line_, name(), longest_record / mebibyte);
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
