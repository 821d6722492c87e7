#pragma once

#include "api/target_parts.hpp"
#include "pipeline/script/scalar.hpp"

namespace rowhaul::js {

/// A statement as `ctx.sql` holds it: texts, and a hole between each two.
struct ScriptSql {
    struct Hole {
        /// One value, unless it is a list from `ctx.values`.
        std::vector<std::vector<Scalar>> rows;
        bool is_list = false;
    };

    Strings texts;
    std::vector<Hole> holes;
};

struct Rendered {
    /// None if it inserts no rows, and several if they are too many for one.
    Strings statements;
    /// What it returns is a count of rows that it changed.
    bool changes_rows = false;
};

/// `joins` is whether it runs in the load's transaction. Refuses what would end that, alter the
/// session or reach for files.
Rendered render(const ScriptSql& sql, const Capabilities& can, const StatementTarget& database,
                bool joins);

}  // namespace rowhaul::js
