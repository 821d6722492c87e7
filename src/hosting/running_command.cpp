#include "hosting/running_command.hpp"

#include <condition_variable>
#include <utility>

#include "engine/outcome.hpp"
#include "engine/report_json.hpp"
#include "hosting/commands.hpp"
#include "hosting/quiet_thread.hpp"

namespace rowhaul::hosting {
namespace {

std::string progress_json(const std::vector<cli::Progress::Line>& lines,
                          const std::optional<SyncStatus>& sync) {
    const auto described = [](const cli::Progress::Line& line) {
        constexpr std::array stages{"waiting",  "transforming", "profiling", "loading",
                                    "indexing", "matching",     "applying",  "done"};
        return Json{{"table", line.name},
                    {"stage", stages.at(std::to_underlying(line.stage))},
                    {"rows", line.rows},
                    {"estimated_rows", line.expected ? Json(*line.expected) : Json()}};
    };
    Json json{{"tables", collect(lines, described)}};
    if (sync) json["sync"] = Json::parse(to_json(Report{.sync = sync})).at("sync");
    return dump(json);
}

void perform(const Request& request, const cli::Call& call) {
    try {
        const auto command = command_named(request.command);
        const cli::Usage usage = command->usage();
        for (std::size_t i = 0; i < request.arguments.size(); ++i)
            *usage.arguments.at(i).variable = request.arguments[i];
        set_options(usage.options, request);
        command->run(call);
    } catch (...) {
        const Error error = current_error();
        cli::finish(
            {.status = status_of(error), .error = message_of(error), .error_kind = error.kind()},
            call);
    }
}

}  // namespace

struct RunningCommand::State {
    template <class Change>
    void update(const Change& change) {
        const std::scoped_lock lock(mutex);
        change();
        changed.notify_all();
    }

    std::mutex mutex;
    std::condition_variable_any changed;
    std::optional<std::string> report;
    std::optional<std::string> progress;
};

RunningCommand::RunningCommand(Request request, std::optional<Frame> frame)
    : frame_(std::move(frame)), state_(std::make_shared<State>()) {
    thread_ =
        quiet_thread([request = std::move(request), state = state_](const std::stop_token& cancel) {
            std::string report;
            cli::Call call{.cancel = cancel};
            call.take_report = [&](std::string json) { report = std::move(json); };
            if (!request.draws) {
                call.watcher = [&](const auto& lines, const auto& sync) {
                    const std::scoped_lock lock(state->mutex);
                    state->progress = progress_json(lines, sync);
                };
            }
            perform(request, call);
            state->update([&] { state->report = std::move(report); });
        });
}

RunningCommand::~RunningCommand() {
    cancel();
    if (thread_.joinable()) thread_.detach();
}

std::optional<std::string> RunningCommand::wait(std::chrono::milliseconds span) {
    std::unique_lock lock(state_->mutex);
    if (state_->changed.wait_for(lock, span, [&] { return state_->report.has_value(); }) &&
        thread_.joinable())
        thread_.join();
    return state_->report;
}

void RunningCommand::cancel() {
    thread_.request_stop();
}

std::optional<std::string> RunningCommand::progress() const {
    const std::scoped_lock lock(state_->mutex);
    return state_->progress;
}

}  // namespace rowhaul::hosting
