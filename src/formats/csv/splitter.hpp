#pragma once

#include "formats/text/records.hpp"

namespace rowhaul::files {

struct CsvStyle {
    char delimiter = ',';
    /// A space follows each delimiter.
    bool spaced = false;
};

/// Cuts text into fields, as in RFC 4180. A quote within an unquoted field is plain text.
class CsvSplitter {
public:
    explicit CsvSplitter(CsvStyle style) : style_(style) {}

    /// Where the next record starts, and how many lines further that is.
    struct Advance {
        const char* next;
        std::uint64_t lines;
        /// The record is known to be ASCII.
        bool is_ascii;
    };

    /// Fills all of `record` but its line. Nothing if the record goes on past the window.
    std::optional<Advance> split(const char* start, const TextWindow& text, Record& record);
    /// After `split` has given nothing: reads on, unless the record is past a limit already.
    void widen(TextWindow& text) const;

private:
    /// What is known of a record that goes on past the window.
    struct Unfinished {
        std::size_t fields = 0;
        bool in_quotes = false;
    };

    void unescape(Record& record);

    CsvStyle style_;
    Bytes unescaped_;
    Unfinished unfinished_;
};

std::string too_many_columns();

/// All its fields are unquoted, and hold nothing but spaces.
bool is_empty_row(const Record& record);

}  // namespace rowhaul::files
