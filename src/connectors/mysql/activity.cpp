#include "connectors/mysql/activity.hpp"

#include "connectors/mysql/errors.hpp"

namespace rowhaul::mysql {
namespace {

/// From "1234, ACTIVE 5 sec ...". One that has not written shows an address in place of an id.
OpenTransaction parse_transaction(const std::string& line) {
    OpenTransaction transaction{.id = line.substr(0, line.find(','))};
    transaction.writes = to_integer(transaction.id).value_or(1L << 47) < 1L << 47;
    const Strings words = split(line, ' ');
    const auto unit = std::ranges::find_if(
        words, [](const std::string& word) { return word.starts_with("sec"); });
    if (unit != words.end() && unit != words.begin()) {
        transaction.age = to_integer(unit[-1]).transform(
            [](std::int64_t seconds) { return (seconds + 1) * micros_per_second; });
    }
    return transaction;
}

}  // namespace

std::optional<InnoDbStatus> innodb_status(Connection& connection) {
    std::string text;
    is_allowed([&] { text = connection.query("SHOW ENGINE INNODB STATUS").at(0).text(2); });
    constexpr std::string_view counter_mark = "\nTRANSACTIONS\n------------\nTrx id counter ";
    const auto at = text.find(counter_mark);
    if (at == std::string::npos || text.contains("truncated...") ||
        !text.contains("END OF INNODB MONITOR OUTPUT")) {
        return std::nullopt;
    }
    const Strings lines = split(text.substr(at + counter_mark.size()), '\n');
    const auto counter = to_integer(lines[0]);
    if (!counter) return std::nullopt;
    InnoDbStatus status{*counter};
    constexpr std::string_view transaction_mark = "---TRANSACTION ";
    for (const std::string& line : lines) {
        if (!line.starts_with(transaction_mark) || line.contains(", not started")) continue;
        status.open.push_back(parse_transaction(line.substr(transaction_mark.size())));
    }
    return status;
}

Activity activity(Connection& connection) {
    const auto offset_in = [](int hours) {
        const std::string then = "NOW() + INTERVAL " + std::to_string(hours) + " HOUR";
        return "TIMESTAMPDIFF(SECOND, " + then + ", CONVERT_TZ(" + then +
               ", '+00:00', @@global.time_zone))";
    };
    const Row clock = connection
                          .query("SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', NOW(6)), " +
                                 offset_in(0) + ", " + offset_in(2))
                          .at(0);
    const auto status = innodb_status(connection);
    return {.now = clock.integer(0),
            .zone_offset = clock.integer(1) * micros_per_second,
            .falls_back = std::max(clock.integer(1) - clock.integer(2), 0L) * micros_per_second,
            .open = status ? status->open : std::vector<OpenTransaction>(),
            .complete = status.has_value()};
}

}  // namespace rowhaul::mysql
