#include "base/fail.hpp"
#include "base/utf8.hpp"
#include "formats/csv/layout.hpp"
#include "formats/csv/mark.hpp"

namespace rowhaul::files {
namespace {

/// A line of only delimiters is an empty row, so a row of NULLs starts with \N.
bool is_row_of_nulls(const Record& record) {
    const auto is_null = [](const Field& field) { return field.form == Field::Form::null; };
    return record.text.starts_with('\\') && record.fields[0].text == "\\N" &&
           std::ranges::all_of(std::span(record.fields).subspan(1), is_null);
}

/// As a number or a date has.
bool has_digits_only(const std::string& name) {
    return !name.empty() && name.find_first_not_of("0123456789-.,:/ ") == std::string::npos;
}

class CsvRecords : public Records {
public:
    CsvRecords(TextWindow text, const Settings& settings, char usual_delimiter)
        : Records(std::move(text)),
          layout_(find_layout(text_, settings, usual_delimiter)),
          splitter_(layout_.style) {
        if (!take_record()) fail("{} is empty: it has no header", text_.name());
        if (record_.fields.size() > most_columns) record_.fault = too_many_columns();
        if (!record_.fault.empty())
            fail("line {} of {}: {}", record_.line, text_.name(), record_.fault);
        header_line_ = record_.line;
        empty_rows_ = 0;
        if (settings.header_line == 0) {
            names_ = numbered_names();
            text_.go_back(record_.text.data(), record_.line);
        } else {
            names_ = header_names();
            is_marked_ = header_is_marked();
        }
    }

    /// Below the header.
    CsvRecords(TextWindow text, CsvStyle style, Strings names, std::uint64_t header_line)
        : Records(std::move(text)),
          layout_{style},
          splitter_(style),
          names_(std::move(names)),
          header_line_(header_line) {}

    const Record* next() override {
        if (!take_record()) return nullptr;
        if (record_.fields.size() != names_.size() && record_.fault.empty()) blame_width();
        if (is_row_of_nulls(record_)) record_.fields[0].form = Field::Form::null;
        return &record_;
    }

    const Strings& names() const override { return names_; }
    char delimiter() const override { return layout_.style.delimiter; }
    bool has_standard_numbers() const override { return is_marked_; }

    Continuation continuation() const override {
        if (!text_.is_plain()) return {};
        return [style = layout_.style, names = names_, line = header_line_](TextWindow text, bool) {
            return std::make_unique<CsvRecords>(std::move(text), style, names, line);
        };
    }

    Strings remarks() const override {
        Strings remarks;
        if (layout_.title_lines > 0) {
            remarks.push_back(
                formatted("{}: line {} is taken as the header, and what is above it as a title; "
                          "--header-line names another",
                          text_.name(), header_line_));
        }
        if (std::ranges::any_of(names_, has_digits_only)) {
            remarks.push_back(formatted(
                "{}: line {} is taken as the header; if it is a row, give --header-line 0",
                text_.name(), header_line_));
        }
        if (empty_rows_ > 0) {
            remarks.push_back(formatted("{}: {} empty {} skipped", text_.name(),
                                        format_count(empty_rows_),
                                        empty_rows_ == 1 ? "row" : "rows"));
        }
        return remarks;
    }

private:
    bool take_record() {
        while (text_.begin() < text_.end() || !text_.is_last()) {
            const auto step = splitter_.split(text_.begin(), text_, record_);
            if (!step) {
                splitter_.widen(text_);
                continue;
            }
            record_.line = text_.line();
            text_.advance(step->next, step->lines);
            if (!step->is_ascii && !is_utf8(record_.text)) record_.fault = not_utf8;
            if (!is_empty_row(record_)) return true;
            ++empty_rows_;
        }
        return false;
    }

    Strings header_names() const {
        const auto is_quoted = [](const Field& field) { return field.form == Field::Form::quoted; };
        // Quotes protect a name's spaces, unless the writer put them everywhere.
        const bool all_quoted =
            record_.fields.size() > 1 && std::ranges::all_of(record_.fields, is_quoted);
        return collect(record_.fields, [&](const Field& field) {
            return std::string(is_quoted(field) && !all_quoted ? field.text : trim(field.text));
        });
    }

    bool header_is_marked() const {
        const auto marked = marked_name(names_);
        bool has_bare_name = false;
        for (std::size_t i = 0; marked && i < names_.size(); ++i) {
            const bool is_quoted = record_.fields[i].form == Field::Form::quoted;
            if (is_plain_name(names_[i]) && is_quoted != (i == *marked)) return false;
            has_bare_name |= !is_quoted;
        }
        return has_bare_name;
    }

    Strings numbered_names() const {
        Strings names;
        while (names.size() < record_.fields.size())
            names.push_back(formatted("column{}", names.size() + 1));
        return names;
    }

    void blame_width() {
        const std::size_t width = record_.fields.size();
        record_.fault = formatted("it has {}{} {}, and line {} has {}",
                                  width > most_columns ? "at least " : "", format_count(width),
                                  width == 1 ? "field" : "fields", header_line_, names_.size());
        if (record_.line <= header_line_ + 2)
            record_.fault += " (if that is no header, see --header-line and --delimiter)";
    }

    CsvLayout layout_;
    CsvSplitter splitter_;
    Record record_;
    Strings names_;
    std::uint64_t header_line_ = 0;
    bool is_marked_ = false;
};

}  // namespace

std::unique_ptr<Records> csv_records(TextWindow text, const Settings& settings,
                                     char usual_delimiter) {
    return std::make_unique<CsvRecords>(std::move(text), settings, usual_delimiter);
}

}  // namespace rowhaul::files
