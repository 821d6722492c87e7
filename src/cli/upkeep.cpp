#include "cli/upkeep.hpp"

#include "cli/terminal.hpp"
#include "core/units.hpp"
#include "engine/report_json.hpp"

namespace rowhaul::cli {

void show_cursors(const UpkeepRequest& request, bool as_json) {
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
    if (as_json) return print_line(stdout, dump({{"status", "ok"}, {"cursors", list}}));
    list.empty() ? print_line(stdout, "No cursors.") : print_table(stdout, rows);
}

void show_leftovers(const UpkeepRequest& request, bool as_json) {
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
    if (as_json) return print_line(stdout, dump({{"status", "ok"}, {"leftovers", list}}));
    list.empty() ? print_line(stdout, "No leftovers.") : print_table(stdout, rows);
}

}  // namespace rowhaul::cli
