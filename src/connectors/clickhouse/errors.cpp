#include "connectors/clickhouse/errors.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/utf8.hpp"

namespace rowhaul::clickhouse {
namespace {

ErrorKind kind_of_code(int code) {
    const auto is_any = [&](std::initializer_list<int> codes) {
        return std::ranges::contains(codes, code);
    };
    // A request that was cut, too many queries or parts, a network or Keeper in trouble, a
    // shutdown.
    if (is_any({3, 32, 33, 202, 209, 210, 236, 242, 252, 279, 319, 394, 473, 517, 999}))
        return ErrorKind::transient;
    if (is_any({241, 243})) return ErrorKind::exhausted;
    if (is_any({164, 192, 193, 194, 195, 291, 452, 497, 516})) return ErrorKind::permission;
    return code == 469 ? ErrorKind::final_bad_row : ErrorKind::failed;
}

}  // namespace

void throw_error_in(std::string_view tail, const std::string& password) {
    constexpr std::string_view start = "Code: ";
    for (std::size_t at = tail.find(start); at != tail.npos; at = tail.find(start, at + 1)) {
        std::string_view text = tail.substr(at + start.size());
        const std::size_t digits = text.find_first_not_of("0123456789");
        const auto code = to_integer(text.substr(0, digits));
        const std::size_t kind = text.substr(0, 60).find("Exception");
        if (!code || kind == text.npos) continue;
        text = text.substr(std::min(text.find(": ", kind), text.size() - 2) + 2);
        for (const std::string_view end : {" (version ", ", e.what() = ", "\r\n", ", Stack trace"})
            text = text.substr(0, text.find(end));
        std::string message =
            one_line(password.empty() ? std::string(text) : replace_all(text, password, "***"));
        // The server repeats the statement, which may hold rows.
        for (const std::string_view end :
             {" In scope ", ": while executing", ": While executing", " in scope "})
            message.resize(std::min(message.find(end), message.size()));
        throw ServerError(
            kind_of_code(static_cast<int>(*code)),
            formatted("{} (ClickHouse error {})", utf8_prefix(message, 600, 600), *code),
            static_cast<int>(*code));
    }
}

}  // namespace rowhaul::clickhouse
