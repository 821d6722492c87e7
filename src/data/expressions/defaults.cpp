#include "data/expressions/defaults.hpp"

namespace rowhaul {
namespace {

using Form = Default::Form;

/// Without a trailing ::type, if the type is all that follows.
Tokens without_cast(Tokens tokens) {
    const std::size_t cast = find_keyword(tokens, "::");
    const auto in_type = [](const Token& token) {
        return token.type != Token::Type::string &&
               (token.type != Token::Type::symbol ||
                one_of(token.text, {"::", "(", ")", ",", ".", "[", "]"}));
    };
    if (cast == 0 || cast == tokens.size() || !std::ranges::all_of(tokens.subspan(cast), in_type))
        return tokens;
    const auto operand = unwrapped(tokens.first(cast));
    // A cast may change an expression, round a fraction, or cut to a length.
    const auto is_length = [](const Token& token) { return token.type == Token::Type::number; };
    const bool rounds = operand[0].text.contains('.') && tokens.back().text.contains("int") &&
                        is_length(operand[0]);
    return operand.size() == 1 && !rounds && std::ranges::none_of(tokens.subspan(cast), is_length)
               ? operand
               : tokens;
}

Form function_form(Tokens tokens, const SqlSyntax& syntax) {
    if (tokens.size() > 2 && tokens[1].is(".")) tokens = tokens.subspan(2);
    const Tokens arguments = tokens.subspan(1);
    const bool of_now = arguments.size() == 3 && lower(arguments[1].content(syntax)) == "now";
    const bool digits = arguments.size() == 3 && arguments[1].type == Token::Type::number;
    const std::string name = replace_all(lower(tokens[0].text), "utc_", "current_");
    if (of_now && one_of(name, {"datetime", "date", "time"})) {
        return name == "date" ? Form::today : name == "time" ? Form::time_of_day : Form::now;
    }
    if (!arguments.empty() && !(arguments[0].is("(") && (arguments.size() == 2 || digits))) {
        return Form::expression;
    }
    if (one_of(name, {"now", "current_timestamp", "localtimestamp", "transaction_timestamp",
                      "statement_timestamp", "clock_timestamp"})) {
        return Form::now;
    }
    if (one_of(name, {"current_date", "curdate"})) return Form::today;
    if (one_of(name, {"current_time", "curtime", "localtime"})) return Form::time_of_day;
    return one_of(name, {"gen_random_uuid", "uuid_generate_v4", "uuid"}) ? Form::uuid
                                                                         : Form::expression;
}

/// The tokens before AT TIME ZONE 'UTC', if that ends them.
Tokens before_utc(Tokens tokens, const SqlSyntax& syntax) {
    const std::size_t at = find_keyword(tokens, "AT");
    const Tokens zone = at + 3 < tokens.size() ? without_cast(tokens.subspan(at + 3)) : Tokens();
    return zone.size() == 1 && lower(zone[0].content(syntax)) == "utc" ? tokens.first(at)
                                                                       : Tokens();
}

}  // namespace

Default parse_default(std::string_view expression, const SqlSyntax& syntax) {
    const auto all = tokenize(expression, syntax);
    if (all.empty()) return {};
    Tokens tokens = without_cast(unwrapped(all));
    // A string may name its character set first.
    if (tokens.size() == 2 && tokens[0].text.starts_with("_utf8")) tokens = tokens.subspan(1);
    const Token& last = tokens.back();
    const auto literal = [&](std::string text) {
        return Default{Form::literal, std::move(text), std::string(expression)};
    };
    if (tokens.size() == 1) {
        if (last.is("null")) return {};
        if (last.is("true") || last.is("false")) return literal(last.is("true") ? "1" : "0");
        if (last.type == Token::Type::string || last.type == Token::Type::name) {
            return literal(last.content(syntax));
        }
        if (last.type == Token::Type::number) return literal(std::string(last.text));
    }
    if (tokens.size() == 2) {
        const bool has_sign = tokens[0].is("-") || tokens[0].is("+");
        if (has_sign && last.type == Token::Type::number) {
            return literal(std::string(tokens[0].text).append(last.text));
        }
        if (tokens[0].is("x") && last.type == Token::Type::string) {
            if (auto bytes = from_hex(last.content(syntax))) return literal(std::move(*bytes));
        }
    }
    const Tokens clock = before_utc(tokens, syntax);
    if (!clock.empty() && function_form(clock, syntax) == Form::now)
        return {Form::now, {}, std::string(expression), true};
    return {function_form(tokens, syntax),
            {},
            std::string(expression),
            lower(tokens[0].text).starts_with("utc_")};
}

}  // namespace rowhaul
