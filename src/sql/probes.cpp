#include "sql/probes.hpp"

#include "base/format.hpp"

namespace rowhaul {

Strings probes_of(const Dialect& dialect, const SnapshotRequest& request) {
    Strings reads = collect(request.tables, [&](const TableName& table) {
        return "SELECT 1 FROM " + dialect.qualified(table);
    });
    const auto without_value = [](Tokens tokens, std::size_t at) {
        return tokens[at].is("?") ? std::optional<std::string>("NULL") : std::nullopt;
    };
    for (const BoundSql& query : statements_of(dialect, request))
        reads.push_back(rewrite_tokens(query.sql, dialect.can.syntax, without_value));
    Strings probes;
    // A statement has all of its tables open at once.
    constexpr std::size_t at_once = 100;
    for (std::size_t i = 0; i < reads.size(); ++i) {
        if (i % at_once == 0) probes.emplace_back("SELECT 1 FROM (SELECT 1) _p WHERE 1 = 0");
        probes.back() += formatted(" AND EXISTS ({}\n)", reads[i]);
    }
    return probes;
}

}  // namespace rowhaul
