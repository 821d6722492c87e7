#pragma once

#include "connectors/clickhouse/edits/edit.hpp"

namespace rowhaul::clickhouse {

/// Makes edits show in their tables. Each step leaves a trace in the helper tables, so that a later
/// run can go on from any point.
class Publication {
public:
    /// `is_redo`: an earlier run, or attempt, may have done some of it.
    Publication(Link& link, bool is_redo) : link_(link), is_redo_(is_redo), has_begun_(is_redo) {}

    /// False if the table has been dropped, made anew or altered since, so that the edit is void.
    bool publish(const Edit& edit);
    /// A table may have changed.
    bool has_begun() const { return has_begun_; }

private:
    bool exists(const Edit& edit, std::string_view role) {
        return !uuid_of(link_, edit.helper(role)).empty();
    }
    /// For a statement that changes a user's table. `is_whole`: if it fails, it has changed
    /// nothing.
    void change(bool is_whole, const std::function<void()>& statements);
    std::optional<TableName> find_next(const Edit& edit);
    void carry_late_rows(const Edit& edit, const TableName& old);
    bool change_in_place(const Edit& edit);
    void move_parts(const Edit& edit);
    void insert_fresh(const Edit& edit, const StoredTable& stored, const StoredTable& incoming);

    Link& link_;
    const bool is_redo_;
    bool has_begun_;
};

}  // namespace rowhaul::clickhouse
