#include "connectors/mysql/errors.hpp"

#include "base/strings.hpp"

namespace rowhaul::mysql {
namespace {

bool among(unsigned code, std::initializer_list<unsigned> codes) {
    return std::ranges::contains(codes, code);
}

ErrorKind kind_of(unsigned code, std::string_view state) {
    if (among(code, {1022, 1062, 1586, 1859})) return ErrorKind::duplicate;
    if (among(code, {1216, 1452})) return ErrorKind::orphan;
    // Cut, too big, missing, wrongly encoded, in no partition, or against a check.
    if (among(code, {1118, 1265, 1300, 1301, 1364, 1366, 1526, 1748, 3643, 3819, 3854, 3988}))
        return ErrorKind::bad_row;
    if (among(code, {1044, 1045, 1142, 1143, 1227, 1290})) return ErrorKind::permission;
    // Lock waits, deadlocks, a table rebuilt since the snapshot, and lost or killed connections.
    if (among(code, {1053, 1205, 1213, 1412, 1927, 2006, 2013, 2026, 2055, 4031, 5014}))
        return ErrorKind::transient;
    if (among(code, {3, 1021, 1030, 1037, 1041, 1114, 1197, 2008})) return ErrorKind::exhausted;
    if (code == 1052) return ErrorKind::failed;
    const auto family = state.substr(0, 2);
    return one_of(family, {"22", "23", "44", "45"}) ? ErrorKind::bad_row : ErrorKind::failed;
}

/// From "... column 'name' ..." or "... column `database`.`table`.`name` ...".
std::string column_in(const std::string& message) {
    const auto word = lower(message).rfind("column ");
    if (word == std::string::npos) return {};
    const auto rest = std::string_view(message).substr(word + 7);
    if (!rest.starts_with('\'') && !rest.starts_with('`')) return {};
    const auto last = rest.rfind(rest[0]);
    const auto first = last == 0 ? 0 : rest.rfind(rest[0], last - 1);
    return last == 0 ? "" : std::string(rest.substr(first + 1, last - first - 1));
}

}  // namespace

Error make_error(unsigned code, std::string_view state, const std::string& message) {
    // The server counts rows within one statement, which tells a user nothing.
    const std::string text = one_line(message.substr(0, message.rfind(" at row ")));
    return {kind_of(code, state), text, column_in(text)};
}

bool is_harmless(unsigned code) {
    // Deprecated syntax; unsafe for a statement-based log; a rollback that leaves MyISAM rows.
    return among(code, {1287, 1681, 1592, 1196});
}

bool is_allowed(const std::function<void()>& step) {
    try {
        step();
        return true;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::permission) throw;
        return false;
    }
}

}  // namespace rowhaul::mysql
