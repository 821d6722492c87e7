#include "formats/json/writer.hpp"

#include <set>

#include "base/fail.hpp"
#include "base/large_values.hpp"
#include "base/utf8.hpp"
#include "data/codecs/json.hpp"
#include "formats/json/null.hpp"

namespace rowhaul {
namespace {

/// With the T of RFC 3339.
void put_moment(std::string_view text, Bytes& out) {
    const std::size_t start = out.size() + 1;
    write_json_string(text, out);
    const auto space = text.find(' ');
    if (space != std::string_view::npos && is_digit(text[space + 1]))
        out.data()[start + space] = 'T';
}

/// Valid JSON has line breaks only between its tokens.
void put_nested(std::string_view json, Bytes& out) {
    const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
    out.end_at(std::ranges::replace_copy_if(json, out.room(json.size()), is_break, ' ').out);
}

void put_cell(const Cell& cell, Bytes& out, const std::function<void()>& drain) {
    const auto put_pieces = [&](void (*put)(std::string_view, Bytes&)) {
        in_pieces(
            cell.text, [&](std::string_view piece) { put(piece, out); },
            [&] {
                if (drain) drain();
            });
    };
    switch (cell.shape) {
    case Shape::truth: return out.append(cell.text);
    case Shape::moment: return put_moment(cell.text, out);
    case Shape::number:
        // JSON has no NaN or Infinity.
        if (is_digit(cell.text.back())) return out.append(cell.text);
        break;
    case Shape::json:
        if (scan_json(cell.text)) return put_pieces(put_nested);
        break;
    case Shape::bytes:
        out.append(R"("\\x)");
        put_pieces(append_hex);
        return out.put('"');
    case Shape::text: break;
    }
    out.put('"');
    put_pieces(write_json_characters);
    out.put('"');
}

/// Readers of JSON keep only one value of a key, so a repeated name gets a number.
Strings distinct_names(std::span<const Column> columns) {
    Strings names = collect(columns, &Column::name);
    std::set<std::string> taken(names.begin(), names.end());
    std::set<std::string> seen;
    for (std::string& name : names) {
        if (seen.insert(name).second) continue;
        int number = 2;
        while (!taken.insert(formatted("{}_{}", name, number)).second) ++number;
        name = formatted("{}_{}", name, number);
    }
    return names;
}

std::string member_key(std::string_view name) {
    Bytes key;
    write_json_string(name, key);
    return std::string(key.view()) + ":";
}

/// What stands around the rows.
struct Frame {
    std::string_view before_first;
    std::string_view between;
    std::string_view after_each;
    std::string_view after_last;
    std::string_view if_empty;
};

class JsonEncoder : public Encoder {
public:
    JsonEncoder(std::span<const Column> columns, Frame frame, ByteSink sink)
        : rows_(columns, JsonRows::OwnNull::marked), frame_(frame), sink_(std::move(sink)) {}

    void write(const Batch& batch) override {
        const std::function<void()> drain = [&] {
            sink_(out_.view());
            out_.clear();
        };
        for (std::size_t row = 0; row < batch.rows; ++row) {
            out_.append(std::exchange(empty_, false) ? frame_.before_first : frame_.between);
            rows_.put(batch, row, out_, drain);
            out_.append(frame_.after_each);
        }
        drain();
    }
    void finish() override { sink_(empty_ ? frame_.if_empty : frame_.after_last); }

private:
    JsonRows rows_;
    Frame frame_;
    ByteSink sink_;
    Bytes out_;
    bool empty_ = true;
};

class JsonLines : public LineFormat {
public:
    std::unique_ptr<Encoder> open(std::span<const Column> columns, ByteSink sink) const override {
        return std::make_unique<JsonEncoder>(columns, Frame{.after_each = "\n"}, std::move(sink));
    }
    std::unique_ptr<Encoder> extend(std::span<const Column> columns, std::string_view head,
                                    ByteSink sink) const override {
        head = trim(without_byte_order_mark(head));
        if (!head.empty() && !head.starts_with('{'))
            fail("it does not hold JSON Lines in UTF-8; use another file, or --mode replace");
        return open(columns, std::move(sink));
    }
};

class JsonArray : public TextFormat {
public:
    std::unique_ptr<Encoder> open(std::span<const Column> columns, ByteSink sink) const override {
        return std::make_unique<JsonEncoder>(columns, Frame{"[\n", ",\n", "", "\n]\n", "[]\n"},
                                             std::move(sink));
    }
};

}  // namespace

JsonRows::JsonRows(std::span<const Column> columns, OwnNull own_null)
    : cells_(columns.begin(), columns.end()) {
    const bool marks = own_null == OwnNull::marked;
    for (const std::string& name : distinct_names(columns)) {
        if (marks && name.starts_with(own_null_prefix))
            fail("in JSON, no column's name can start with {}; rename it with --map",
                 own_null_prefix);
        keys_.push_back(member_key(name));
        own_nulls_.push_back(marks ? member_key(std::string(own_null_prefix) + name) + "true" : "");
    }
}

void JsonRows::put(const Batch& batch, std::size_t row, Bytes& out,
                   const std::function<void()>& drain) {
    out.put('{');
    bool is_first = true;
    for (std::size_t column = 0; column < cells_.size(); ++column) {
        const bool null = batch[column].is_null(row);
        const Cell cell =
            null ? Cell{Shape::truth, "null"} : cells_[column].read(batch[column], row);
        const bool is_own_null = cell.shape == Shape::json && trim(cell.text) == "null";
        const std::string& key = is_own_null ? own_nulls_[column] : keys_[column];
        if (key.empty()) continue;
        if (!std::exchange(is_first, false)) out.put(',');
        out.append(key);
        if (!is_own_null) put_cell(cell, out, drain);
    }
    out.put('}');
}

std::unique_ptr<LineFormat> json_lines_format() {
    return std::make_unique<JsonLines>();
}

std::unique_ptr<Format> json_array_format() {
    return std::make_unique<JsonArray>();
}

}  // namespace rowhaul
