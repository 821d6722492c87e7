#include "connectors/odbc/reader.hpp"

#include <charconv>

#include "base/fail.hpp"
#include "base/units.hpp"
#include "base/utf8.hpp"

namespace rowhaul::odbc {
namespace {

Transfer transfer_for(const Type& type, int sql_type) {
    const std::string given = standard_name(sql_type);
    // What the server works out has no type of ours.
    const bool any = type.kind == Kind::opaque;
    if ((any || is_float(type)) && one_of(given, {"real", "double precision"}))
        return Transfer::real;
    const bool is_bytes = one_of(given, {"binary", "varbinary", "blob"});
    return type.kind == Kind::binary || (any && is_bytes) ? Transfer::bytes : Transfer::text;
}

void push_real(const Type& type, double value, Values& out) {
    if (type.kind == Kind::float64) return out.push(value);
    if (type.kind == Kind::float32) return out.push(static_cast<float>(value));
    format_float(value, false, out.open_value());
    out.end_value();
}

/// A server's digits are those of the float that it holds, though maybe not the fewest.
ValueError parse_printed_float(const Type& type, std::string_view text, Values& out) {
    double value = 0;
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
    if (failure != std::errc() || end != text.end()) return "it is not a number";
    push_real(type, value, out);
    return nullptr;
}

class OdbcReader : public Reader {
public:
    OdbcReader(Link& link, const OdbcDialect& dialect, Scan scan, BatchLimits limits,
               std::string page_key)
        : link_(link),
          dialect_(dialect),
          scan_(std::move(scan)),
          limits_(limits),
          page_key_(std::move(page_key)),
          types_(delivered_types(scan_)),
          builder_(types_, limits) {
        for (const Type& type : types_)
            parsers_.push_back(is_float(type) ? parse_printed_float : parser_for(type));
        open_page();
    }

    std::optional<Batch> next() override {
        while (result_ && !builder_.full()) {
            if (result_->next()) {
                add_row();
                continue;
            }
            result_.reset();
            command_.reset();
            if (page_end_) open_page();
        }
        return builder_.empty() ? std::nullopt : std::optional(builder_.finish());
    }

private:
    static void narrow(Scan& scan, const std::string& condition) {
        scan.filter =
            scan.filter.empty() ? condition : formatted("({}) AND {}", scan.filter, condition);
    }

    /// The rows after the last page, up to the end of the next.
    Scan next_page() {
        if (page_key_.empty()) return scan_;
        const std::string key = dialect_.quote(page_key_);
        Scan rest = scan_;
        if (page_end_) narrow(rest, formatted("{} > {}", key, *page_end_));
        const std::string sql = dialect_.limited(
            formatted("SELECT {0} {1} ORDER BY {0}", key, from_and_where(dialect_, rest)), 1,
            page_rows(scan_.table));
        const BoundSql bound = bind_parameters(dialect_, sql, rest.parameters);
        const Rows end = link_.query(dialect_.translated(bound.sql), bound.values);
        page_end_ = end.empty() ? std::nullopt : std::optional(end[0].integer(0));
        if (page_end_) narrow(rest, formatted("{} <= {}", key, *page_end_));
        return rest;
    }

    void open_page() {
        const BoundSql bound = select_statement(
            dialect_, next_page(), collect(scan_.table.columns, [&](const Column& column) {
                return dialect_.fetched(column);
            }));
        Command& command = command_.emplace(link_);
        command.run(dialect_.translated(bound.sql), bound.values);
        if (command.find_columns() != types_.size())
            fail("the driver gave other columns than asked");
        fields_.clear();
        for (std::size_t i = 0; i < types_.size(); ++i) {
            fields_.push_back({transfer_for(types_[i], describe_column(command, i).sql_type),
                               dialect_.longest(types_[i])});
        }
        result_.emplace(command, fields_, limits_.rows);
    }

    void add_row() {
        const auto columns = builder_.columns();
        std::size_t bytes = 0;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const auto cell = result_->cell(i);
            if (!cell) {
                columns[i].push_null();
                continue;
            }
            bytes += cell->size();
            if (fields_[i].transfer == Transfer::real) {
                push_real(types_[i], load<double>(cell->data()), columns[i]);
            } else if (const ValueError value_error =
                           dialect_.decode(types_[i], parsers_[i], *cell, columns[i])) {
                refuse(i, *cell, value_error);
            }
        }
        builder_.end_row(bytes);
        ++rows_;
    }

    [[noreturn]] void refuse(std::size_t column, std::string_view text,
                             ValueError value_error) const {
        const auto& read = scan_.table.columns;
        fail(
            "column {}, row {}: {} cannot be read exactly: {}; convert it in a --query",
            column < read.size() ? read[column].name : std::to_string(column + 1), rows_ + 1,
            is_utf8(text) ? quoted(utf8_prefix(text, 80), '\'') : "0x" + to_hex(text.substr(0, 40)),
            value_error);
    }

    Link& link_;
    const OdbcDialect& dialect_;
    Scan scan_;
    BatchLimits limits_;
    std::string page_key_;
    std::optional<std::int64_t> page_end_;
    std::vector<Type> types_;
    std::vector<Parser> parsers_;
    std::vector<Field> fields_;
    BatchBuilder builder_;
    std::uint64_t rows_ = 0;
    std::optional<Command> command_;
    std::optional<Result> result_;
};

}  // namespace

std::uint64_t page_rows(const Table& table) {
    const std::uint64_t row_bytes =
        table.estimated_bytes / std::max(table.estimated_rows.value_or(0), 1UL) + 1;
    return std::clamp(8 * mebibyte / row_bytes, 10UL, 20'000UL);
}

std::unique_ptr<Reader> open_reader(Link& link, const OdbcDialect& dialect, Scan scan,
                                    BatchLimits limits, std::string page_key) {
    return std::make_unique<OdbcReader>(link, dialect, std::move(scan), limits,
                                        std::move(page_key));
}

}  // namespace rowhaul::odbc
