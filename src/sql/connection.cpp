#include "sql/connection.hpp"

namespace rowhaul {

void Connection::execute_together(const Strings& statements) {
    for (const std::string& sql : statements) execute(sql);
}

std::vector<TriggerSwitch> Connection::trigger_switches(const Table& table) {
    std::vector<TriggerSwitch> switches;
    for (const std::string& name : table.triggers)
        switches.push_back({name,
                            {dialect().drop_trigger(table.name, name)},
                            {table.trigger_definitions[switches.size()]}});
    return switches;
}

}  // namespace rowhaul
