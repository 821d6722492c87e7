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

Strings united(Strings names, const Strings& more) {
    for (const std::string& name : more) {
        if (!std::ranges::contains(names, name)) names.push_back(name);
    }
    return names;
}

Batch first_columns(const Batch& rows, std::ptrdiff_t count) {
    return {{rows.columns.begin(), rows.columns.begin() + count}, rows.rows};
}

enum Place : std::uint8_t { in_table, in_fresh, in_gone };

/// Finds the rows of a batch that have the same values as a row of another.
class RowLookup {
public:
    explicit RowLookup(const Batch& rows) : rows_(rows) {
        for (const std::uint64_t hash : row_hashes(rows))
            sorted_.emplace_back(hash, sorted_.size());
        std::ranges::sort(sorted_);
    }

    /// Calls `take` with the row of `others`, and in ascending order each equal one, until that
    /// returns false.
    void match(const Batch& others, const auto& take) const {
        const auto hashes = row_hashes(others);
        for (std::size_t other = 0; other < others.rows; ++other) {
            for (auto each = std::ranges::lower_bound(sorted_, std::pair(hashes[other], 0UL));
                 each != sorted_.end() && each->first == hashes[other]; ++each) {
                if (is_same(each->second, others, other) && !take(other, each->second)) break;
            }
        }
    }

private:
    bool is_same(std::size_t row, const Batch& others, std::size_t other) const {
        for (std::size_t i = 0; i < rows_.columns.size(); ++i) {
            if (rows_[i].is_null(row) != others[i].is_null(other) ||
                rows_[i].raw(row) != others[i].raw(other))
                return false;
        }
        return true;
    }

