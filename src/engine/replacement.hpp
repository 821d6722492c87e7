#pragma once

#include "engine/staged_rows.hpp"

namespace rowhaul {

/// The deleting half of a replace. It never deletes a row that a remaining one refers to.
class Replacement {
public:
    /// `groups` are in load order. Keeps other writers out of the tables.
    Replacement(Connection& target, std::vector<std::vector<StagedRows*>> groups);

    /// Before the rows are applied: deletes those that can go at once, freeing their unique values.
    void make_room();
    /// After: deletes the rest, or fails if one is referred to.
    void delete_rest();

private:
    std::string is_referred_to(const std::string& row, const Referrer& referrer) const;
    std::string delete_sql(const StagedRows& rows, const std::string& condition) const;
    std::string gives_up_unique_value(const StagedRows& rows) const;
    void check_unreferenced(const StagedRows& rows, std::span<StagedRows* const> group);
    void delete_group(std::span<StagedRows* const> group);

    Connection& target_;
    const Dialect& dialect_;
    std::vector<std::vector<StagedRows*>> groups_;
    std::map<const StagedRows*, std::vector<Referrer>> referrers_;
};

}  // namespace rowhaul
