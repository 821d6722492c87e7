#include "connectors/clickhouse/sync/draft_rows.hpp"

#include "base/fail.hpp"
#include "base/units.hpp"
#include "connectors/clickhouse/format/native_reader.hpp"
#include "connectors/clickhouse/reader.hpp"
#include "connectors/clickhouse/writer.hpp"
#include "data/digest.hpp"
#include "pipeline/changes/image_converter.hpp"

namespace rowhaul::clickhouse {
namespace {

/// Adds a column of integers to the rows and to their description.
void add_numbers(const std::string& name, std::span<const std::size_t> numbers,
                 std::vector<Column>& columns, Batch& rows) {
    auto values = std::make_shared<Values>(sizeof(std::int64_t));
    for (const std::size_t number : numbers) values->push(number);
    columns.push_back(column_of(name, "Int64"));
    rows.columns.push_back(std::move(values));
}

/// The places, after a key's columns, of what a search tells of each group.
enum GroupFact : std::size_t { asked_by, all_rows_of, fresh_rows_of, ended_rows_of };

}  // namespace

class DraftRows::Finder : public RowFinder {
public:
    Finder(DraftRows& table, RowKey by, bool finds_ended, Normaliser normalise)
        : table_(table),
          by_(std::move(by)),
          finds_ended_(finds_ended),
          normalise_(std::move(normalise)) {}