    const Batch rows_;
    std::vector<std::pair<std::uint64_t, std::size_t>> sorted_;
};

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
        const RowLookup asked(normalise_(keys));
        const auto columns = columns_named(table_.columns_, by_.columns);
        BatchBuilder spellings(types_of(columns), {});
        std::vector<std::size_t> askers;
        for (const auto reader = table_.distinct(by_.columns); const auto batch = reader->next();) {
            asked.match(normalise_(*batch), [&](std::size_t row, std::size_t asker) {
                for (std::size_t i = 0; i < columns.size(); ++i)
                    spellings.columns()[i].push_from((*batch)[i], row);
                spellings.end_row(0);
                return askers.push_back(asker), true;
            });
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
      columns_(stored_.kept_columns(collect(plan.written, &Column::name))),
      key_{plan.key.empty() ? plan.identity() : plan.version_key(), plan.key.empty()},
      is_current_(has_not_ended(plan.target.end_column)) {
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

std::string DraftRows::search_sql(const RowKey& by, const Batch& keys, const Strings& read) const {
    const std::string is_asked = by.is_in(inline_rows(columns_named(columns_, by.columns), keys));
    const Edit& edit = draft_->edit();
    const auto part = [&](const std::string& rows, const std::string& is_current,
                          const std::string& place) {
        return formatted("SELECT {}, NOT ({}) AS _rowhaul_is_ended, {} AS _rowhaul_place FROM {}",
                         name_list(read), is_current, place, rows);
    };
    if (read != key_.columns) {
        Strings needed = read;
        if (is_current_ != "1") needed.push_back(plan_.target.end_column);
        return "(" + part(draft_->rows(needed, is_asked), is_current_, "_rowhaul_is_fresh") + ")";
    }
    // So the server need not hold all keys that are gone to answer for a few.
    Strings parts{
        part(formatted("{}{} WHERE {}", qualified_name(edit.table),
                       merges_rows(stored_.engine()) ? " FINAL" : "", is_not(edit.condition)),
             is_current_, "0")};
    if (draft_->has("fresh")) parts.push_back(part(edit.helper_sql("fresh"), is_current_, "1"));
    if (draft_->has("gone")) parts.push_back(part(edit.helper_sql("gone"), "1", "2"));
    return formatted("({}) WHERE {}", join(parts, " UNION ALL "), is_asked);
}

void DraftRows::sort_into_groups() {
    const Batch keys = first_columns(found_, std::ssize(key_columns_));
    const Values& places = *found_.columns.back();
    group_of_.resize(found_.rows);
    RowLookup(keys).match(keys, [&](std::size_t row, std::size_t first) {
        group_of_[row] = first == row ? groups_.size() : group_of_[first];
        Group& group = first == row ? groups_.emplace_back(row) : groups_[group_of_[row]];
        const auto place = static_cast<Place>(places.at<std::int64_t>(row));
        group.is_gone |= place == in_gone;
        group.old_rows += place == in_table ? 1 : 0;
        group.fresh_rows += place == in_fresh ? 1 : 0;
        return false;
    });
    for (std::size_t number = 0; number < groups_.size(); ++number) {
        groups_[number].first = rows_.size();
        rows_.insert(rows_.end(), groups_[number].size(), {number});
    }
}

std::vector<RowFinder::Found> DraftRows::find(const RowKey& by, const Batch& keys,
                                              bool finds_ended) {
    flush();
    const Strings read = united(key_.columns, by.columns);
    auto columns = columns_named(columns_, read);
    for (const char* fact : {"_rowhaul_is_ended", "_rowhaul_place"})
        columns.push_back(column_of(fact, "UInt8"));
    const Batch asked = as_stored(by.columns, first_columns(keys, std::ssize(by.columns)));
    found_ = all_rows(*read_columns(link_, columns, search_sql(by, asked, read)), columns);
    sort_into_groups();

    // Each row that counts takes the next id of its group.
    std::vector<std::optional<RowId>> ids(found_.rows);
    auto next = collect(groups_, &Group::first);
    for (std::size_t row = 0; row < found_.rows; ++row) {
        const auto place = static_cast<Place>(found_.columns.back()->at<std::int64_t>(row));
        if (place == in_fresh || (place == in_table && !groups_[group_of_[row]].is_gone))
            ids[row] = next[group_of_[row]]++;
    }
    const auto column = [&](const std::string& name) {
        return found_.columns[place_among(columns, name)];
    };
    std::vector<RowFinder::Found> found;
    RowLookup({collect(by.columns, column), found_.rows})
        .match(asked, [&](std::size_t key, std::size_t row) {
            const bool is_ended = found_[read.size()].at<std::int64_t>(row) != 0;
            if (ids[row] && (finds_ended || !is_ended)) found.push_back({key, *ids[row], is_ended});
            return true;
        });
    return found;
}

Batch DraftRows::keys_of(std::span<const std::size_t> groups) const {
    const Batch keys = first_columns(found_, std::ssize(key_columns_));
    return keys.take(collect(groups, [&](std::size_t group) { return groups_[group].key; }));
}

Batch DraftRows::fetch(std::span<const RowId> rows, const Strings& columns) {
    const auto wanted = columns_named(columns_, columns);
    if (rows.empty())
        return {collect(wanted,
                        [](const Column& column) { return repeated(column.type, nullptr, 0); })};
    auto given = key_columns_;
    Batch asked = keys_of(collect(rows, [&](RowId row) { return rows_[row].group; }));
    add_numbers("_rowhaul_ordinal",
                collect(rows, [&](RowId row) { return row - groups_[rows_[row].group].first + 1; }),
                given, asked);
    add_numbers("_rowhaul_asked_by", up_to(rows.size()), given, asked);
    const std::string hash = row_hash(key_.columns);
    const Strings read = united(columns, key_.columns);
    const std::string sql = formatted(
        "(WITH _rowhaul_asked AS {0} SELECT {1} FROM (SELECT {1}, {2} AS _rowhaul_match, "
        "toInt64(row_number() OVER "
        "(PARTITION BY _rowhaul_match ORDER BY {3})) AS _rowhaul_ordinal FROM {4}) AS "
        "_rowhaul_found "
        "JOIN (SELECT {2} AS _rowhaul_match, _rowhaul_ordinal, _rowhaul_asked_by FROM "
        "_rowhaul_asked) AS _rowhaul_keys USING (_rowhaul_match, "
        "_rowhaul_ordinal) ORDER BY _rowhaul_asked_by)",
        inline_rows(given, asked), name_list(columns), hash, row_hash(columns),
        draft_->rows(read, key_.is_in("_rowhaul_asked")));
    Batch fetched = all_rows(*read_columns(link_, wanted, sql), wanted);
    if (fetched.rows != rows.size())
        fail(ErrorKind::transient, "another writer has deleted some of its rows");
    return fetched;
}

Batch DraftRows::as_stored(const Strings& columns, Batch rows) const {
    const auto named = columns_named(columns_, columns);
    for (std::size_t i = 0; i < named.size(); ++i) {
        const Shape shape = shape_of(named[i]);
        // Only these have several spellings.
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
    // A default may read these.
    std::vector<Column> unwritten = stored_.ephemeral;
    for (const Column& column : stored_.table.columns) {
        if (column.generation.empty() && !std::ranges::contains(given, column.name))
            unwritten.push_back(column);
    }
    const std::string sql = formatted("(SELECT {} FROM {})", join(unwritten, ", ", value),
                                      inline_rows(columns_named(columns_, given), rows));
    return all_rows(*read_columns(link_, others, sql), others);
}

void DraftRows::flush() {
    std::vector<std::size_t> old;
    std::vector<std::size_t> fresh;
    RowIds spared;
    for (std::size_t number = 0; number < groups_.size(); ++number) {
        const Group& group = groups_[number];
        if (std::ranges::none_of(std::span(rows_).subspan(group.first, group.size()),
                                 &Row::is_killed))
            continue;
        if (group.fresh_rows > 0) fresh.push_back(number);
        if (group.fresh_rows < group.size()) old.push_back(number);
        for (RowId row = group.first; row < group.first + group.size(); ++row) {
            if (!rows_[row].is_killed) spared.push_back(row);
        }
    }
    if (!spared.empty()) held_.push_back(fetch(spared, collect(columns_, &Column::name)));

    if (!fresh.empty()) draft_->delete_fresh(key_.is_in(inline_rows(key_columns_, keys_of(fresh))));
    if (!old.empty()) insert_rows(link_, draft_->gone(), key_columns_, std::array{keys_of(old)});
    if (count_rows(held_) > 0) insert_rows(link_, draft_->fresh(), columns_, held_);
    held_.clear();
    rows_.clear();
    groups_.clear();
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
