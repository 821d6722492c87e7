#include "lake/condition.hpp"

#include <charconv>

#include "base/fail.hpp"
#include "base/units.hpp"
#include "base/utf8.hpp"
#include "data/codecs/calendar.hpp"
#include "data/codecs/decimal.hpp"
#include "data/expressions/expression.hpp"
#include "data/text_form.hpp"

namespace rowhaul::lake {

using Op = Expression::Op;

/// A literal is text until what it stands beside says otherwise.
enum class Sort { null, literal, truth, number, real, moment, time_of_day, text, uuid };

struct Scalar {
    bool is_null = true;
    /// Truths, numbers in units of 10^-scale, and times in microseconds.
    Int128 units = 0;
    int scale = 0;
    double real = 0;
    std::string_view text;
};

struct Condition::Node {
    Op op;
    std::string text;
    Sort sort = Sort::null;
    /// That in which its operands are compared.
    Sort common = Sort::null;
    std::vector<Node> operands;
    Scalar constant;
    std::size_t column = 0;
    Type type;
    /// The column holds the text forms of that type's values.
    bool is_spelt = false;
};

namespace {

using Node = Condition::Node;
std::string_view without_padding(std::string_view text) {
    return text.substr(0, text.find_last_not_of(' ') + 1);
}

Scalar exact(Int128 units, int scale = 0) {
    return {false, units, scale};
}

Sort sort_of(const Type& type) {
    switch (type.kind) {
    case Kind::boolean: return Sort::truth;
    case Kind::integer:
    case Kind::decimal: return Sort::number;
    case Kind::float32:
    case Kind::float64: return Sort::real;
    case Kind::time: return Sort::time_of_day;
    case Kind::uuid: return Sort::uuid;
    default: return is_calendar(type) ? Sort::moment : Sort::text;
    }
}

std::string literal_for(const Parameter& parameter) {
    if (parameter.type == Parameter::Type::list)
        return parameter.items.empty() ? "()"
                                       : "(" + join(parameter.items, ", ", literal_for) + ")";
    return parameter.type == Parameter::Type::null ? "NULL" : quoted(parameter.text, '\'');
}

/// With literals for its parameters, and without the type before one, as in DATE '2025-01-31'.
std::string with_literals(const std::string& sql, const Parameters& parameters) {
    return rewrite_tokens(
        sql, {}, [&](Tokens tokens, std::size_t at) -> std::optional<std::string> {
            const Token& token = tokens[at];
            if (token.is_any({"DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIME"}) &&
                at + 1 < tokens.size() && tokens[at + 1].type == Token::Type::string)
                return "";
            if (token.type != Token::Type::parameter) return std::nullopt;
            const Parameter& parameter = parameters.at(std::string(token.text.substr(1)));
            const std::string text = literal_for(parameter);
            const bool is_enclosed =
                parameter.type == Parameter::Type::list && at > 0 && tokens[at - 1].is("(");
            return is_enclosed ? text.substr(1, text.size() - 2) : text;
        });
}

void settle_literal(Node& node, Sort sort) {
    if (node.sort != Sort::literal) return;
    node.sort = sort == Sort::real ? Sort::number : sort;
    std::optional<Scalar> value;
    if (node.sort == Sort::number) {
        const auto digits = scan_number(trim(node.text));
        const int scale = digits ? digits->fraction_digits() : 0;
        if (digits && scale + digits->whole_digits() <= packed_decimal_digits)
            value = exact(pack(*digits, scale), scale);
    } else if (sort == Sort::moment) {
        if (const auto time = parse_timestamp(node.text); time && !is_irregular(time->value))
            value = exact(time->value);
    } else if (sort == Sort::time_of_day) {
        value = parse_time(node.text).transform([](std::int64_t time) { return exact(time); });
    } else if (sort == Sort::truth) {
        if (one_of(lower(node.text), {"true", "false"}))
            value = exact(lower(node.text) == "true" ? 1 : 0);
    } else {
        if (sort == Sort::uuid) node.text = lower(node.text);
        value = Scalar{false};
    }
    if (!value) fail("'{}' is no value of the type that it stands beside", node.text);
    node.constant = *value;
}

/// Where engines would read a constant in different ways, it is refused. With `takes_type` they
/// agree that it is of the column's own.
void fit_to_column(Node& constant, const Node& column, bool takes_type) {
    const Kind kind = column.type.kind;
    if (kind == Kind::binary)
        fail("column {} holds bytes, which cannot be written there", column.text);
    if (column.type.fixed) constant.text.resize(without_padding(constant.text).size());
    if (kind == Kind::float32 && takes_type && constant.sort == Sort::number) {
        float single = 0;
        const std::string_view digits = trim(constant.text);
        std::from_chars(digits.data() + (digits.starts_with('+') ? 1 : 0),
                        digits.data() + digits.size(), single);
        constant.sort = Sort::real;
        constant.constant.real = single;
    }
    const auto time =
        constant.sort == Sort::moment && takes_type ? parse_timestamp(constant.text) : std::nullopt;
    if (time && kind == Kind::date && time->value % micros_per_day != 0)
        fail("column {} is a date, so give '{}' without a time", column.text, constant.text);
    if (time && kind != Kind::instant && time->offset_seconds.value_or(0) != 0)
        fail("column {} has no time zone, so give '{}' without one", column.text, constant.text);
}

/// SQLite compares as text unless a column is declared for numbers, for bytes or not at all.
bool compares_as_text(const Type& type) {
    if (type.kind != Kind::dynamic) return type.kind == Kind::text || type.kind == Kind::set;
    const Type declared = type.element ? *type.element : Type();
    return sort_of(declared) >= Sort::moment && declared.kind != Kind::binary &&
           declared.kind != Kind::dynamic;
}

/// Makes a column that is stored as text compare, in this `use`, as values of `origin` do.
void take_origin(Node& column, const Type& origin, const Expression& use) {
    if (column.sort != Sort::text || column.type.kind == Kind::binary || use.op == Op::is_null)
        return;
    // Labels are ordered by their places.
    const bool is_ordering = use.op == Op::compare && !one_of(use.text, {"=", "<>"});
    if (compares_as_text(origin) || (origin.kind == Kind::enumeration && !is_ordering)) {
        // A pattern sees the padding.
        column.type.fixed = origin.fixed && use.op != Op::like;
        return;
    }
    column.sort = sort_of(origin);
    if (column.sort == Sort::text || origin.kind == Kind::decimal || use.op == Op::like ||
        use.op == Op::characters)
        fail(
            "column {0} is stored as text, which does not compare as its {1} does; use another "
            "column, or CAST({0} AS text) to compare the text",
            column.text, origin.native.empty() ? "type" : "type " + origin.native);
    column.type = origin;
    column.is_spelt = origin.kind != Kind::uuid;
}

class Binder {
public:
    Binder(std::span<const Column> columns, std::span<const Column> origins, Strings& read)
        : columns_(columns), origins_(origins), read_(read) {}

