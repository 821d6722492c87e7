#include "pipeline/transforms/transforms.hpp"

#include <future>

#include "base/fail.hpp"
#include "data/json_text.hpp"
#include "data/text_form.hpp"
#include "pipeline/cursors/store.hpp"
#include "pipeline/transforms/script_connections.hpp"
#include "pipeline/transforms/transformed_table.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul {
namespace {

Reject reject_of(const TablePlan& table, const js::BadRow& row) {
    Strings values;
    Strings key;
    for (const auto& [name, scalar] : row.values) {
        const Type type{.kind = scalar.kind.value_or(Kind::text)};
        Values value(type);
        if (!scalar.kind || parser_for(type)(type, scalar.text, value) != nullptr)
            value.push_null();
        values.push_back(json_string(name) + ":" + json_value(type, value, 0));
        if (scalar.kind && match_name(name, table.key))
            key.push_back(name + "=" + display_form(type, value, 0));
    }
    const bool identifies = !key.empty() && key.size() == table.key.size();
    return {identifies ? join(key, ", ") : std::to_string(row.position + 1),
            "{" + join(values, ",") + "}", row.reason};
}

/// A script may try to fill the load's table itself.
Error with_hint(const Error& error, const TablePlan& table) {
    const std::string& name = table.target.name.name;
    const auto names_it = [&](const std::string& word) {
        return word == name || word == quoted(name, '"') || word.ends_with("." + name + "'");
    };
    if (table.exists || error.kind() != ErrorKind::failed ||
        std::ranges::none_of(split(error.what(), ' '), names_it))
        return error;
    return {
        error.kind(),
        formatted(
            "{}; the load creates table {} only at its end, so create it first, or return its rows",
            error.what(), name)};
}

}  // namespace

void check_transforms(const JobSpec& job) {
    for_each_job(job, [](const JobSpec& each) {
        if (!each.transform.empty()) js::check_script(each.transform);
    });
}

bool may_execute(const JobSpec& job) {
    return any_job(job, [](const JobSpec& each) {
        return !each.transform.empty() && js::mentions_execute(js::read_script(each.transform));
    });
}

Transforms::Transforms(Run& run) : run_(run), input_(run.inspector->input()) {
    for (std::size_t number = 0; number < input_.tables.size(); ++number) {
        TableInput& table = input_.tables[number];
        JobSpec job = job_of_table(run.job, table.own_job);
        if (job.transform.empty()) continue;
        job.settings = run.job.settings;
        in_context("table " + shown(table.target_name), [&] {
            tables_[number] = std::make_shared<TransformedTable>(job, input_, table);
            table = tables_[number]->input_of(nullptr);
        });
    }
}

Transforms::~Transforms() = default;

void Transforms::run() {
    const Plan& plan = run_.plan;
    std::deque<TablePlan> inputs;
    for (const auto& [number, transformed] : tables_) {
        in_context("table " + shown(plan.tables[number].target.name),
                   [&] { inputs.push_back(transformed->input_plan(plan.tables[number])); });
        run_.tables.emplace_back(inputs.back(), number);
    }
    open_cursors(run_);
    ScriptConnections connections(run_);
    for (TableRun& table : run_.tables) transform(table, *tables_.at(table.number), connections);
    run_.tables.clear();
    input_.options.in_transaction = connections.has_begun_load();
    if (input_.options.in_transaction && builds_in_transaction(input_.target.can))
        keep_foreign_keys_loadable();
}

/// The next batch is read while the script has this one.
void Transforms::feed(TableRun& table, const std::function<void(const Batch&)>& take) {
    const auto reader = run_.readers()[0]->read(
        table.source, {table.plan.job.read_batch_rows, run_.budget.segment_bytes});
    const auto read_ahead = [&] {
        return std::async(std::launch::async, [&] { return reader->next(); });
    };
    auto ahead = read_ahead();
    while (const auto batch = ahead.get()) {
        ahead = read_ahead();
        try {
            table.doing("", [&] { take(*batch); });
        } catch (...) {
            // The reader may be waiting for a slow query.
            run_.sessions.stop(current_error());
            throw;
        }
    }
}

void Transforms::transform(TableRun& table, const TransformedTable& transformed,
                           ScriptConnections& connections) {
    const TablePlan& plan = table.plan;
    run_.observer.entered(table.number, Stage::transforming);
    js::Surroundings around = transformed.surroundings();
    around.stop = run_.sessions.token();
    around.execute = [&](const std::string& connection, const js::ScriptSql& sql) {
        try {
            return connections.execute(connection, sql);
        } catch (const Error& error) {
            throw with_hint(error, plan);
        }
    };
    around.reject = [&](const js::BadRow& row) { run_.reject(table, reject_of(plan, row)); };
    js::Script script(plan.job.transform, std::move(around));
    std::uint64_t given = 0;
    table.doing("reading the source", [&] {
        feed(table, [&](const Batch& read) {
            if (table.cursor) table.cursor->observe(read[*plan.cursor]);
            const Batch batch = table.filter ? table.filter(read) : read;
            given += batch.rows;
            if (batch.rows > 0) script.transform(mapped(batch, plan.constants));
        });
    });
    const auto output = script.output();
    if (plan.mode == Mode::replace && plan.exists && given > 0 && !output->returned) {
        fail(
            "table {}: the transform returns nothing, so a replace would empty the table, also of "
            "rows that the transform wrote; return the rows, or use --mode append",
            shown(plan.target.name));
    }

    RowCounts rows = table.rows;
    const std::uint64_t returned = output->rows + rows.rejected;
    rows.filtered = given - std::min(given, returned);
    rows.added = returned - std::min(given, returned);
    rows.skipped += rows.filtered;
    rows.read += rows.filtered + rows.rejected;
    outcomes_[table.number] = {rows, table.cursor};
    input_.tables[table.number] = transformed.input_of(output);
}

/// The checks of foreign keys cannot be turned off within a transaction, and a new table's parent
/// has another name until the end.
void Transforms::keep_foreign_keys_loadable() {
    const auto& tables = input_.tables;
    for (std::size_t number = 0; number < tables.size(); ++number) {
        Table& source = input_.tables[number].source;
        std::erase_if(source.foreign_keys, [&](const ForeignKey& key) {
            const bool waits = std::ranges::any_of(tables, [&](const TableInput& parent) {
                return parent.source.name == key.parent && parent.has_rows == false;
            });
            if (waits) source.uncopied.push_back(label(source, key));
            return waits;
        });
    }
}

void Transforms::hand_over() {
    for (auto& [number, outcome] : outcomes_) {
        TableRun& table = run_.tables[number];
        table.rows = outcome.rows;
        const bool has_rows = !input_.tables[number].has_no_rows;
        if (!has_rows && !table.plan.exists) {
            run_.note(
                formatted("the transform gave table {} no rows, so it has the source's columns",
                          shown(table.plan.target.name)));
        }
        table.cursor = std::move(outcome.cursor);
        if (table.cursor) table.cursor->follow(table.plan, has_rows);
    }
}

}  // namespace rowhaul
