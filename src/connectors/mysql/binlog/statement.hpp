#pragma once

#include "connectors/mysql/binlog/events.hpp"
#include "data/schema.hpp"

namespace rowhaul::mysql {

/// What a statement in the binary log does to tables.
struct StatementEffect {
    /// From the least to the most that it may do.
    enum class Form {
        none,
        truncates,
        /// It drops an index, which may be the key of a table that has no primary one.
        drops_index,
        /// It may change their columns, rows or foreign keys.
        alters,
        /// It drops or renames them, or gives their names to others.
        replaces,
        /// It writes rows, to tables that its text need not name.
        writes,
    };
    Form form = Form::none;
    /// With their databases. No name stands for all tables of one. For `writes`, every name in the
    /// statement.
    std::vector<TableName> tables;
};

/// A statement that is not known to be harmless alters all that it names.
StatementEffect effect_of(const QueryEvent& query);

}  // namespace rowhaul::mysql
