#pragma once

#include "pipeline/sessions.hpp"

namespace rowhaul::project {

/// Cuts at semicolons, but not within strings, comments or the body of a trigger or routine.
Strings split_statements(std::string_view sql, const SqlSyntax& syntax);

/// The names of its :parameters.
Strings parameters_of(std::string_view sql, const SqlSyntax& syntax);
/// It defines a trigger or routine, in whose body `:name` may be the database's own.
bool defines_routine(std::string_view sql, const SqlSyntax& syntax);
/// It may be one block of a procedural language, with semicolons inside.
bool may_be_block(std::string_view sql, const SqlSyntax& syntax);
/// Its first words, up to a string, which could be a password.
std::string label_of(std::string_view sql, const SqlSyntax& syntax);
/// Refuses statements that would seem to succeed and do nothing.
void check_statements(const Strings& statements, const SqlSyntax& syntax);

/// Runs them on the target of `sessions`, as one transaction if `as_one` and they do not begin
/// their own. Adds to `affected` the rows of each statement that has taken effect.
void run_statements(Sessions& sessions, const Strings& statements, const Parameters& parameters,
                    bool as_one, std::vector<std::uint64_t>& affected);

}  // namespace rowhaul::project