    std::vector<Found> find(const Batch& keys) override {
        if (keys.rows == 0) return {};
        if (!normalise_) return table_.find(by_, keys, finds_ended_);
        // Only the source knows which texts are equal, so each that the table has is put to it.
        std::multimap<std::uint64_t, std::size_t> asked;
        for (const std::uint64_t hash : row_hashes(normalise_(keys)))
            asked.emplace(hash, asked.size());
        const auto columns = columns_named(table_.columns_, by_.columns);
        BatchBuilder spellings(types_of(columns), {});
        std::vector<std::size_t> askers;
        for (const auto reader = table_.distinct(by_.columns); const auto batch = reader->next();) {
            const auto hashes = row_hashes(normalise_(*batch));
            for (std::size_t row = 0; row < batch->rows; ++row) {
                for (auto [each, end] = asked.equal_range(hashes[row]); each != end; ++each) {
                    for (std::size_t i = 0; i < columns.size(); ++i)
                        spellings.columns()[i].push_from((*batch)[i], row);
                    spellings.end_row(0);
                    askers.push_back(each->second);
                }
            }
        }
        auto found = askers.empty() ? std::vector<Found>()
                                    : table_.find(by_, spellings.finish(), finds_ended_);
        for (Found& each : found) each.key = askers[each.key];
        std::ranges::stable_sort(found, {}, &Found::key);
        return found;
    }

private:
    DraftRows& table_;
    const RowKey by_;
    const bool finds_ended_;
    const Normaliser normalise_;
};

DraftRows::DraftRows(Link& link, const TablePlan& plan)
    : link_(link),
      plan_(plan),
      stored_(stored_table(link, plan.target.name)),
      columns_(stored_.insertable()),
      key_{plan.key.empty() ? plan.identity() : plan.version_key(), plan.key.empty()},
      is_current_(
          plan.target.end_column.empty() ? "1" : quote_name(plan.target.end_column) + " IS NULL") {
    for (Column& column : columns_) {
        if (plan.writes(column.name)) column.type = plan.written[plan.place_of(column.name)].type;
    }
    key_columns_ = columns_named(columns_, key_.columns);
}

void DraftRows::open() {
    if (draft_) return;
    const auto now = find_table(link_, plan_.target.name);
    if (!now || now->definition != stored_.definition)
        fail(ErrorKind::transient, "another has altered it, or dropped it");
    draft_.emplace(link_, *now, key_);
}

Draft* DraftRows::draft() {
    if (!draft_) return nullptr;
    flush();
    return &*draft_;
}

std::unique_ptr<RowFinder> DraftRows::finder(const Strings& columns, bool finds_ended,
                                             RowFinder::Normaliser normalise) {
    return std::make_unique<Finder>(*this,
                                    RowKey{columns, key_.is_hashed && columns == key_.columns},
                                    finds_ended, std::move(normalise));
}

std::unique_ptr<Reader> DraftRows::distinct(const Strings& columns) {
    return read_columns(link_, columns_named(columns_, columns),
                        formatted("(SELECT DISTINCT {} FROM {})", name_list(columns),
                                  draft()->rows(columns, is_current_)));
}

std::vector<RowFinder::Found> DraftRows::find(const RowKey& by, const Batch& keys,
                                              bool finds_ended) {
    flush();
    auto given = columns_named(columns_, by.columns);
    Batch asked = keys;
    asked.columns.resize(given.size());
    add_numbers("_asked_by", up_to(keys.rows), given, asked);
    Strings read = key_.columns;
    for (const std::string& name : by.columns) {
        if (!std::ranges::contains(read, name)) read.push_back(name);
    }
    if (!plan_.target.end_column.empty() && !std::ranges::contains(read, plan_.target.end_column))
        read.push_back(plan_.target.end_column);
    const std::string match = by.is_hashed ? by.value() + " AS _match" : by.list();
    const std::string rows =
        draft_->rows(read, by.is_in("_asked") + (finds_ended ? "" : " AND " + is_current_));
    auto columns = key_columns_;
    for (const char* fact : {"_asked_by", "_rows", "_fresh", "_ended"})
        columns.push_back(column_of(fact, "Int64"));
    // Equal hashes mean equal values, so any of them stands for all.
    const auto of_group = [&](const std::string& name) {
        return key_.is_hashed ? formatted("any({0}) AS {0}", quote_name(name)) : quote_name(name);
    };
    const std::string sql = formatted(
        "(WITH _asked AS {} SELECT {}, _asked_by, toInt64(count()) AS _rows, "
        "toInt64(sum(_is_fresh)) AS _fresh, toInt64(countIf(NOT ({}))) AS _ended "
        "FROM (SELECT *, {} AS _group{} FROM {}) AS _found JOIN (SELECT {}, _asked_by FROM _asked) "
        "AS _keys USING ({}) GROUP BY _asked_by, {})",
        inline_rows(given, asked), join(key_.columns, ", ", of_group), is_current_,
        key_.is_hashed ? key_.value() : "0", by.is_hashed ? ", " + match : "", rows, match,
        by.is_hashed ? "_match" : by.list(), key_.is_hashed ? "_group" : key_.list());
    found_ = all_rows(*read_columns(link_, columns, sql), columns);

    const auto fact = [&](GroupFact which, std::size_t group) {
        return found_[key_columns_.size() + which].at<std::size_t>(group);
    };
    // Several keys may find one group.
    const auto hashes = row_hashes(
        {{found_.columns.begin(), found_.columns.begin() + std::ssize(key_columns_)}, found_.rows});
    const auto is_same = [&](std::size_t one, std::size_t other) {
        return std::ranges::all_of(up_to(key_columns_.size()), [&](std::size_t i) {
            return found_[i].is_null(one) == found_[i].is_null(other) &&
                   found_[i].raw(one) == found_[i].raw(other);
        });
    };
    std::unordered_multimap<std::uint64_t, RowId> firsts(found_.rows);
    std::vector<RowFinder::Found> found;
    for (std::size_t group = 0; group < found_.rows; ++group) {
        const auto [from, to] = firsts.equal_range(hashes[group]);
        const auto known = std::find_if(
            from, to, [&](const auto& each) { return is_same(rows_[each.second].group, group); });
        const bool is_new = known == to;
        const RowId first = is_new ? rows_.size() : known->second;
        if (is_new) firsts.emplace(hashes[group], first);
        for (std::size_t ordinal = 0;
             ordinal < fact(all_rows_of, is_new ? group : rows_[first].group); ++ordinal) {
            if (is_new) rows_.push_back({group, ordinal});
            found.push_back(
                {fact(asked_by, group), first + ordinal, ordinal < fact(ended_rows_of, group)});
        }
    }
    std::ranges::sort(found, {},
                      [](const RowFinder::Found& each) { return std::pair(each.key, each.row); });
    return found;
}

Batch DraftRows::keys_of(std::span<const std::size_t> groups) const {
    return Batch{{found_.columns.begin(), found_.columns.begin() + std::ssize(key_columns_)},
                 found_.rows}
        .take(groups);
}

Batch DraftRows::fetch(std::span<const RowId> rows, const Strings& columns) {
    const auto wanted = columns_named(columns_, columns);
    if (rows.empty())
        return {collect(wanted,
                        [](const Column& column) { return repeated(column.type, nullptr, 0); })};
    auto given = key_columns_;
    Batch asked = keys_of(collect(rows, [&](RowId row) { return rows_[row].group; }));
    add_numbers("_ordinal", collect(rows, [&](RowId row) { return rows_[row].ordinal + 1; }), given,
                asked);
    add_numbers("_asked_by", up_to(rows.size()), given, asked);
    const std::string hash = row_hash(key_.columns);
    Strings read = columns;
    for (const std::string& name : key_.columns) {
        if (!std::ranges::contains(read, name)) read.push_back(name);
    }
    const std::string sql = formatted(
        "(WITH _asked AS {0} SELECT {1} FROM (SELECT {1}, {2} AS _match, toInt64(row_number() OVER "
        "(PARTITION BY _match ORDER BY {3})) AS _ordinal FROM {4}) AS _found "
        "JOIN (SELECT {2} AS _match, _ordinal, _asked_by FROM _asked) AS _keys USING (_match, "
        "_ordinal) ORDER BY _asked_by)",
        inline_rows(given, asked), name_list(columns), hash, row_hash(columns),
        draft_->rows(read, key_.is_in("_asked")));
    Batch fetched = all_rows(*read_columns(link_, wanted, sql), wanted);
    if (fetched.rows != rows.size())
        fail(ErrorKind::transient, "another writer has deleted some of its rows");
    return fetched;
}

Batch DraftRows::as_stored(const Strings& columns, Batch rows) const {
    const auto named = columns_named(columns_, columns);
    for (std::size_t i = 0; i < named.size() && plan_.mode == Mode::history; ++i) {
        const Shape shape = shape_of(named[i]);
        // Only these have several spellings, and only a history compares them here.
        if (rows[i].width() != 0 || rows.rows == 0 ||
            (!shape.is_composite() && shape.form != Shape::Form::wide_decimal &&
             shape.form != Shape::Form::fine_time))
            continue;
        Bytes block;
        NativeWriter({&named[i], 1}).write({{rows.columns[i]}, rows.rows}, block);
        std::string_view unread = block.view();
        rows.columns[i] =
            NativeReader({shape}, [&] { return std::exchange(unread, {}); }).next()->columns[0];
    }
    return rows;
}

Batch DraftRows::defaults(const Strings& given, const Batch& rows, std::span<const Column> others) {
    const auto value = [](const Column& column) {
        const std::string type = quote_text(spelling_of(column));
        const std::string& sql = column.default_value.native;
        return formatted("{} AS {}",
                         sql.empty() ? "defaultValueOfTypeName(" + type + ")"
                                     : formatted("CAST({}, {})", sql, type),
                         quote_name(column.name));
    };
    const std::string sql = formatted("(SELECT {} FROM {})", join(others, ", ", value),
                                      inline_rows(columns_named(columns_, given), rows));
    return all_rows(*read_columns(link_, others, sql), others);
}

void DraftRows::flush() {
    std::vector<std::size_t> old;
    std::vector<std::size_t> fresh;
    RowIds spared;
    for (RowId first = 0, end = 0; first < rows_.size(); first = end) {
        const std::size_t group = rows_[first].group;
        const auto fact = [&](GroupFact which) {
            return found_[key_columns_.size() + which].at<std::size_t>(group);
        };
        end = first + fact(all_rows_of);
        if (std::ranges::none_of(std::span(rows_).subspan(first, end - first), &Row::is_killed))
            continue;
        if (fact(fresh_rows_of) > 0) fresh.push_back(group);
        if (fact(fresh_rows_of) < fact(all_rows_of)) old.push_back(group);
        for (RowId row = first; row < end; ++row) {
            if (!rows_[row].is_killed) spared.push_back(row);
        }
    }
    if (!spared.empty()) held_.push_back(fetch(spared, collect(columns_, &Column::name)));
    rows_.clear();
    if (!fresh.empty()) draft_->delete_fresh(key_.is_in(inline_rows(key_columns_, keys_of(fresh))));
    if (!old.empty()) insert_rows(link_, draft_->gone(), key_columns_, std::array{keys_of(old)});
    if (count_rows(held_) > 0) insert_rows(link_, draft_->fresh(), columns_, held_);
    held_.clear();
}

std::uint64_t DraftRows::clear() {
    const std::uint64_t count = draft()->count("");
    draft_->clear();
    return count;
}

std::uint64_t DraftRows::end_all(std::int64_t time) {
    const Strings all = collect(columns_, &Column::name);
    const std::string current = draft()->helper("current", columns_);
    link_.execute("TRUNCATE TABLE " + current);
    link_.execute(formatted("INSERT INTO {} SELECT {} FROM {}", current, name_list(all),
                            draft_->rows(all, is_current_)));
    if (draft_->has("fresh")) draft_->delete_fresh(is_current_);
    link_.execute(formatted("INSERT INTO {} SELECT {} FROM {}", draft_->gone(),
                            name_list(key_.columns), current));
    link_.execute(formatted("INSERT INTO {} ({}) {}", draft_->fresh(), name_list(all),
                            ended_rows(link_, plan_, all, current, time)));
    return link_.count(current);
}

}  // namespace rowhaul::clickhouse
