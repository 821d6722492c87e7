#include "connectors/mysql/binlog/decoder.hpp"

namespace rowhaul::mysql {
namespace {

bool has_bit(std::string_view bitmap, std::size_t bit) {
    return (bitmap[bit / 8] >> bit % 8 & 1) != 0;
}

/// Those that neither hold rows nor say anything of them.
bool is_known_to_be_harmless(EventType type) {
    const int code = std::to_underlying(type);
    return code <= 17 || (code >= 27 && code <= 42) || (code >= 160 && code <= 164);
}

}  // namespace

BinlogDecoder::BinlogDecoder(std::vector<LoggedTable> tables, NameMatcher names,
                             Interpreter interpreter)
    : tables_(std::move(tables)), names_(std::move(names)), interpreter_(std::move(interpreter)) {
    for (const LoggedTable& table : tables_)
        snapshot_starts_.push_back(to_integer(table.mark.detail).value_or(0));
}

void BinlogDecoder::begin(std::uint64_t order) {
    transaction_ = order;
    touched_.clear();
    mapped_.clear();
}

Coverage BinlogDecoder::coverage(std::size_t table) const {
    return transaction_ >= tables_[table].mark.end  ? Coverage::fresh
           : transaction_ < snapshot_starts_[table] ? Coverage::copied
                                                    : Coverage::unsure;
}

bool BinlogDecoder::is_unsure_at(std::uint64_t order) const {
    for (std::size_t table = 0; table < tables_.size(); ++table) {
        if (order < tables_[table].mark.end && order > snapshot_starts_[table]) return true;
    }
    return false;
}

void BinlogDecoder::decode(const Event& event, ChangeSink& sink) {
    WireReader in(event.body);
    if (event.type == EventType::table_map) return read_table_map(event.body);
    if (const auto head = read_rows_head(event.type, in)) {
        const auto mapped = mapped_.find(head->table_id);
        // An event with no rows may end a statement.
        if (mapped == mapped_.end() && head->table_id != 0xFFFFFF)
            fail_malformed("log: a change has no table");
        if (mapped == mapped_.end() || !mapped->second || !sink.wants(*mapped->second)) return;
        if (event.type == EventType::partial_update_rows) {
            throw ResyncRequired(
                {*mapped->second},
                "a session updated it under binlog_row_value_options = PARTIAL_JSON", false);
        }
        return read_rows(*head, in, sink);
    }
    if (const auto query = query_in(event)) return read_statement(*query, sink);
    if (event.type == EventType::incident) {
        const auto all = wanted(sink, [](const Table&) { return true; });
        if (!all.empty())
            throw ResyncRequired(all, "the server notes that its log has a gap", false);
    } else if (!event.ignorable && !is_known_to_be_harmless(event.type)) {
        fail("the binary log has an event of the unknown type {}", std::to_underlying(event.type));
    }
}

void BinlogDecoder::read_table_map(std::string_view body) {
    WireReader in(body);
    const TableMapHead head = read_table_map_head(in);
    const auto table = std::ranges::find_if(tables_, [&](const LoggedTable& each) {
        return names_.matches(each.table.name, head.database, head.table);
    });
    mapped_[head.id] = std::nullopt;
    if (table == tables_.end()) return;
    const std::size_t number = table - tables_.begin();
    const auto known = layouts_.find(number);
    if (known == layouts_.end() || known->second.map != in.rest())
        layouts_.insert_or_assign(number, make_layout(number, in));
    mapped_[head.id] = number;
}

BinlogDecoder::RowLayout BinlogDecoder::make_layout(std::size_t number, WireReader in) const {
    const LoggedTable& followed = tables_[number];
    const auto& columns = followed.table.columns;
    RowLayout layout{number, std::string(in.rest())};
    const std::string_view types = in.bytes(packed_integer(in));
    WireReader metadata(in.bytes(packed_integer(in)));
    for (const char type : types) {
        const auto format = read_cell_format(static_cast<std::uint8_t>(type), metadata);
        if (!format) break;
        layout.formats.push_back(*format);
    }
    // Hidden columns of indexes may follow the table's own.
    bool fits = layout.formats.size() == types.size() && types.size() >= columns.size();
    for (std::size_t i = 0; fits && i < columns.size(); ++i)
        fits = cell_decoder_for(columns[i].type, layout.formats[i]) != nullptr;
    if (!fits) {
        layout.fault = "the log has rows that do not fit its columns";
        return layout;
    }
    const auto field = [&](const Column& column) {
        const std::size_t cell = followed.table.find(column.name) - columns.data();
        return Field{&columns[cell].type, cell,
                     cell_decoder_for(columns[cell].type, layout.formats[cell])};
    };
    layout.before = collect(followed.before, field);
    layout.after = collect(followed.after, field);
    return layout;
}

void BinlogDecoder::read_rows(const RowsHead& head, WireReader in, ChangeSink& sink) {
    using enum RowsHead::Form;
    const RowLayout& layout = layouts_.at(*mapped_.at(head.table_id));
    if (!layout.fault.empty()) throw ResyncRequired({layout.table}, layout.fault, false);
    if (packed_integer(in) != layout.formats.size())
        fail_malformed("row: it does not fit its table");
    const std::size_t bitmap_bytes = (layout.formats.size() + 7) / 8;
    const std::string_view in_before = head.form == write ? "" : in.bytes(bitmap_bytes);
    const std::string_view in_after = head.form == remove ? "" : in.bytes(bitmap_bytes);
    const auto has_all = [&](std::string_view present, std::span<const Field> fields) {
        return present.empty() || std::ranges::all_of(fields, [&](const Field& field) {
                   return has_bit(present, field.cell);
               });
    };
    if (!has_all(in_before, layout.before) || !has_all(in_after, layout.after)) {
        throw ResyncRequired({layout.table},
                             "a session changed it while its binlog_row_image was not FULL", false);
    }
    const std::string content = head.compressed ? inflated(in.rest()) : "";
    if (head.compressed) in = WireReader(content);
    const Change change{layout.table,
                        head.form == write    ? Operation::insert
                        : head.form == update ? Operation::update
                                              : Operation::remove,
                        coverage(layout.table), head.checks_foreign_keys};
    touched_.insert(layout.table);
    while (const std::size_t left = in.rest().size()) {
        Images& images = sink.images(layout.table);
        if (head.form != write) read_image(layout, in_before, layout.before, in, images.before);
        if (head.form != remove) read_image(layout, in_after, layout.after, in, images.after);
        if (in.rest().size() == left) fail_malformed("row: it has no columns");
        sink.add(change, left - in.rest().size());
    }
}

void BinlogDecoder::read_image(const RowLayout& layout, std::string_view present,
                               std::span<const Field> fields, WireReader& in,
                               std::span<Values> out) {
    const std::size_t columns = layout.formats.size();
    std::size_t count = 0;
    for (std::size_t i = 0; i < columns; ++i) count += has_bit(present, i) ? 1 : 0;
    const std::string_view nulls = in.bytes((count + 7) / 8);
    cells_.assign(columns, std::nullopt);
    for (std::size_t i = 0, place = 0; i < columns; ++i) {
        if (has_bit(present, i) && !has_bit(nulls, place++)) cells_[i] = layout.formats[i].take(in);
    }
    for (std::size_t i = 0; i < fields.size(); ++i) {
        const auto& [type, cell, decoder] = fields[i];
        cells_[cell] ? decoder(*type, layout.formats[cell], *cells_[cell], out[i])
                     : out[i].push_null();
    }
}

void BinlogDecoder::read_statement(const QueryEvent& query, ChangeSink& sink) {
    using enum StatementEffect::Form;
    // The log has these only where the transaction also wrote what cannot be rolled back.
    if (query.sql.starts_with("ROLLBACK") && !touched_.empty()) {
        throw ResyncRequired({touched_.begin(), touched_.end()},
                             "the log holds changes that were rolled back", true);
    }
    if (one_of(query.sql, {"BEGIN", "COMMIT"})) return;
    const StatementEffect effect = interpreter_(query);
    if (effect.form == none) return;
    if (effect.form == writes) return read_write(query, effect, sink);
    const auto affected = wanted(sink, [&](const Table& table) {
        const auto means_it = [&](const TableName& logged) {
            return names_.in_database(table.name, logged.schema) &&
                   (logged.name.empty() || names_.same(table.name.name, logged.name));
        };
        return std::ranges::any_of(effect.tables, means_it) &&
               (effect.form != drops_index || table.primary_key);
    });
    if (affected.empty()) return;
    if (effect.form == replaces) throw ResyncRequired(affected, "it was dropped or renamed", false);
    if (effect.form != truncates) throw ResyncRequired(affected, "it was altered", true);
    if (query.is_of_session)
        throw ResyncRequired(affected, "it was truncated, or a temporary table of its name", true);
    sink.add({affected[0], Operation::truncate, coverage(affected[0])}, 0);
}

/// A view, a trigger or a function may write to any table, and this user need not see them.
void BinlogDecoder::read_write(const QueryEvent& query, const StatementEffect& effect,
                               ChangeSink& sink) const {
    Strings databases = collect(effect.tables, &TableName::schema);
    extend(databases, query.reached.value_or(Strings()));
    const auto written = wanted(sink, [&](const Table& table) {
        return std::ranges::any_of(databases, [&](const std::string& database) {
            return names_.in_database(table.name, database);
        });
    });
    if (!written.empty()) {
        throw ResyncRequired(
            written, "a session wrote to its database while its binlog_format was not ROW", false);
    }
    // Hosting services write heartbeats to the system's database, which has no triggers.
    const auto is_systems = [](const std::string& name) { return one_of(name, {"", "mysql"}); };
    if (query.reached || std::ranges::all_of(databases, is_systems)) return;
    if (const auto all = wanted(sink, [](const Table&) { return true; }); !all.empty()) {
        throw ResyncRequired(
            all,
            "a session whose binlog_format was not ROW may have reached it from another database",
            true);
    }
}

std::vector<std::size_t> BinlogDecoder::wanted(
    ChangeSink& sink, const std::function<bool(const Table&)>& condition) const {
    std::vector<std::size_t> numbers;
    for (std::size_t table = 0; table < tables_.size(); ++table) {
        if (condition(tables_[table].table) && sink.wants(table)) numbers.push_back(table);
    }
    return numbers;
}

}  // namespace rowhaul::mysql