    Node bind(const Expression& tree) {
        if (tree.op == Op::cast && tree.text == "text" && tree.operands[0].op == Op::column) {
            Node column = bind(tree.operands[0]);
            column.type.fixed = origin_of(column).kind == Kind::text && origin_of(column).fixed;
            if (column.sort == Sort::text) return column;
        }
        Node node{tree.op, tree.text};
        for (const Expression& operand : tree.operands) {
            Node& bound = node.operands.emplace_back(bind(operand));
            if (operand.op == Op::column) take_origin(bound, origin_of(bound), tree);
        }
        if (tree.op == Op::cast && tree.text == "date") node.op = Op::to_date;

        node.sort = sort_for(node);
        return node;
    }

    /// Fails unless all are of one sort, or of this one.
    static Sort unite(std::span<Node> nodes, Sort sort = Sort::null) {
        for (const Node& node : nodes) {
            const bool are_numbers = std::min(sort, node.sort) == Sort::number &&
                                     std::max(sort, node.sort) == Sort::real;
            if (sort > Sort::literal && node.sort > Sort::literal && sort != node.sort &&
                !are_numbers)
                fail("it mixes values of different types, such as text and a number");
            sort = std::max(sort, node.sort);
        }
        if (sort == Sort::literal) sort = Sort::text;
        for (Node& node : nodes) {
            const bool is_quoted = node.sort == Sort::literal;
            settle_literal(node, sort);
            if (node.op != Op::text) continue;
            for (const Node& other : nodes) {
                if (other.op == Op::column)
                    fit_to_column(node, other, is_quoted || nodes.size() > 2);
            }
        }
        return sort;
    }

private:
    Type origin_of(const Node& column) const {
        const auto found = std::ranges::find(origins_, read_[column.column], &Column::name);
        return found == origins_.end() ? column.type : found->type;
    }

