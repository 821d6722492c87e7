#pragma once

#include "connectors/mysql/binlog/places.hpp"

namespace rowhaul::mysql {

/// What keeps this user from following the tables in the binary log, and how to mend each.
Strings log_problems(Link& link, const Dialect& dialect, BinlogPlaces& places,
                     const Connect& connect, std::span<const Table> tables);

}  // namespace rowhaul::mysql
