#include "rowhaul/upkeep.hpp"
#include "app/cli/job_arguments.hpp"
#include "base/units.hpp"
#include "pipeline/report_json.hpp"

namespace rowhaul::cli {
namespace {

/// Returns false if the call wants a table.
bool give_json(const Call& call, const char* key, const Json& list) {
    const std::string report = dump({{"status", "ok"}, {key, list}});
    if (call.take_report) {
        call.take_report(report);
    } else if (call.as_json) {
        print_line(stdout, report);
    }
    return call.take_report || call.as_json;
}

void show_cursors(const UpkeepRequest& request, const Call& call) {
    Json list = Json::array();
    std::vector<Strings> rows{{"table", "column", "position", "updated", "source", "id"}};
    for (const CursorInfo& cursor : cursors(request)) {
        rows.push_back({cursor.table, cursor.column, request.remove ? "(reset)" : cursor.position,
                        cursor.updated, cursor.source, cursor.id});
        list.push_back({{"table", cursor.table},
                        {"column", cursor.column},
                        {"position", cursor.position},
                        {"updated", cursor.updated},
                        {"source", cursor.source},
                        {"id", cursor.id},
                        {"reset", request.remove}});
    }
    if (give_json(call, "cursors", list)) return;
    list.empty() ? print_line(stdout, "No cursors.") : print_table(stdout, rows);
}

void show_leftovers(const UpkeepRequest& request, const Call& call) {
    Json list = Json::array();
    std::vector<Strings> rows{{"id", "state", "started", "rows", "source", "tables"}};
    for (const Leftover& run : leftovers(request)) {
        const std::string state = run.running      ? "running"
                                  : request.remove ? "removed"
                                                   : "interrupted";
        rows.push_back({run.id, state, run.started, format_count(run.rows), run.source,
                        join(run.tables, ", ")});
        list.push_back({{"id", run.id},
                        {"state", state},
                        {"started", run.started},
                        {"rows", run.rows},
                        {"source", run.source},
                        {"tables", run.tables},
                        {"objects", run.objects}});
    }
    if (give_json(call, "leftovers", list)) return;
    list.empty() ? print_line(stdout, "No leftovers.") : print_table(stdout, rows);
}

/// Lists something that rowhaul keeps in a target, or removes it.
class UpkeepCommand : public Command {
public:
    using Show = void (*)(const UpkeepRequest&, const Call&);

    UpkeepCommand(Usage usage, const std::string& remove, const std::string& remove_help, Show show)
        : usage_(std::move(usage)), show_(show) {
        usage_.arguments = {{"TARGET", "The target that was loaded", arguments_.target().variable}};
        usage_.options = {
            options::list("table", "NAME", "Only those of this table or glob; repeatable",
                          request_.tables)
                .spelt("table", 't'),
            options::text("id", "ID", "Only the one with this id", request_.id),
            options::text("work_schema", "NAME",
                          "The --work-schema or --into-schema of a load into MySQL",
                          request_.work_schema),
            options::flag(remove, remove_help, request_.remove), arguments_.file()};
        if (show != show_cursors) return;
        usage_.options.push_back(options::text("state_folder", "FOLDER",
                                               "Where the cursors of files and APIs are kept",
                                               request_.state_folder));
    }

    Usage usage() override { return usage_; }

    int run(const Call& call) override {
        // Within another program, it runs to its end.
        const std::stop_callback on_cancel(call.take_report ? std::stop_token() : call.cancel,
                                           [] { std::_Exit(exit_code(Status::cancelled)); });
        const JobSpec job = arguments_.job();
        request_.target = job.target;
        if (request_.work_schema.empty())
            request_.work_schema = job.work_schema.empty() ? job.into_schema : job.work_schema;
        if (request_.state_folder.empty()) request_.state_folder = job.state_folder;
        show_(request_, call);
        return 0;
    }

private:
    Usage usage_;
    Show show_;
    JobArguments arguments_{options::for_copy};
    UpkeepRequest request_;
};

}  // namespace

std::unique_ptr<Command> cursors_command() {
    return std::make_unique<UpkeepCommand>(
        Usage{.name = "cursors",
              .help = "List or reset the cursors of incremental loads",
              .examples = "Example:\n  rowhaul cursors $WAREHOUSE -t orders --reset"},
        "reset", "Forget them, so that the next load reads all rows", show_cursors);
}

std::unique_ptr<Command> leftovers_command() {
    return std::make_unique<UpkeepCommand>(
        Usage{.name = "leftovers",
              .help = "List or remove the work tables of interrupted runs",
              .examples = "Example:\n  rowhaul leftovers $WAREHOUSE --remove"},
        "remove", "Drop them; a run that is alive is left alone", show_leftovers);
}

}  // namespace rowhaul::cli