    Sort bind_column(Node& node) {
        const Strings names = collect(columns_, &Column::name);
        const auto place = match_name(node.text, names);
        if (!place) fail("there is no column {}{}", node.text, suggestion(node.text, names));
        node.column = std::ranges::find(read_, names[*place]) - read_.begin();
        if (node.column == read_.size()) read_.push_back(names[*place]);
        node.type = columns_[*place].type;
        return sort_of(node.type);
    }

    Sort sort_for(Node& node) {
        const auto takes = [&](Sort operands, Sort result) {
            if (node.operands.empty()) fail("{}() needs a value", node.text);
            return node.common = unite(node.operands, operands), result;
        };
        const auto constant = [&](Scalar value, Sort sort) {
            return node.op = Op::text, node.constant = value, sort;
        };
        switch (node.op) {
        case Op::column: return bind_column(node);
        case Op::null: return Sort::null;
        case Op::text: return Sort::literal;
        case Op::number:
            node.op = Op::text, node.sort = Sort::literal;
            return settle_literal(node, Sort::number), Sort::number;
        case Op::word: return constant(exact(node.text == "TRUE" ? 1 : 0), Sort::truth);
        case Op::now: return constant(exact(now_), Sort::moment);
        case Op::today: return constant(exact(now_ - now_ % micros_per_day), Sort::moment);
        case Op::logic:
        case Op::negate: return takes(Sort::truth, Sort::truth);
        case Op::compare:
        case Op::same:
        case Op::in:
        case Op::is_null: return takes(Sort::null, Sort::truth);
        case Op::like: return takes(Sort::text, Sort::truth);
        case Op::arithmetic:
        case Op::abs: return takes(Sort::number, Sort::null), node.common;
        case Op::coalesce: return takes(Sort::null, Sort::null), node.common;
        case Op::characters: return takes(Sort::text, Sort::number);
        case Op::to_date: return takes(Sort::moment, Sort::moment);
        case Op::year:
        case Op::month:
        case Op::day: return takes(Sort::moment, Sort::number);
        default:
            fail(
                "without a database it can have only comparisons, AND, OR, NOT, IS NULL, IN, "
                "BETWEEN, "
                "LIKE, + - *, abs, coalesce, length, year, month, day, a cast to date, now() and "
                "current_date");
        }
    }

