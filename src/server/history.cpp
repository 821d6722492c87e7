#include "server/history.hpp"

#include "core/format.hpp"
#include "engine/json_text.hpp"
#include "engine/report_json.hpp"
#include "server/complaint.hpp"

namespace rowhaul::server {
namespace {

/// A sync may run for years.
constexpr std::int64_t kept_log_lines = 5000;

constexpr auto cut_off =
    "the server stopped before this run ended, so what it had not committed was not loaded";

std::string_view table_of(History::Entries kind) {
    return kind == History::Entries::log ? "log" : "rejects";
}

/// Returns the run's name if it is that name's result.
std::optional<std::string> update(sqlite::Link& link, const Record& record) {
    const Rows changed = link.query(
        "UPDATE runs SET status = ?, ended_at = ?, summary = ? WHERE id = ? AND ended_at = '' "
        "RETURNING name, is_result",
        {record.status, record.ended_at, record.summary, std::to_string(record.id)});
    if (changed.empty()) return std::nullopt;
    link.query("REPLACE INTO details VALUES (?, ?, ?)",
               {std::to_string(record.id), record.report, record.samples});
    if (record.ended_at.empty() || !changed[0].flag(1)) return std::nullopt;
    return changed[0].text(0);
}

void cut_short(Json& step) {
    if (step["status"] == "running") step["status"] = "failed";
    if (step["status"] == "waiting") step["status"] = "skipped";
    for (Json& table : step["tables"]) table.erase("stage");
    if (!step.contains("steps")) return;
    for (Json& inner : step["steps"]) cut_short(inner);
}

}  // namespace

History::History(Store& store) : store_(store) {
    for (const Row& row : store.read("SELECT name, id, status, max(ended_at), summary FROM runs "
                                     "WHERE is_result AND ended_at <> '' GROUP BY name"))
        last_results_[row.text(0)] = {row.integer(1), row.text(2), row.text(3), row.text(4)};
    fail_unfinished();
}

void History::fail_unfinished() {
    for (const Row& row : store_.read("SELECT id FROM runs WHERE ended_at = '' ORDER BY id")) {
        Record record = find(row.integer(0)).value_or(Record());
        record.status = "failed";
        record.ended_at = stamp(now());
        const Json end{{"status", "failed"}, {"ended_at", record.ended_at}, {"error", cut_off}};
        Json summary = Json::parse(record.summary);
        Json report = Json::parse(record.report);
        cut_short(report);
        summary.update(end);
        report.update(end);
        record.summary = dump(summary);
        record.report = dump(report);
        log(record.id, "error", cut_off);
        save(record);
    }
}

void History::add(const Order& order, bool is_result,
                  const std::function<Record(RunId)>& describe) {
    store_.write([&](sqlite::Link& link) {
        const Rows added = link.query(
            "INSERT INTO runs (name, kind, started_by, is_result) VALUES (?, ?, ?, ?) RETURNING id",
            {order.request.name, std::string(to_string(order.kind)), order.user,
             is_result ? "1" : "0"});
        update(link, describe(added[0].integer(0)));
    });
}

void History::save(const Record& record) {
    std::optional<std::string> name;
    store_.write([&](sqlite::Link& link) { name = update(link, record); });
    const std::scoped_lock lock(mutex_);
    if (name) last_results_[*name] = {record.id, record.status, record.ended_at, record.summary};
}

void History::log(RunId run, std::string_view level, const std::string& text) {
    add_entries(
        Entries::log, run,
        {formatted(R"("at":"{}","level":"{}","text":{})", stamp(now()), level, json_string(text))});
}

void History::add_entries(Entries kind, RunId run, const Strings& entries) {
    const auto add = [&](sqlite::Link& link) {
        const auto table = table_of(kind);
        auto id =
            link.query(formatted("SELECT max(id) FROM {} WHERE run = {}", table, run))[0].integer(
                0);
        for (const std::string& entry : entries) {
            ++id;
            link.query(formatted("INSERT INTO {} VALUES ({}, {}, ?)", table, run, id),
                       {formatted(R"({{"id":{},{}}})", id, entry)});
        }
        if (kind == Entries::log && id > kept_log_lines)
            link.execute(
                formatted("DELETE FROM log WHERE run = {} AND id <= {}", run, id - kept_log_lines));
    };
    or_complain("keeping the history", [&] { store_.write(add); });
}

std::optional<Record> History::find(RunId run) {
    const Rows rows = store_.read(
        "SELECT status, ended_at, summary, report, samples FROM runs JOIN details ON run = id "
        "WHERE id = ?",
        {std::to_string(run)});
    if (rows.empty()) return std::nullopt;
    const Row& row = rows[0];
    return Record{run, row.text(0), row.text(1), row.text(2), row.text(3), row.text(4)};
}

std::vector<Record> History::list(const RunFilter& filter) {
    std::string sql = formatted("SELECT id, summary FROM runs WHERE id < {}", filter.before);
    Strings values;
    for (const auto& [column, value] : filter.equal) {
        sql += formatted(" AND {} = ?", column);
        values.push_back(value);
    }
    return collect(
        store_.read(formatted("{} ORDER BY id DESC LIMIT {}", sql, filter.limit), values),
        [](const Row& row) { return Record{.id = row.integer(0), .summary = row.text(1)}; });
}

Strings History::entries(Entries kind, RunId run, std::int64_t after, std::int64_t limit) {
    return first_cells(store_.read(
        formatted("SELECT entry FROM {} WHERE run = {} AND id > {} ORDER BY id LIMIT {}",
                  table_of(kind), run, after, limit)));
}

std::map<std::string, Record> History::last_results() const {
    const std::scoped_lock lock(mutex_);
    return last_results_;
}

void History::forget_before(Time time) {
    const std::string kept =
        join(last_results(), ",", [](const auto& last) { return std::to_string(last.second.id); });
    // A few at a time, so that runs can be recorded in between.
    const std::string sql = formatted(
        "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE ended_at > '' AND ended_at < ? "
        "AND id NOT IN ({}) LIMIT 100) RETURNING id",
        kept);
    while (!store_.write(sql, {stamp(time)}).empty()) std::this_thread::yield();
}

std::vector<Order> History::following() {
    const Rows rows = store_.read("SELECT name, settings, add_columns, started_by FROM following");
    return collect(rows, [](const Row& row) {
        return Order{{row.text(0), Json::parse(row.text(1)).get<Parameters>()},
                     project::Kind::sync,
                     row.flag(2),
                     Order::Trigger::restart,
                     row.text(3)};
    });
}

void History::set_following(const Order& order, bool follows) {
    const std::string& name = order.request.name;
    follows
        ? store_.write(
              "REPLACE INTO following VALUES (?, ?, ?, ?)",
              {name, order.user, order.add_columns ? "1" : "0", dump(order.request.settings)}, true)
        : store_.write("DELETE FROM following WHERE name = ?", {name}, true);
}

}  // namespace rowhaul::server
