#include "formats/text/text_reader.hpp"

#include <deque>
#include <future>

#include "base/fail.hpp"
#include "formats/text/field_reader.hpp"

namespace rowhaul::files {
namespace {

/// More would outrun any target.
constexpr std::size_t most_readers = 4;

/// Turns records into batches.
class RowParser {
public:
    RowParser(const Text& text, const std::vector<Wanted>& columns, BatchLimits limits)
        : text_(text),
          builder_(collect(columns, &Wanted::type), limits),
          columns_(collect(columns, &Wanted::column)) {
        for (const Wanted& column : columns) {
            in_context("column " + text.survey.table.columns[column.column].name, [&] {
                readers_.emplace_back(column.type, text.survey.spellings[column.column]);
            });
        }
    }

    bool is_full() const { return builder_.full(); }
    std::optional<Batch> finish() {
        return builder_.empty() ? std::nullopt : std::optional(builder_.finish());
    }

    void add(const Record& record, std::size_t file) {
        const StoredFile& stored = text_.set.files[file];
        if (!record.fault.empty()) {
            if (text_.skips_bad_lines) return;
            fail("line {} of {}: {}", record.line, stored.name(), record.fault);
        }
        const auto& places = text_.survey.places[file];
        const std::span fields = record.fields;
        const auto out = builder_.columns();
        for (std::size_t i = 0; i < out.size(); ++i) {
            const std::size_t place = places[columns_[i]];
            if (place >= fields.size()) {
                push_absent(i, file, out[i]);
            } else if (!readers_[i].push(fields[place], out[i])) {
                stored.fail_changed();
            }
        }
        builder_.end_row(record.text.size());
    }

private:
    void push_absent(std::size_t i, std::size_t file, Values& out) {
        if (columns_[i] < own_columns_) return out.push_null();
        text_.survey.folder_columns[columns_[i] - own_columns_].push(file, readers_[i], out);
    }

    const Text& text_;
    const std::size_t own_columns_ =
        text_.survey.table.columns.size() - text_.survey.folder_columns.size();
    BatchBuilder builder_;
    std::vector<std::size_t> columns_;
    std::vector<FieldReader> readers_;
};

/// Reads each file from its start to its end.
class WholeFileReader : public Reader {
public:
    WholeFileReader(std::shared_ptr<const Text> text, const std::vector<Wanted>& columns,
                    BatchLimits limits)
        : text_(std::move(text)), records_(*text_), parser_(*text_, columns, limits) {}

    std::optional<Batch> next() override {
        while (!parser_.is_full()) {
            const Record* record = records_.next();
            if (record == nullptr) break;
            parser_.add(*record, records_.file());
        }
        return parser_.finish();
    }

private:
    std::shared_ptr<const Text> text_;
    AllRecords records_;
    RowParser parser_;
};

/// Reads a few pieces at once, and gives their rows in order.
class PieceReader : public Reader {
public:
    PieceReader(std::shared_ptr<const Text> text, const std::vector<Wanted>& columns,
                BatchLimits limits)
        : text_(std::move(text)) {
        while (parsers_.size() < std::min(text_->set.settings.threads, most_readers))
            parsers_.emplace_back(*text_, columns, limits);
    }

    std::optional<Batch> next() override {
        start_pieces();
        while (ready_.empty() && !coming_.empty()) {
            ready_ = coming_.front().get();
            coming_.pop_front();
            start_pieces();
        }
        if (ready_.empty()) return std::nullopt;
        Batch batch = std::move(ready_.front());
        ready_.pop_front();
        return batch;
    }

private:
    void start_pieces() {
        const auto& pieces = text_->survey.pieces;
        for (; started_ < pieces.size() && coming_.size() < parsers_.size(); ++started_) {
            coming_.push_back(std::async(std::launch::async, &PieceReader::read, this,
                                         pieces[started_],
                                         std::ref(parsers_[started_ % parsers_.size()])));
        }
    }

    std::deque<Batch> read(const Piece& piece, RowParser& parser) const {
        const FileSet& set = text_->set;
        const auto records = text_->survey.continuations[piece.file](
            TextWindow(set.files[piece.file], piece.start, piece.end, set.stop),
            text_->survey.bad_lines == 0);
        std::deque<Batch> batches;
        const auto end_batch = [&] {
            if (auto batch = parser.finish()) batches.push_back(std::move(*batch));
        };
        while (const Record* record = records->next()) {
            parser.add(*record, piece.file);
            if (parser.is_full()) end_batch();
        }
        end_batch();
        return batches;
    }

    std::shared_ptr<const Text> text_;
    std::deque<RowParser> parsers_;
    std::size_t started_ = 0;
    std::deque<Batch> ready_;
    /// Last, since their threads use the members above.
    std::deque<std::future<std::deque<Batch>>> coming_;
};

/// Pieces are in memory whole, and each ends a batch.
bool suits_pieces(const Text& text, std::size_t columns, BatchLimits limits) {
    const FileSet& set = text.set;
    const auto& pieces = text.survey.pieces;
    const auto is_small = [&](const Piece& piece) {
        const std::uint64_t bytes = piece.end - piece.start.offset + piece.rows * columns * 8;
        return bytes <= 6 * limits.bytes && piece.rows <= 200 * limits.rows;
    };
    return set.settings.threads > 1 && pieces.size() > 2 * set.files.size() &&
           std::ranges::all_of(pieces, is_small);
}

}  // namespace

std::unique_ptr<Reader> read_text(std::shared_ptr<const Text> text, std::vector<Wanted> columns,
                                  BatchLimits limits) {
    for (Wanted& column : columns) {
        if (column.is_printed) column.type = printed_text_type(column.type.kind);
    }
    if (suits_pieces(*text, columns.size(), limits))
        return std::make_unique<PieceReader>(std::move(text), columns, limits);
    return std::make_unique<WholeFileReader>(std::move(text), columns, limits);
}

}  // namespace rowhaul::files
