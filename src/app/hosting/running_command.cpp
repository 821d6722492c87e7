#include "app/hosting/running_command.hpp"

#include <expected>
#include <utility>

#include "app/hosting/commands.hpp"
#include "app/hosting/quiet_thread.hpp"
#include "base/channel.hpp"
#include "commands/select/statement.hpp"
#include "connectors/files/frame.hpp"
#include "data/arrow/stream.hpp"
#include "pipeline/outcome.hpp"
#include "pipeline/report_json.hpp"

namespace rowhaul::hosting {
namespace {

std::string progress_json(const std::vector<cli::Progress::Line>& lines,
                          const std::optional<SyncStatus>& sync) {
    const auto described = [](const cli::Progress::Line& line) {
        return Json{{"table", line.name},
                    {"stage", stage_name(line.stage)},
                    {"rows", line.rows},
                    {"estimated_rows", or_null(line.expected)}};
    };
    Json json{{"tables", collect(lines, described)}};
    if (sync) json["sync"] = sync_as_json(*sync);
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
        cli::finish(report_of(current_error()), call);
    }
}

files::Frame::Keeping keeping_named(const std::string& name) {
    using enum files::Frame::Keeping;
    return name == "held" ? held : name == "at_once" ? at_once : if_needed;
}

}  // namespace

/// What the command's threads share with the host's.
struct RunningCommand::Shared {
    using Array = std::optional<bridge::Owned<ArrowArray>>;

    void run(const Request& request, std::shared_ptr<SourceEndpoint> source,
             const std::stop_token& cancel) {
        std::string report;
        {
            cli::Call call{.cancel = cancel, .handed_source = std::move(source)};
            call.take_report = [&](std::string json) { report = std::move(json); };
            call.take_query = [&](const Query& query) { give_rows(query, cancel); };
            if (!request.draws) {
                call.watcher = [&](const auto& lines, const auto& sync) {
                    const std::scoped_lock lock(mutex);
                    progress = progress_json(lines, sync);
                };
            }
            perform(request, call);
        }
        events.post(std::move(report));
    }

    void give_rows(const Query& query, const std::stop_token& cancel) {
        const auto statement = start_for_arrow(query, cancel);
        events.post(std::make_shared<const std::vector<Column>>(statement->columns()));
        while (auto batch = statement->next()) events.push(std::move(*batch), statement->token());
    }

    Array ask_for_array(const std::stop_token& stop) {
        events.post(std::nullopt);
        auto answer = arrays.pop(stop);
        if (!answer) throw Error(ErrorKind::cancelled, "cancelled");
        if (!*answer) throw Error(answer->error());
        return std::move(**answer);
    }

    /// An empty one asks for the handed table's next array.
    Channel<std::optional<Event>> events{4};
    Channel<std::expected<Array, Error>> arrays;
    std::mutex mutex;
    std::optional<std::string> progress;
};

RunningCommand::RunningCommand(Request request, std::optional<HandedTable> table)
    : table_(std::move(table)), shared_(std::make_shared<Shared>()) {
    std::shared_ptr<SourceEndpoint> source;
    if (table_) {
        source = files::open_frame({table_->name, keeping_named(table_->keeping),
                                    bridge::schema_of(table_->stream),
                                    std::bind_front(&Shared::ask_for_array, shared_)});
    }
    thread_ = quiet_thread([shared = shared_, request = std::move(request),
                            source = std::move(source)](const std::stop_token& cancel) mutable {
        shared->run(request, std::move(source), cancel);
    });
}

RunningCommand::~RunningCommand() {
    cancel();
    if (thread_.joinable()) thread_.detach();
}

void RunningCommand::pass_next_array() {
    try {
        shared_->arrays.post(bridge::next_array_of(table_.value().stream));
    } catch (const Error& error) {
        shared_->arrays.post(std::unexpected(error));
    }
}

std::optional<RunningCommand::Event> RunningCommand::wait_until(Clock::time_point deadline) {
    while (!report_) {
        auto event = shared_->events.pop_before(deadline);
        if (!event) return std::nullopt;
        if (!*event) {
            if (!thread_.get_stop_token().stop_requested()) pass_next_array();
            if (Clock::now() > deadline) return std::nullopt;
        } else if (auto* report = std::get_if<std::string>(&**event)) {
            report_ = std::move(*report);
            thread_.join();
        } else {
            return std::move(*event);
        }
    }
    return report_;
}

void RunningCommand::cancel() {
    if (!is_inherited()) thread_.request_stop();
}

std::optional<std::string> RunningCommand::progress() const {
    const std::scoped_lock lock(shared_->mutex);
    return shared_->progress;
}

}  // namespace rowhaul::hosting
