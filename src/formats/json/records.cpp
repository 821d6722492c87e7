#include "formats/json/object.hpp"

namespace rowhaul::files {
namespace {

constexpr std::string_view spaces = " \t\r\n";

class JsonRecords : public Records {
public:
    JsonRecords(TextWindow text, bool by_line, bool trusted)
        : Records(std::move(text)), splitter_(trusted), has_content_(skip_space()) {
        const bool opens_array = has_content_ && *text_.begin() == '[';
        const std::string_view inside = opens_array ? trim(text_.view().substr(1)) : "";
        in_array_ = opens_array && (!by_line || inside.starts_with('{') || inside.starts_with(']'));
        by_line_ = by_line && !in_array_;
        if (in_array_) take('[');
    }

    /// Further lines, after some that had these keys.
    JsonRecords(TextWindow text, const Strings& names, bool trusted)
        : Records(std::move(text)), splitter_(trusted, names), by_line_(true) {}

    const Record* next() override {
        if (in_array_ && !goes_on_in_array()) return nullptr;
        if (!skip_space()) return nullptr;
        record_.line = text_.line();
        record_.text = by_line_ ? take_line() : take_value();
        splitter_.split(record_);
        return &record_;
    }

    const Strings& names() const override { return splitter_.names(); }
    bool has_content() const override { return has_content_; }

    Continuation continuation() const override {
        if (!text_.is_plain() || !by_line_) return {};
        return [keys = names()](TextWindow text, bool trusted) {
            return std::make_unique<JsonRecords>(std::move(text), keys, trusted);
        };
    }

private:
    /// For a row that goes on past the window.
    void widen(std::string_view needed) {
        if (text_.view().size() > long_record) {
            if (const char* limit = splitter_.broken_limit(text_.view())) text_.give_up(limit);
        }
        text_.widen(needed);
    }

    /// False at the end of the file.
    bool skip_space() {
        while (true) {
            const std::string_view ahead = text_.view();
            std::string_view space = ahead.substr(0, ahead.find_first_not_of(spaces));
            const bool may_go_on = space.size() == ahead.size() && !text_.is_last();
            if (may_go_on && space.ends_with('\r')) space.remove_suffix(1);
            if (!space.empty()) text_.advance(space.end(), count_breaks(space));
            if (!may_go_on) return !text_.view().empty();
            text_.widen();
        }
    }

    bool take(char c) {
        if (!skip_space() || *text_.begin() != c) return false;
        text_.advance(text_.begin() + 1, 0);
        return true;
    }

    bool goes_on_in_array() {
        const bool separated = std::exchange(is_first_, false) || take(',');
        if (take(']')) {
            if (skip_space()) text_.give_up("the file goes on after its JSON array");
            in_array_ = false;
            return false;
        }
        if (!skip_space()) text_.give_up("the JSON array is never closed; get the whole file");
        if (!separated) text_.give_up("it is not valid JSON: a comma is missing");
        return true;
    }

    std::string_view take_line() {
        const char* last = nullptr;
        // A CR may be half of a CRLF.
        while (text_.end() - (last = find_break_or(text_.begin(), '\n')) < 2 && !text_.is_last())
            widen("\r\n");
        const std::string_view line(text_.begin(), last);
        text_.advance(after_break(last, text_.end()), 1);
        return line;
    }

    std::string_view take_value() {
        while (true) {
            const char* stop = text_.end();
            if (const char* last = end_of_json(text_.begin(), stop)) {
                const std::string_view value(text_.begin(), last);
                if (value.empty() || (!in_array_ && value[0] != '{'))
                    text_.give_up("it is neither a JSON object nor an array of them");
                text_.advance(last, count_breaks(value));
                return value;
            }
            if (stop < text_.end()) {
                text_.advance(stop, count_breaks({text_.begin(), stop}));
                text_.give_up("it is not valid JSON: a string is never closed");
            }
            if (text_.is_last()) text_.give_up("the JSON that starts here is never closed");
            widen("}]");
        }
    }

    JsonSplitter splitter_;
    Record record_;
    bool has_content_ = true;
    bool by_line_ = false;
    bool in_array_ = false;
    bool is_first_ = true;
};

}  // namespace

std::unique_ptr<Records> json_records(TextWindow text, bool by_line, bool trusted) {
    return std::make_unique<JsonRecords>(std::move(text), by_line, trusted);
}

}  // namespace rowhaul::files
