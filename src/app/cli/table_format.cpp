#include "app/cli/table_format.hpp"

#include "base/format.hpp"
#include "base/units.hpp"
#include "base/utf8.hpp"
#include "formats/text/cell.hpp"
#include "formats/text/text_format.hpp"

namespace rowhaul::cli {
namespace {

/// A longer value pushes only its own line aside.
constexpr std::size_t widest_column = 60;

/// Spells out control characters, those from U+0080 on too.
std::string escaped(std::string_view text) {
    std::string shown;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool is_high = text[i] == '\xC2' && i + 1 < text.size() &&
                             static_cast<unsigned char>(text[i + 1]) < 0xA0;
        const auto c = static_cast<unsigned char>(text[is_high ? ++i : i]);
        if (!is_high && c >= ' ' && c != 127) {
            shown += text[i];
        } else {
            shown += c == '\n' ? "\\n" : c == '\t' ? "\\t" : formatted("\\x{:02x}", c);
        }
    }
    return shown;
}

std::string shown(const Cell& cell) {
    if (cell.shape == Shape::bytes) return "\\x" + to_hex(cell.text);
    return cell.text == "NULL" ? "'NULL'" : escaped(cell.text);
}

/// The first batch sets the widths, so that rows show as they come.
class TableEncoder : public Encoder {
public:
    TableEncoder(std::span<const Column> columns, ByteSink sink)
        : names_(collect(columns, [](const Column& column) { return escaped(column.name); })),
          cells_(columns.begin(), columns.end()),
          widths_(collect(names_, count_characters)),
          numbers_(columns.size(), true),
          sink_(std::move(sink)) {}

    void write(const Batch& batch) override {
        std::string lines = rows_ == 0 ? heading(batch) : "";
        for (std::size_t row = 0; row < batch.rows; ++row) {
            Strings texts;
            for (std::size_t i = 0; i < cells_.size(); ++i)
                texts.push_back(batch[i].is_null(row) ? "NULL"
                                                      : shown(cells_[i].read(batch[i], row)));
            lines += line(texts);
        }
        rows_ += batch.rows;
        sink_(lines);
    }

    void finish() override {
        sink_(formatted("{}({} row{})\n", rows_ == 0 ? heading({}) : "", format_count(rows_),
                        rows_ == 1 ? "" : "s"));
    }

private:
    std::string heading(const Batch& first) {
        for (std::size_t row = 0; row < first.rows; ++row) {
            for (std::size_t i = 0; i < cells_.size(); ++i) {
                const bool null = first[i].is_null(row);
                const Cell cell = null ? Cell{Shape::number} : cells_[i].read(first[i], row);
                const std::size_t width = null ? 4 : count_characters(shown(cell));
                widths_[i] = std::max(widths_[i], std::min(width, widest_column));
                if (cell.shape != Shape::number) numbers_[i] = false;
            }
        }
        return line(names_) +
               line(collect(widths_, [](std::size_t width) { return std::string(width, '-'); }));
    }

    std::string line(const Strings& texts) const {
        std::string result;
        for (std::size_t i = 0; i < texts.size(); ++i) {
            const std::size_t padding =
                widths_[i] - std::min(widths_[i], count_characters(texts[i]));
            const bool is_last = i + 1 == texts.size();
            result.append(numbers_[i] ? padding : 0, ' ').append(texts[i]);
            if (!is_last) result.append(numbers_[i] ? 2 : padding + 2, ' ');
        }
        return result + "\n";
    }

    Strings names_;
    std::vector<CellReader> cells_;
    std::vector<std::size_t> widths_;
    std::vector<bool> numbers_;
    ByteSink sink_;
    std::uint64_t rows_ = 0;
};

class TableFormat : public TextFormat {
public:
    std::unique_ptr<Encoder> open(std::span<const Column> columns, ByteSink sink) const override {
        return std::make_unique<TableEncoder>(columns, std::move(sink));
    }
};

}  // namespace

std::unique_ptr<Format> table_format() {
    return std::make_unique<TableFormat>();
}

}  // namespace rowhaul::cli
