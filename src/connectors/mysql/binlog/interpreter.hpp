#pragma once

#include "connectors/mysql/binlog/statement.hpp"
#include "connectors/mysql/link.hpp"

namespace rowhaul::mysql {

/// As `effect_of`, with the server's help where the statement's bytes do not say it all.
StatementEffect interpret(Link& catalog, const QueryEvent& query, bool names_ignore_case);

}  // namespace rowhaul::mysql
