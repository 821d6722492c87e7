#pragma once

#include "base/strings.hpp"
#include "rowhaul/verify.hpp"

namespace rowhaul::cli {

/// A copy's report, or a dry run's plan, for people to read.
void print_summary(const Report& report, const Strings& notes_shown);
void print_summary(const VerifyReport& report, const Strings& notes_shown);
void print_plan(const Report& plan);
void print_notes(const Strings& notes, const Strings& shown_already);
void print_error(std::string_view message);

}  // namespace rowhaul::cli
