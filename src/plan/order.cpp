#include "plan/order.hpp"

namespace rowhaul {
namespace {

/// Tarjan's search for strongly connected components, which finds parents first.
class Search {
public:
    explicit Search(std::span<const TablePlan> tables) : tables_(tables), lowest_(tables.size()) {
        for (std::size_t i = 0; i < tables.size(); ++i) {
            if (tables[i].exists) numbers_[tables[i].target.name] = i;
        }
    }

    std::vector<Group> groups() {
        // Triggers may fill other tables of the run, so theirs go first.
        for (const bool triggered : {true, false}) {
            for (std::size_t i = 0; i < tables_.size(); ++i) {
                const bool due =
                    tables_[i].exists && tables_[i].target.triggers.empty() != triggered;
                if (due && lowest_[i] == unseen) visit(i);
            }
        }
        return groups_;
    }

private:
    static constexpr std::size_t unseen = 0;
    static constexpr std::size_t placed = std::numeric_limits<std::size_t>::max();

    void visit(std::size_t table) {
        path_.push_back(table);
        const std::size_t depth = lowest_[table] = path_.size();
        bool refers_to_itself = false;
        for (const ForeignKey& key : tables_[table].target.foreign_keys) {
            const auto parent = numbers_.find(key.parent);
            if (parent == numbers_.end()) continue;
            refers_to_itself |= parent->second == table;
            if (lowest_[parent->second] == unseen) visit(parent->second);
            lowest_[table] = std::min(lowest_[table], lowest_[parent->second]);
        }
        if (lowest_[table] != depth) return;
        Group group{{path_.begin() + depth - 1, path_.end()}};
        group.cyclic = refers_to_itself || group.tables.size() > 1;
        for (const std::size_t member : group.tables) lowest_[member] = placed;
        path_.resize(depth - 1);
        groups_.push_back(std::move(group));
    }

    std::span<const TablePlan> tables_;
    std::map<TableName, std::size_t> numbers_;
    std::vector<std::size_t> lowest_;
    std::vector<std::size_t> path_;
    std::vector<Group> groups_;
};

}  // namespace

std::vector<Group> load_order(std::span<const TablePlan> tables) {
    return Search(tables).groups();
}

}  // namespace rowhaul
