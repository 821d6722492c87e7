#pragma once

#include <string_view>

namespace rowhaul {

/// A named step at which tests stop a run. ROWHAUL_FAIL_AT=name:count:action acts when the step
/// is reached for the count-th time; the action is kill, stop (SIGSTOP), error or transient.
void fail_point(std::string_view name);

}  // namespace rowhaul
