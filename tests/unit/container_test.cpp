#include "data/codecs/array_literal.hpp"
#include "data/codecs/json.hpp"
#include "data/digest.hpp"
#include "support.hpp"

namespace rowhaul::test::container_tests {
namespace {

/// A JSON text built from RFC 8259's grammar. What it needs of a column is added to `traits`.
std::string any_json(JsonTraits& traits, int depth = 0) {
    const auto space = [] { return string_of(" \t\r\n", 0, 1); };
    const auto form = between(0, depth < 3 ? 5 : 2);
    if (form == 0) return any_of(Strings{"null", "true", "false", "-0", "1.5E+3", "\"]\\\\\""});
    if (form == 1) {
        const bool is_long = coin();
        traits.long_numbers |= is_long;
        return is_long ? "123456789012345678901234567890" : "18446744073709551615";
    }
    if (form == 2) {
        const bool odd = coin();
        traits.odd_escapes |= odd;
        return odd ? R"("\udc00")" : R"("\ud83d\ude00")";
    }
    traits.depth = std::max(traits.depth, depth + 1);
    const bool object = form > 3;
    Strings members;
    std::string keys;
    for (auto count = between(0, 3); count > 0; --count) {
        const char key = any_of("abcd"s);
        traits.duplicate_keys |= object && keys.contains(key);
        keys += key;
        const std::string name = coin() ? std::string(1, key) : "\\u00" + to_hex({&key, 1});
        members.push_back((object ? '"' + name + '"' + space() + ":" : "") +
                          any_json(traits, depth + 1));
    }
    return space() + (object ? "{" : "[") + join(members, space() + ",") + (object ? "}" : "]");
}

PROPERTY(Json, NeedsWhatItWasBuiltWith) {
    JsonTraits traits{0, false, false, false};
    const std::string json = any_json(traits);
    EXPECT_TRUE(scan_json(json) == traits) << json;
}

PROPERTY(Json, CutShortIsNotJson) {
    JsonTraits traits;
    const std::string json = "[" + any_json(traits) + "]";
    const std::vector<char> cut(json.begin(), json.begin() + between(0, std::ssize(json) - 1));
    EXPECT_FALSE(scan_json({cut.data(), cut.size()})) << json.substr(0, cut.size());
}

TEST(Json, RefusesWhatTheGrammarDoes) {
    for (const char* bad :
         {"",    " ",         "nul",     "NaN",        "True",        "1 2",
          "01",  "-01",       "+1",      "1.",         ".5",          "1.e3",
          "1e",  "-",         "[1,]",    "[,1]",       "[1 2]",       "[1}",
          "[]]", "{1:2}",     "{\"a\"}", "{\"a\":1,}", "'a'",         "\"a\nb\"",
          "\f1", "truefalse", R"("\x")", R"("\u12")",  R"("\u+123")", "\xef\xbb\xbf{}"}) {
        EXPECT_FALSE(scan_json(bad)) << bad;
    }
}

TEST(Json, KnowsWhichNumbersAMachineNumberKeeps) {
    for (const char* kept : {"-9223372036854775808", "0.1", "123456789.012345", "1e22", "0.00"}) {
        EXPECT_FALSE(scan_json(kept).value().long_numbers) << kept;
    }
    for (const char* lost :
         {"18446744073709551616", "-9223372036854775809", "0.10000000000000001", "1e400"}) {
        EXPECT_TRUE(scan_json(lost).value().long_numbers) << lost;
    }
}

TEST(Json, FindsOddEscapes) {
    for (const char* odd : {R"("\u0000")", R"("\ud800")", R"("\ud800\u0041")", R"({"\u0000":1})"}) {
        EXPECT_TRUE(scan_json(odd).value().odd_escapes) << odd;
    }
    EXPECT_FALSE(scan_json(R"("\\u0000")").value().odd_escapes);
}

TEST(Json, DepthCostsNoStack) {
    EXPECT_EQ(scan_json(std::string(50'000, '[') + std::string(50'000, ']')).value().depth, 50'000);
}

TEST(Json, StringsAreUnescaped) {
    std::string_view text = R"("\"\\\/\b\f\n\r\t\u00E9\ud83d\ude00€",1)";
    EXPECT_EQ(take_json_string(text), "\"\\/\b\f\n\r\té😀€");
    EXPECT_EQ(text, ",1");
}

TEST(Json, StringsHaveTheShortestEscapes) {
    Bytes out;
    write_json_string("\"\\/\b\f\n\r\t\x1f\x7f€", out);
    EXPECT_EQ(out.view(), "\"\\\"\\\\/\\b\\f\\n\\r\\t\\u001f\x7f€\"");
}

PROPERTY(Arrays, GiveBackAnyElements) {
    Strings elements(between(0, 4));
    for (std::string& each : elements)
        each = sequence_of({"NULL", "\"", "\\", ",", "{", "}", " "}, 3);
    EXPECT_EQ(array_elements(array_literal(elements)), elements);
}

TEST(Arrays, AreWrittenAndReadAsPostgresDoes) {
    EXPECT_EQ(array_literal({"", "NULL", "a\"\\"}), R"({"","NULL","a\"\\"})");
    EXPECT_EQ(array_elements("{ }"), Strings());
    EXPECT_EQ(array_elements(R"([0:1][1:2]={{ a b ,null}, { "NULL" ,""}})"),
              (Strings{"a b", "NULL", ""}));
    EXPECT_EQ(array_elements(R"({a\ ,\ b,\NULL,c\,d})"), (Strings{"a ", " b", "NULL", "c,d"}));
}

TEST(Arrays, ComeFromJson) {
    EXPECT_EQ(array_literal_from_json(" [ ] "), "{}");
    EXPECT_EQ(array_literal_from_json("[[1.50, null], [true, -2e3]]"), "{{1.50,null},{true,-2e3}}");
    EXPECT_EQ(array_literal_from_json(R"(["null", "[\u00e9 \"\\"])"), R"({"null","[é \"\\"})");
    EXPECT_EQ(array_literal_from_json(R"([{"a": ["}"]}])"), R"({"{\"a\": [\"}\"]}"})");
    EXPECT_EQ(array_literal_from_json(R"(["1", 1])", true), R"({"\"1\"",1})");
    for (const char* other : {"", "{}", "1", "[1", "[1:2]={1,2}"}) {
        EXPECT_FALSE(array_literal_from_json(other)) << other;
    }
}

using Rows = std::vector<Strings>;

/// One of each width, and two of varying width side by side.
const std::vector<Type> types{{.kind = Kind::boolean}, {.kind = Kind::float32},
                              integer_type(64),        decimal_type(38, 0),
                              {.kind = Kind::text},    {.kind = Kind::text}};

/// In each column, values that a careless layout or hash would take for one another.
const Rows cells{{"NULL", "false", "true"},
                 {"NULL", "0", "-0", "1"},
                 {"NULL", "0", "1", "4294967296", "-9223372036854775808"},
                 {"NULL", "0", "1", "18446744073709551616", "18446744073709551617"},
                 {"NULL", "", "a", "ab", "\0"s},
                 {"NULL", "", "a", "b", "ab"}};

Rows any_rows(int least) {
    Rows rows(between(least, 18));
    for (Strings& row : rows) row = collect(cells, any_of<Strings>);
    return rows;
}

Batch batch_of(const Rows& rows) {
    Batch batch{.rows = rows.size()};
    for (std::size_t i = 0; i < types.size(); ++i) {
        const Strings column = collect(rows, [&](const Strings& row) { return row[i]; });
        batch.columns.push_back(std::make_shared<Values>(values_of(types[i], column)));
    }
    return batch;
}

Rows rows_of(const Batch& batch) {
    Rows rows(batch.rows);
    for (std::size_t i = 0; i < types.size(); ++i) {
        const Strings column = texts_of(types[i], batch[i]);
        for (std::size_t row = 0; row < batch.rows; ++row) rows[row].push_back(column.at(row));
    }
    return rows;
}

Digest digest_of(const Rows& rows) {
    Digest digest;
    digest.add(batch_of(rows));
    return digest;
}

PROPERTY(Batches, KeepValuesAndNullsWhenSliced) {
    const Rows rows = any_rows(0);
    const auto first = between(0, std::ssize(rows));
    const auto end = between(first, std::ssize(rows));
    EXPECT_EQ(rows_of(batch_of(rows).slice(first, end - first)),
              Rows(rows.begin() + first, rows.begin() + end));
}

TEST(Batches, AreFullAtEitherLimitAndStartAfresh) {
    const std::vector<Type> one{integer_type(64)};
    BatchBuilder builder(one, {.rows = 2, .bytes = 100});
    builder.columns()[0].push_null();
    builder.end_row(100);
    EXPECT_TRUE(builder.full());
    EXPECT_EQ(texts_of(one[0], builder.finish()[0]), Strings{"NULL"});
    for (const std::int64_t value : {1, 2}) {
        EXPECT_FALSE(builder.full());
        builder.columns()[0].push(value);
        builder.end_row(8);
    }
    EXPECT_TRUE(builder.full());
    EXPECT_EQ(texts_of(one[0], builder.finish()[0]), (Strings{"1", "2"}));
}

PROPERTY(Digests, IgnoreOrderAndBatching) {
    Rows rows = any_rows(1);
    const Digest whole = digest_of(rows);
    for (Strings& row : rows) row.swap(rows[between(0, std::ssize(rows) - 1)]);
    Digest parts;
    for (auto first = rows.begin(); first != rows.end();) {
        const auto end = first + between(1, rows.end() - first);
        parts.add(batch_of({std::exchange(first, end), end}));
    }
    EXPECT_EQ(parts.hash, whole.hash);
    EXPECT_EQ(parts.rows, rows.size());
}

PROPERTY(Digests, ShowAnyOneChange) {
    const Rows rows = any_rows(1);
    Rows changed = rows;
    const auto column = between(0, std::ssize(cells) - 1);
    changed[between(0, std::ssize(rows) - 1)][column] = any_of(cells[column]);
    EXPECT_EQ(digest_of(changed) == digest_of(rows), changed == rows);
}

TEST(Digests, ShowValuesThatChangePlaces) {
    const auto row = [](const char* id, const char* left, const char* right) {
        return Strings{"true", "0", id, "0", left, right};
    };
    const Rows sets[] = {
        {row("1", "a", "b"), row("2", "", "NULL")}, {row("2", "a", "b"), row("1", "", "NULL")},
        {row("1", "b", "a"), row("2", "", "NULL")}, {row("1", "ab", ""), row("2", "", "NULL")},
        {row("1", "a", "b"), row("2", "NULL", "")}, {row("1", "a", "b"), row("1", "a", "b")},
        {row("2", "a", "b"), row("2", "a", "b")}};
    for (const Rows& a : sets) {
        for (const Rows& b : sets) EXPECT_EQ(digest_of(a) == digest_of(b), a == b);
    }
}

}  // namespace
}  // namespace rowhaul::test::container_tests
