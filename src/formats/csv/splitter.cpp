#include "formats/csv/splitter.hpp"

#include "base/format.hpp"

namespace rowhaul::files {
namespace {

/// What the quoted fields of a record hold.
struct Quoted {
    bool breaks = false;
    bool escapes = false;
};

/// The closing quote, or `end`.
const char* find_closing_quote(const char* at, const char* end, Quoted& found) {
    for (; (at = find_break_or(at, '"')) < end; ++at) {
        if (*at != '"') {
            found.breaks = true;
        } else if (at[1] != '"') {
            return at;
        } else {
            found.escapes = true;
            ++at;
        }
    }
    return end;
}

bool is_break(char c) {
    return c == '\n' || c == '\r';
}

bool is_blank(const Field& field) {
    const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
    return field.form != Field::Form::quoted && std::ranges::all_of(field.text, is_space);
}

std::string quoting_fault(std::size_t field, bool unclosed) {
    if (unclosed) return formatted("the quote that opens field {} is never closed", field);
    return formatted(
        "field {} goes on after its closing quote; a quote within quotes is written twice", field);
}

}  // namespace

std::optional<CsvSplitter::Advance> CsvSplitter::split(const char* const start,
                                                       const TextWindow& text, Record& record) {
    const char* const end = text.end();
    const char delimiter = style_.delimiter;
    const bool spaced = style_.spaced;
    auto& fields = record.fields;
    Field* free = fields.data();
    Field* fields_end = free + fields.size();
    record.fault.clear();
    Quoted quoted;
    std::size_t count = 0;
    const char* at = start;
    FieldEnds ends(start, delimiter);
    for (;; ++at) {
        if (spaced && *at == ' ' && count > 0) ++at;
        if (free == fields_end) [[unlikely]] {
            if (count > most_columns) --count;
            fields.resize(count + 1);
            free = &fields[count];
            fields_end = free + 1;
        }
        Field& field = *free++;
        ++count;
        const char* const first = at;
        if (*at != '"') [[likely]] {
            at = ends.next();
            field.text = {first, at};
            field.form = at == first ? Field::Form::null : Field::Form::bare;
            if (*at == delimiter) continue;
            break;
        }
        const char* const closing = find_closing_quote(first + 1, end, quoted);
        field.text = {first + 1, closing};
        field.form = Field::Form::quoted;
        at = std::min(closing + 1, end);
        while (*at == ' ' && delimiter != ' ') ++at;
        ends.skip_past(at);
        if (*at == delimiter) continue;
        if (at == end && !text.is_last()) {
            unfinished_ = {count, closing == end};
            return std::nullopt;
        }
        if (closing < end && is_break(*at)) break;
        record.fault = quoting_fault(count, closing == end || count_breaks(field.text) > 0);
        // The lines after this one may be sound rows.
        at = find_break_or(first, '\n');
        break;
    }
    // A CR may be half of a CRLF.
    if (end - at < 2 && !text.is_last()) {
        unfinished_ = {count};
        return std::nullopt;
    }
    fields.resize(count);
    record.text = {start, at};
    if (quoted.escapes && record.fault.empty()) unescape(record);
    return Advance{after_break(at, end), 1 + (quoted.breaks ? count_breaks(record.text) : 0),
                   record.fault.empty() && !ends.may_have_seen_others()};
}

void CsvSplitter::widen(TextWindow& text) const {
    if (unfinished_.fields > most_columns && text.view().size() > long_record)
        text.give_up(too_many_columns());
    text.widen(unfinished_.in_quotes ? "\"" : "\r\n");
}

void CsvSplitter::unescape(Record& record) {
    char* at = unescaped_.room(record.text.size());
    for (Field& field : record.fields) {
        if (field.form != Field::Form::quoted || !field.text.contains('"')) continue;
        char* const first = at;
        for (std::size_t i = 0; i < field.text.size(); i += field.text[i] == '"' ? 2 : 1)
            *at++ = field.text[i];
        field.text = {first, at};
    }
}

std::string too_many_columns() {
    return formatted("it has more than {} columns", format_count(most_columns));
}

bool is_empty_row(const Record& record) {
    return std::ranges::all_of(record.fields, is_blank);
}

}  // namespace rowhaul::files
