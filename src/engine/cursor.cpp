#include "engine/cursor.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "core/units.hpp"
#include "values/calendar.hpp"
#include "values/decimal.hpp"
#include "values/dynamic.hpp"
#include "values/text_form.hpp"

namespace rowhaul {
namespace {

constexpr int state_format = 1;
constexpr std::int64_t everything = std::numeric_limits<std::int64_t>::min();

std::int64_t minus(std::int64_t value, std::int64_t amount) {
    return value < everything + amount ? everything : value - amount;
}

std::string timestamp_text(std::int64_t time) {
    Bytes text;
    format_timestamp(time, text);
    return std::string(text.view());
}

}  // namespace

std::string CursorState::position_text() const {
    return !position ? "" : is_time ? timestamp_text(*position) : std::to_string(*position);
}

std::string CursorState::to_text() const {
    nlohmann::json json{{"format", state_format},
                        {"is_time", is_time},
                        {"open", open},
                        {"falls_back", falls_back},
                        {"columns", columns}};
    if (position) json["position"] = *position;
    return json.dump();
}

CursorState CursorState::from_text(const std::string& text) {
    const auto json = nlohmann::json::parse(text, nullptr, false);
    if (!json.is_object() || json.value("format", 0) != state_format) {
        fail(
            "the stored cursor is not in a format that this rowhaul knows; upgrade, or reset it "
            "with `rowhaul cursors`");
    }
    return {json.at("is_time"),
            json.contains("position")
                ? std::optional<std::int64_t>(json["position"].get<std::int64_t>())
                : std::nullopt,
            json.at("open"), json.at("falls_back"), json.at("columns")};
}

Cursor::Cursor(const Job& job, const TablePlan& table, std::optional<CursorState> earlier,
               Activity activity)
    : column_(table.source.table.columns[*table.cursor]),
      lookback_(job.lookback),
      earlier_(std::move(earlier)),
      activity_(std::move(activity)) {
    const Type& type = column_.type;
    if (!is_number(type) && !is_calendar(type) && type.kind != Kind::dynamic) {
        fail("--cursor needs a number, date or timestamp, and {} is {}; cast it in a --query",
             column_.name, type.native);
    }
    const bool keyless = table.key.empty();
    for (const Column& column : table.written) {
        const bool known = earlier_
                               ? std::ranges::contains(earlier_->columns, column.name)
                               : !std::ranges::contains(table.added, column.name, &Column::name);
        if (known || !keyless) columns_.push_back(column.name);
    }
    // A new column has values for the rows that were loaded before, too.
    const auto loaded_before = [&](const std::string& name) {
        return std::ranges::contains(earlier_->columns, name);
    };
    if (earlier_ && table.rule == DuplicateRule::overwrite &&
        !std::ranges::all_of(columns_, loaded_before))
        earlier_.reset();
    if (earlier_ && type.kind != Kind::dynamic && earlier_->is_time != is_calendar(type))
        earlier_.reset();
    saw_times_ = is_calendar(type) || (earlier_ && earlier_->is_time);
    if (type.kind != Kind::dynamic) lookback(saw_times_);
}

void Cursor::follow(const TablePlan& table, bool has_rows) {
    // Which columns a transform returns may differ from run to run.
    if (earlier_ && !earlier_->columns.empty()) {
        columns_ = earlier_->columns;
        return;
    }
    for (const Column& column : table.written) {
        if (has_rows && !std::ranges::contains(table.added, column.name, &Column::name))
            columns_.push_back(column.name);
    }
}

std::int64_t Cursor::lookback(bool is_time) const {
    if (lookback_.empty()) return is_time ? 15 * 60 * micros_per_second : 10'000;
    const auto amount =
        is_time ? parse_span(lookback_).transform([](auto span) { return span.count() * 1000; })
                : to_integer(lookback_);
    if (!amount)
        fail("--lookback {} does not suit column {}; give {}", lookback_, column_.name,
             is_time ? "a span such as 15m" : "a count of values");
    return *amount;
}

std::int64_t Cursor::start_after(const CursorState& state) const {
    if (!state.position) return everything;
    std::int64_t start = *state.position;
    for (const auto& [transaction, lowest] : state.open) start = std::min(start, lowest);
    return minus(start, lookback(state.is_time) + state.falls_back);
}

std::string Cursor::condition(const Dialect& source) const {
    if (!earlier_) return {};
    const std::int64_t start = start_after(*earlier_);
    if (start <= (earlier_->is_time ? calendar_type(Kind::timestamp).min : everything)) return {};
    const std::string name = source.quote(column_.name);
    const std::string later = earlier_->is_time ? source.since(column_, timestamp_text(start))
                                                : formatted("{} >= {}", name, start);
    return column_.nullable ? later + " OR " + source.is_null(name) : later;
}

std::string Cursor::note() const {
    const std::int64_t amount = lookback(saw_times_);
    const std::string span = saw_times_ ? format_span(std::chrono::milliseconds(amount / 1000))
                                        : format_count(amount) + " values";
    // From the second run on, a transaction's age follows from when it was first seen.
    const auto is_dated = [&](const OpenTransaction& open) {
        return open.age || open.writes || earlier_;
    };
    const bool visible = activity_.complete && std::ranges::all_of(activity_.open, is_dated);
    return formatted(
        "each run reads back {} of {}, for rows that commit late{}", span, column_.name,
        visible ? ", and further if the source has older open transactions"
                : "; the source's open transactions are not visible, so one that lasts "
                  "longer needs a larger --lookback");
}

void Cursor::observe(const Values& values) {
    const Type& type = column_.type;
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (values.is_null(row)) continue;
        if (type.kind == Kind::integer) {
            observe_number(values.at<std::int64_t>(row));
        } else if (type.kind == Kind::date) {
            const auto date = values.at<std::int32_t>(row);
            if (const auto time = is_infinite(date) ? std::nullopt : make_timestamp(date, 0))
                observe_time(*time, false);
        } else if (is_calendar(type)) {
            observe_time(values.at<std::int64_t>(row), type.kind == Kind::instant);
        } else if (type.kind == Kind::dynamic) {
            observe_dynamic(values.bytes(row));
        } else {
            // A double may round up, past values that are yet to come.
            const double number = std::strtod(text_form(type, values, row).c_str(), nullptr);
            observe_number(number < 0x1p53 ? number : std::nextafter(number, 0.0));
        }
    }
}

