#include "connectors/mysql/binlog/rendering.hpp"

#include "base/units.hpp"
#include "base/utf8.hpp"
#include "connectors/mysql/binlog/values.hpp"
#include "connectors/mysql/dialect/types.hpp"

namespace rowhaul::mysql {
namespace {

/// The expressions' values, in few round trips.
Strings evaluate(Link& link, const Strings& expressions) {
    Strings values;
    while (values.size() < expressions.size()) {
        std::string items;
        for (std::size_t i = values.size();
             i < expressions.size() && i < values.size() + 500 && items.size() < mebibyte; ++i)
            items += "," + expressions[i] + " AS v";
        const Rows rows = link.query("SELECT " + items.substr(1));
        for (const auto& cell : rows.at(0).cells) {
            if (!cell) fail("the server could not convert a value of its log");
            values.push_back(*cell);
        }
    }
    return values;
}

std::optional<Values> exact_labels(Link& link, const Dialect& dialect, const TableName& table,
                                   const Column& column, const Values& numbers) {
    std::map<std::uint64_t, std::string> known;
    Values texts(column.type);
    for (std::size_t row = 0; row < numbers.size(); ++row) {
        if (numbers.is_null(row)) {
            texts.push_null();
            continue;
        }
        const auto number = load<std::uint64_t>(numbers.bytes(row).data());
        const auto [text, is_new] = known.try_emplace(number, labels_of(column.type, number));
        if (is_new && text->second.contains('?')) {
            const Rows found = link.query(
                formatted("SELECT {0} FROM {1} WHERE CAST({0} AS UNSIGNED) = {2} LIMIT 1",
                          dialect.quote(column.name), dialect.qualified(table), number));
            if (found.empty()) return std::nullopt;
            text->second = found[0].text(0);
        }
        texts.push_bytes(text->second);
    }
    return texts;
}

std::string charset_of(const Type& type) {
    return type.collation.substr(0, type.collation.find('_'));
}

}  // namespace

std::optional<Values> rendered(Link& link, const Dialect& dialect, const TableName& table,
                               const Column& column, Values logged) {
    const Type& type = column.type;
    if (type.flavour == Flavour::unsure_labels)
        return exact_labels(link, dialect, table, column, logged);
    const std::string charset = charset_of(type);
    const bool is_address = type.kind == Kind::other;
    if (!is_address && (type.kind != Kind::text || charset.empty() || charset.starts_with("utf8")))
        return logged;
    const bool keeps_ascii =
        !is_address && !one_of(charset, {"ucs2", "utf16", "utf16le", "utf32", "swe7"});
    if (keeps_ascii && is_ascii(logged.contents())) return logged;
    const auto is_ready = [&](std::size_t row) {
        return logged.is_null(row) || (keeps_ascii && is_ascii(logged.bytes(row)));
    };
    Strings expressions;
    for (std::size_t row = 0; row < logged.size(); ++row) {
        if (is_ready(row)) continue;
        const std::string hex = to_hex(logged.bytes(row));
        expressions.push_back(is_address ? formatted("CAST(x'{}' AS {})", hex, type.native)
                                         : formatted("_{} x'{}'", charset, hex));
    }
    const Strings texts = evaluate(link, expressions);
    Values values(type);
    for (std::size_t row = 0, next = 0; row < logged.size(); ++row)
        is_ready(row) ? values.push_from(logged, row) : values.push_bytes(texts[next++]);
    return values;
}

Strings sort_keys(Link& link, const Type& type, const Strings& texts) {
    const bool pads = !type.collation.contains("nopad") && !type.collation.contains("_0900_");
    return evaluate(link, collect(texts, [&](const std::string& text) {
                        return formatted("WEIGHT_STRING(CONVERT({} USING {}) COLLATE {})",
                                         string_literal(pads ? without_padding(text) : text),
                                         charset_of(type), type.collation);
                    }));
}

}  // namespace rowhaul::mysql