    std::span<const Column> columns_;
    std::span<const Column> origins_;
    Strings& read_;
    std::int64_t now_ = micros_now();
};

Scalar cell(const Type& type, const Values& values, std::size_t row) {
    if (values.is_null(row)) return {};
    switch (type.kind) {
    case Kind::boolean: return exact(values.at<bool>(row) ? 1 : 0);
    case Kind::float32: return {.is_null = false, .real = values.at<float>(row)};
    case Kind::float64: return {.is_null = false, .real = values.at<double>(row)};
    case Kind::decimal: return exact(values.at<Int128>(row), type.scale);
    case Kind::date: return exact(Int128{values.at<std::int32_t>(row)} * micros_per_day);
    default: break;
    }
    if (values.width() != 0) return exact(values.at<std::int64_t>(row));
    const std::string_view text = values.bytes(row);
    return {.is_null = false, .text = type.fixed ? without_padding(text) : text};
}

/// Any other spelling, such as 007, is another writer's, and may mean something else.
Scalar spelt_cell(const Node& column, const Values& values, std::size_t row) {
    if (values.is_null(row)) return {};
    const Type& type = column.type;
    const std::string_view text = values.bytes(row);
    Values value(type);
    if (parser_for(type)(type, text, value) != nullptr || text_form(type, value, 0) != text ||
        (is_calendar(type) && is_irregular(parse_date(text.substr(0, 10)).value_or(0))))
        fail(
            "column {0} holds {1}, which does not compare as its type in the source does; use "
            "another column, or CAST({0} AS text) to compare the text",
            column.text, display_form({}, values, row));
    return cell(type, value, 0);
}

/// Nothing if that overflows.
std::optional<Int128> at_scale(const Scalar& number, int scale) {
    Int128 units = 0;
    if (scale - number.scale > packed_decimal_digits ||
        __builtin_mul_overflow(number.units, powers_of_ten.at(scale - number.scale), &units))
        return std::nullopt;
    return units;
}

/// `%` is any text, and `_` one character.
bool is_like(std::string_view text, std::string_view pattern) {
    std::optional<std::pair<std::string_view, std::string_view>> retry;
    const auto after_one = [](std::string_view rest) {
        return rest.substr(utf8_prefix(rest, rest.npos, 1).size());
    };
    while (!text.empty() || !pattern.empty()) {
        const std::size_t escape = pattern.size() > 1 && pattern[0] == '\\' ? 1 : 0;
        if (pattern.starts_with('%')) {
            retry = {text, pattern = pattern.substr(1)};
        } else if (!text.empty() && !pattern.empty() &&
                   (pattern[0] == '_' || pattern[escape] == text[0])) {
            text = pattern[0] == '_' ? after_one(text) : text.substr(1);
            pattern.remove_prefix(escape + 1);
        } else if (retry && !retry->first.empty()) {
            text = retry->first = after_one(retry->first);
            pattern = retry->second;
        } else {
            return false;
        }
    }
    return true;
}

struct Evaluator {
    const Batch& batch;
    std::size_t first;
    std::size_t row;

    /// In the sort that its parent wants.
    Scalar operand(const Node& parent, std::size_t place) const {
        const Node& node = parent.operands[place];
        Scalar found = value(node);
        if (parent.common == Sort::real && node.sort == Sort::number) {
            Bytes digits;
            format_decimal(found.units, found.scale, digits);
            std::from_chars(digits.data(), digits.data() + digits.size(), found.real);
        }
        return found;
    }

    /// NaN is above all other numbers, and equal to itself.
    static int order(Sort sort, const Scalar& one, const Scalar& other) {
        if (sort >= Sort::text) return one.text.compare(other.text);
        if (sort == Sort::real && (std::isnan(one.real) || std::isnan(other.real)))
            return int{std::isnan(one.real)} - int{std::isnan(other.real)};
        if (sort == Sort::real) return int{one.real > other.real} - int{one.real < other.real};
        const int scale = std::max(one.scale, other.scale);
        const auto left = at_scale(one, scale);
        const auto right = at_scale(other, scale);
        if (!left || !right) return (left ? -other.units : one.units) > 0 ? 1 : -1;
        return int{*left > *right} - int{*left < *right};
    }

    static Scalar truth(bool holds) { return exact(holds ? 1 : 0); }

    /// True if any is `decisive`, else NULL if any is NULL.
    static Scalar any_of(std::size_t from, std::size_t end, bool decisive, const auto& value_at) {
        Scalar outcome = truth(!decisive);
        for (std::size_t i = from; i < end; ++i) {
            const Scalar each = value_at(i);
            if (!each.is_null && (each.units != 0) == decisive) return truth(decisive);
            outcome.is_null |= each.is_null;
        }
        return outcome;
    }