void Cursor::observe_dynamic(std::string_view stored) {
    const Dynamic value(stored);
    if (value.type == Dynamic::integer) return observe_number(value.as_integer());
    if (value.type == Dynamic::real) return observe_number(value.as_real());
    const auto time = parse_timestamp(value.bytes);
    if (!time) {
        fail(
            "--cursor needs numbers or timestamps of the form YYYY-MM-DD HH:MM:SS, and column {} "
            "holds something else; convert it in a --query",
            column_.name);
    }
    saw_times_ = true;
    observe_time(time->value, time->offset_seconds.has_value());
}

void Cursor::observe_time(std::int64_t time, bool zoned) {
    // A stamp with no zone is in UTC or in the server's zone; the earlier reading of now is safe.
    const std::int64_t now = activity_.now + (zoned ? 0 : std::min(activity_.zone_offset, 0L));
    if (time <= now && time >= calendar_type(Kind::timestamp).min && time > latest_time_)
        latest_time_ = time;
}

void Cursor::observe_number(double number) {
    if (std::abs(number) < 0x1p63) observe_number(static_cast<std::int64_t>(std::floor(number)));
}

void Cursor::observe_number(std::int64_t number) {
    constexpr std::size_t kept = 100;
    if (highest_numbers_.size() == kept && number <= *highest_numbers_.begin()) return;
    highest_numbers_.insert(highest_numbers_.end(), number);
    if (highest_numbers_.size() > kept) highest_numbers_.erase(highest_numbers_.begin());
}

/// Numbers have no clock to tell the future by. A few that lie far above the rest do not count.
std::optional<std::int64_t> Cursor::highest_number() const {
    std::optional<std::int64_t> highest;
    if (earlier_ && highest_numbers_.size() < 100) highest = earlier_->position;
    const Int128 far = Int128{std::max(lookback(false), 10'000L)} * 100;
    for (const std::int64_t number : highest_numbers_) {
        if (highest && Int128{number} - *highest > far) break;
        if (number > highest) highest = number;
    }
    return highest;
}

CursorState Cursor::next_state() const {
    const bool continued = earlier_ && earlier_->is_time == saw_times_;
    const auto before = continued ? earlier_->position : std::nullopt;
    CursorState state{
        .is_time = saw_times_,
        .position = std::max(before, saw_times_ ? latest_time_ : highest_number()),
        .falls_back = saw_times_ && column_.type.kind != Kind::instant ? activity_.falls_back : 0,
        .columns = columns_};
    if (!state.position) return state;
    std::int64_t lowest_before = before.value_or(everything);
    for (const auto& [id, lowest] : continued ? earlier_->open : state.open)
        lowest_before = std::min(lowest_before, lowest);
    for (const OpenTransaction& transaction : activity_.open) {
        std::int64_t& lowest = state.open[transaction.id];
        if (continued && earlier_->open.contains(transaction.id)) {
            lowest = earlier_->open.at(transaction.id);
        } else if (saw_times_ && transaction.age) {
            // The position is not after now, so this is not after the transaction's start.
            lowest = minus(*state.position, *transaction.age + micros_per_second);
        } else if (before) {
            // It began after the last run looked.
            lowest = transaction.renamed ? lowest_before : *before;
        } else {
            lowest = transaction.writes ? everything : *state.position;
        }
    }
    return state;
}

}  // namespace rowhaul
