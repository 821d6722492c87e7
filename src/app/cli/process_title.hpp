#pragma once

#include <span>

namespace rowhaul::cli {

/// Overwrites the secrets in the process's own arguments, which every user can read with `ps`.
void hide_secrets(std::span<char*> arguments);

}  // namespace rowhaul::cli
