#include <cmath>

#include "app/server/runs/live_run.hpp"
#include "pipeline/report_json.hpp"

namespace rowhaul::server {
namespace {

using project::StepReport;

/// One side is the limit if the other waited for it this many times longer.
constexpr double clear_lead = 1.5;

double rounded(double number) {
    return std::round(number * 1000) / 1000;
}

}  // namespace

Json LiveRun::summary_json(const StepReport* end) const {
    constexpr std::array triggers{"api", "schedule", "restart"};
    const Time time = now();
    const double seconds = started_ ? seconds_between(*started_, time) : 0;
    const Totals counts = totals();
    const double mean_rate = seconds > 0 ? static_cast<double>(counts.rows) / seconds : 0;
    const bool is_sync = request_.kind == project::Kind::sync;
    Json json{
        {"id", id_},
        {"name", request_.options.name},
        {"kind", to_string(request_.kind)},
        {"status", end != nullptr ? to_string(end->outcome.status)
                   : started_     ? "running"
                                  : "queued"},
        {"dry_run", request_.options.dry_run},
        {"add_columns", request_.add_columns},
        {"goal", is_sync ? Json(goal_names.at(std::to_underlying(request_.options.goal))) : Json()},
        {"trigger", triggers.at(std::to_underlying(request_.trigger))},
        {"started_by", or_null(request_.user)},
        {"cancelled_by", or_null(cancelled_by_)},
        {"queued_at", stamp(queued_)},
        {"started_at", started_ ? Json(stamp(*started_)) : Json()},
        {"ended_at", end != nullptr ? Json(stamp(time)) : Json()},
        {"seconds", seconds},
        {"rows", counts.rows},
        {"estimated_rows", or_null(counts.estimated)},
        {"rejected", counts.rejected},
        {"rows_per_second", rounded(end != nullptr ? mean_rate : samples_.recent_rate())}};
    if (end != nullptr && !end->outcome.error.empty()) json["error"] = end->outcome.error;
    if (const auto sync = end != nullptr && end->outcome.sync ? end->outcome.sync : worst_sync())
        json["sync"] = sync_as_json(*sync);
    return json;
}

Json LiveRun::step_json(const StepReport& outline) const {
    const auto found = steps_.find(outline.number);
    const LiveStep waiting{.started = now()};
    const LiveStep& step = found == steps_.end() ? waiting : found->second;
    if (step.report) return Json::parse(to_json(*step.report));
    Json json = Json::parse(to_json(step.progress));
    json.update({{"kind", to_string(outline.kind)},
                 {"name", outline.name},
                 {"status", found == steps_.end() ? "waiting" : "running"},
                 {"seconds", seconds_between(step.started, now())}});
    for (std::size_t i = 0; i < step.stages.size(); ++i) {
        json["tables"][i]["stage"] = stage_name(step.stages[i]);
        json["tables"][i]["estimated_rows"] = or_null(step.progress.tables[i].estimated_rows);
    }
    for (const StepReport& inner : outline.steps) {
        const Json added = step_json(inner);
        json["steps"].push_back(added);
        if (inner.kind == project::Kind::clear) continue;
        for (const Json& table : added.at("tables")) json["tables"].push_back(table);
    }
    return json;
}

Json LiveRun::limit_json() const {
    if (!has_waited_) return {};
    return {{"side", waited_for_source_ > clear_lead * waited_for_target_   ? "source"
                     : waited_for_target_ > clear_lead * waited_for_source_ ? "target"
                                                                            : "balanced"},
            {"waited_for_source", rounded(waited_for_source_)},
            {"waited_for_target", rounded(waited_for_target_)}};
}

Record LiveRun::record_of(const StepReport* end) const {
    const Json summary = summary_json(end);
    Json report = end != nullptr ? Json::parse(to_json(*end)) : step_json(outline_);
    report.update(summary);
    report["settings"] = request_.options.settings;
    report["limit"] = limit_json();
    return {id_,
            summary.at("status"),
            end != nullptr ? summary.at("ended_at").get<std::string>() : "",
            dump(summary),
            dump(report),
            samples_.to_json(started_.value_or(queued_))};
}

std::string LiveRun::summary() const {
    const std::scoped_lock lock(mutex_);
    return dump(summary_json(nullptr));
}

Record LiveRun::record() const {
    const std::scoped_lock lock(mutex_);
    return record_of(nullptr);
}

}  // namespace rowhaul::server