    static Scalar computed(const Node& node, const Scalar& left, const Scalar& right) {
        const char sign = node.text[0];
        if (node.sort == Sort::real)
            return {.is_null = false,
                    .real = sign == '*' ? left.real * right.real
                                        : left.real + (sign == '+' ? right.real : -right.real)};
        Scalar result =
            exact(0, sign == '*' ? left.scale + right.scale : std::max(left.scale, right.scale));
        const auto one = sign == '*' ? left.units : at_scale(left, result.scale);
        const auto other = sign == '*' ? right.units : at_scale(right, result.scale);
        if (!one || !other || result.scale > packed_decimal_digits ||
            (sign == '*'
                 ? __builtin_mul_overflow(*one, *other, &result.units)
                 : __builtin_add_overflow(*one, sign == '+' ? *other : -*other, &result.units)))
            fail("a result in the condition has over 38 digits");
        return result;
    }

    Scalar value(const Node& node) const {
        const std::size_t count = node.operands.size();
        switch (node.op) {
        case Op::null: return {};
        case Op::column:
            return node.is_spelt ? spelt_cell(node, batch[first + node.column], row)
                                 : cell(node.type, batch[first + node.column], row);
        case Op::text:
            return {false, node.constant.units, node.constant.scale, node.constant.real, node.text};
        case Op::logic:
            return any_of(0, count, node.text == "OR",
                          [&](std::size_t i) { return operand(node, i); });
        default: break;
        }
        Scalar left = operand(node, 0);
        switch (node.op) {
        case Op::is_null: return truth(left.is_null);
        case Op::coalesce:
            for (std::size_t i = 1; left.is_null && i < count; ++i) left = operand(node, i);
            return left;
        case Op::in:
            return any_of(1, count, true, [&](std::size_t i) {
                const Scalar item = operand(node, i);
                return left.is_null || item.is_null ? Scalar()
                                                    : truth(order(node.common, left, item) == 0);
            });
        default: break;
        }
        const Scalar right = operand(node, count - 1);
        if (left.is_null || right.is_null)
            return node.op == Op::same ? truth(left.is_null == right.is_null) : Scalar();
        return of_present(node, left, right);
    }

    static Scalar of_present(const Node& node, const Scalar& left, const Scalar& right) {
        switch (node.op) {
        case Op::negate: return truth(left.units == 0);
        case Op::same: return truth(order(node.common, left, right) == 0);
        case Op::compare: {
            const int found = order(node.common, left, right);

            return truth(node.text.contains(found < 0 ? '<' : found > 0 ? '>' : '='));
        }
        case Op::like: return truth(is_like(left.text, right.text));
        case Op::arithmetic: return computed(node, left, right);
        case Op::abs:
            return {false, left.units < 0 ? -left.units : left.units, left.scale,
                    std::abs(left.real)};
        case Op::characters:
            return exact(
                std::ranges::count_if(left.text, [](char c) { return (c & 0xC0) != 0x80; }));
        default: break;
        }
        const Int128 midnight =
            left.units - (left.units % micros_per_day + micros_per_day) % micros_per_day;
        const CivilDate date = civil_date(static_cast<std::int32_t>(midnight / micros_per_day));
        return exact(node.op == Op::to_date ? midnight
                     : node.op == Op::year  ? date.year - (date.year <= 0 ? 1 : 0)

                     : node.op == Op::month ? date.month
                                            : date.day);
    }
};

}  // namespace

Condition::Condition(const std::string& sql, const Parameters& parameters,
                     std::span<const Column> columns, std::span<const Column> origins) {
    const std::string text = with_literals(sql, parameters);
    const ExpressionRules rules{.functions = {{"date", Op::to_date}}};
    Node root =
        Binder(columns, origins, columns_).bind(parse_expression(tokenize(text, {}), rules));
    Binder::unite({&root, 1}, Sort::truth);
    root_ = std::make_shared<Node>(std::move(root));
}

std::vector<std::size_t> Condition::rows_meeting(const Batch& batch, std::size_t first) const {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < batch.rows; ++row) {
        const Scalar found = Evaluator{batch, first, row}.value(*root_);
        if (!found.is_null && found.units != 0) rows.push_back(row);
    }
    return rows;
}

}  // namespace rowhaul::lake
