#include "base/format.hpp"
#include "connectors/mysql/writer.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/text_form.hpp"

namespace rowhaul::mysql {
namespace {

void format_escaped(const Type&, const Values& values, std::size_t row, Bytes& out) {
    const auto text = values.bytes(row);
    char* at = out.room(text.size() * 2);
    for (const char c : text) {
        if (c == '\\' || c == '\t' || c == '\n') [[unlikely]]
            *at++ = '\\';
        *at++ = c;
    }
    out.end_at(at);
}

bool needs_escapes(std::string_view texts) {
    return texts.contains('\\') || texts.contains('\t') || texts.contains('\n');
}

void format_hex(const Type&, const Values& values, std::size_t row, Bytes& out) {
    const auto bytes = values.bytes(row);
    char* at = out.room(bytes.size() * 2);
    for (const char byte : bytes) {
        *at++ = "0123456789abcdef"[byte >> 4 & 15];
        *at++ = "0123456789abcdef"[byte & 15];
    }
    out.end_at(at);
}

Formatter field_formatter(const Type& type) {
    if (type.flavour == Flavour::year) {
        // The text 0 would be the year 2000.
        return [](const Type&, const Values& values, std::size_t row, Bytes& out) {
            out.append(formatted("{:04}", values.at<std::int64_t>(row)));
        };
    }
    switch (type.kind) {
    case Kind::binary: return format_hex;
    case Kind::bits:
        return [](const Type&, const Values& values, std::size_t row, Bytes& out) {
            format_decimal(bits_as_number(values.bytes(row)), 0, out);
        };
    case Kind::float32:
        // The server reads a double, so the shortest form of a float could round twice.
        return [](const Type&, const Values& values, std::size_t row, Bytes& out) {
            format_float(values.at<float>(row), false, out);
        };
    case Kind::instant:
        return [](const Type&, const Values& values, std::size_t row, Bytes& out) {
            format_timestamp(values.at<std::int64_t>(row), out);
        };
    default: return width_of(type) == 0 ? format_escaped : formatter_for(type);
    }
}

std::string load_statement(const Dialect& dialect, const Destination& destination) {
    Strings fields;
    Strings assignments;
    const auto is_encoded = [](const Column& column) {
        return column.type.kind == Kind::binary || column.type.kind == Kind::bits;
    };
    const bool assigns = std::ranges::any_of(destination.columns, is_encoded);
    for (const Column& column : destination.columns) {
        const std::string name = dialect.quote(column.name);
        const std::string variable = formatted("@v{}", fields.size());
        // With a SET clause, MariaDB renumbers an id of 0 unless the clause sets that too.
        const bool direct = !is_encoded(column) && !(assigns && column.identity);
        fields.push_back(direct ? name : variable);
        if (direct) continue;
        assignments.push_back(column.type.kind == Kind::binary
                                  ? formatted("{} = UNHEX({})", name, variable)
                                  : formatted("{} = CAST({} AS DECIMAL(20))", name, variable));
    }
    return formatted(
        "LOAD DATA LOCAL INFILE 'rowhaul' INTO TABLE {} CHARACTER SET utf8mb4 ({}){}{}",
        dialect.qualified(destination.table), join(fields, ", "),
        assignments.empty() ? "" : " SET ", join(assignments, ", "));
}

class BulkWriter : public Writer {
public:
    BulkWriter(Link& link, const Dialect& dialect, const Server& server,
               const Destination& destination)
        : link_(link),
          server_(server),
          columns_(destination.columns),
          sql_(load_statement(dialect, destination)),
          formatters_(columns_.size()) {}

    std::uint64_t write(std::span<const Batch> batches) override {
        check_row_sizes(batches, columns_, server_);
        waiting_ = batches;
        row_ = column_ = offset_ = sent_ = 0;
        text_.clear();
        const auto stored =
            link_.load(sql_, [this](char* buffer, std::size_t size) { return feed(buffer, size); });
        // With LOCAL, the server turns errors into warnings and carries on.
        link_.check_warnings();
        return stored;
    }

private:
    std::size_t feed(char* buffer, std::size_t size) {
        if (sent_ == text_.size()) format_rows();
        const auto piece = text_.view().substr(sent_, size);
        std::ranges::copy(piece, buffer);
        sent_ += piece.size();
        return piece.size();
    }

    /// Most columns of text can go as they are, which one pass over all their values shows.
    void choose_formatters(const Batch& batch) {
        for (std::size_t column = 0; column < formatters_.size(); ++column) {
            formatters_[column] = field_formatter(columns_[column].type);
            if (formatters_[column] == format_escaped && !needs_escapes(batch[column].contents()))
                formatters_[column] = formatter_for({.kind = Kind::text});
        }
    }

    /// Of a long value. Returns whether that was its last.
    bool format_piece(std::size_t column, std::string_view value) {
        Values piece(0);
        piece.push_bytes(value.substr(offset_, piece_bytes));
        formatters_[column](columns_[column].type, piece, 0, text_);
        offset_ = offset_ + piece_bytes < value.size() ? offset_ + piece_bytes : 0;
        return offset_ == 0;
    }

    void format_rows() {
        text_.clear();
        sent_ = 0;
        while (!waiting_.empty() && text_.size() < 128 * 1024) {
            const Batch& batch = waiting_.front();
            if (row_ == batch.rows) {
                waiting_ = waiting_.subspan(1);
                row_ = 0;
                continue;
            }
            if (row_ == 0 && offset_ == 0) choose_formatters(batch);
            for (std::size_t column = std::exchange(column_, 0); column < formatters_.size();
                 ++column) {
                const Values& values = batch[column];
                if (values.is_null(row_)) {
                    text_.append("\\N");
                } else if (values.width() != 0 || values.bytes(row_).size() <= piece_bytes)
                    [[likely]] {
                    formatters_[column](columns_[column].type, values, row_, text_);
                } else if (!format_piece(column, values.bytes(row_))) {
                    return void(column_ = column);
                }
                text_.put('\t');
            }
            text_.data()[text_.size() - 1] = '\n';
            ++row_;
        }
    }

    static constexpr std::size_t piece_bytes = mebibyte;

    Link& link_;
    const Server& server_;
    std::vector<Column> columns_;
    std::string sql_;
    std::vector<Formatter> formatters_;
    std::span<const Batch> waiting_;
    std::size_t row_ = 0;
    /// Where the row goes on, within a long value.
    std::size_t column_ = 0;
    std::size_t offset_ = 0;
    Bytes text_;
    std::size_t sent_ = 0;
};

}  // namespace

std::unique_ptr<Writer> open_bulk_writer(Link& link, const Dialect& dialect, const Server& server,
                                         const Destination& destination) {
    return std::make_unique<BulkWriter>(link, dialect, server, destination);
}

}  // namespace rowhaul::mysql
