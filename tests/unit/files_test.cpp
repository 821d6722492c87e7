#include "base/format.hpp"
#include "data/arrow/from_arrow.hpp"
#include "data/arrow/to_arrow.hpp"
#include "data/check.hpp"
#include "data/codecs/json.hpp"
#include "data/source_lines.hpp"
#include "formats/text/dates.hpp"
#include "formats/text/field_reader.hpp"
#include "formats/text/text_survey.hpp"
#include "support.hpp"

namespace rowhaul::test::files_tests {
namespace {

files::StoredFile stored(std::string_view text) {
    return {"t", [&](std::span<char> room) {
                const std::size_t count = text.copy(room.data(), room.size());
                text.remove_prefix(count);
                return count;
            }};
}

files::TextWindow window(std::string_view text) {
    return {stored(text), "", {}, 64};
}

/// A blank line, so that what follows it lies across the end of a read.
std::string padding() {
    return std::string(between(80, 260), ' ') + "\n";
}

/// Everything that a reader tells, with lines counted from the first record.
Strings fingerprint(files::Records& records) {
    Strings told;
    std::optional<std::uint64_t> first;
    while (const files::Record* record = records.next()) {
        first = first.value_or(record->line);
        told.push_back(std::to_string(record->line - *first) + record->fault);
        if (record->fault.empty())
            told.push_back(join(record->fields, "\x1f", &files::Field::text));
    }
    return told;
}

PROPERTY(CsvRecords, AreTheSameWhereverAReadEnds) {
    const std::string rows =
        sequence_of({"a", ",", "\"", "\"\"", "\n", "\r", "\r\n", " ", "é"}, 24);
    const files::Settings settings(
        {.texts = {{"delimiter", ","}}, .numbers = {{"header_line", 0}}});
    const auto read = [&](const std::string& between_rows) {
        const auto records =
            files::csv_records(window("1,2\n" + between_rows + rows), settings, ',');
        records->next();
        Strings told = fingerprint(*records);
        // Only the first lines get this hint.
        for (std::string& each : told) each = each.substr(0, each.find(" (if"));
        return told;
    };
    EXPECT_EQ(read(padding()), read("")) << rows;
}

PROPERTY(CsvRecords, GiveBackQuotedFieldsOfAnyLength) {
    Strings fields;
    std::string line;
    for (int i = 0; i < 2; ++i) {
        fields.push_back(sequence_of({"\"", "\"", "a", ",", "\n", "0123456789abcde"}, 40) + "z");
        line += i == 0 ? "\"" : ",\"";
        for (const char c : fields.back()) line.append(c == '"' ? 2 : 1, c);
        line += '"';
    }
    const files::Settings settings(
        {.texts = {{"delimiter", ","}}, .numbers = {{"header_line", 0}}});
    const std::string text = "1,2\n" + line + (coin() ? "\n" : "");
    const auto records = files::csv_records(window(text), settings, ',');
    records->next();
    EXPECT_EQ(fingerprint(*records), Strings({"0", join(fields, "\x1f")}));
}

PROPERTY(JsonRecords, TakeALineOnlyIfItIsJson) {
    const std::string line = "{\"k\":" +
                             sequence_of({"{", "}", "[", "]", "\"", "\"a\"", "\\", ":", ",", "1",
                                          "-", ".5", "e", "null", " "},
                                         5) +
                             "}";
    const auto records = files::json_records(window((coin() ? padding() : "") + line), true, false);
    EXPECT_EQ(records->next()->fault.empty(), scan_json(line).has_value()) << line;
}

PROPERTY(JsonRecords, InAnArrayAreTheSameWhereverAReadEnds) {
    const std::string items = sequence_of(
        {R"({"a":"\\"})", R"({"b":["\"]",{}]})", "{\r\n}", ",", ",", "\r\n", "12", "\"", "{", "]"},
        8);
    const auto read = [&](const std::string& start) {
        Strings told;
        const std::string error = error_of([&] {
            told =
                fingerprint(*files::json_records(window("[" + start + items + "]"), false, false));
        });
        told.push_back(error);
        return told;
    };
    EXPECT_EQ(read(padding()), read("\n")) << items;
}

PROPERTY(InferredType, TakesEveryValueThatItWasToldFrom) {
    const Strings pieces{"1",    "0",   "234", "99999999999999999", ".", ",", "-", " ", "e-", "/",
                         "2025", "12:", "NaN"};
    Strings cells(between(1, 3));
    for (std::string& cell : cells) cell = sequence_of(pieces, 5);
    const files::Settings settings(
        {.texts = {{"date_order", any_of(Strings{"", "dmy", "mdy"})},
                   {"decimal_mark", any_of(Strings{"", "point", "comma"})}}});
    const auto fields = collect(cells, [](const std::string& cell) {
        return files::Field{cell,
                            cell.empty() ? files::Field::Form::null : files::Field::Form::bare};
    });
    files::ColumnGuess guess;
    for (const auto& field : fields) files::ColumnGuess::add(std::array{&guess}, {{field}}, "t");
    const files::Verdict verdict = guess.decide(settings, {.delimiter = coin() ? ',' : ';'});
    files::FieldReader reader(verdict.type, verdict.spelling);
    Values values(verdict.type);
    for (const auto& field : fields) {
        ASSERT_TRUE(reader.push(field, values))
            << join(cells, "|") << " as " << verdict.type.native;
        const std::size_t row = values.size() - 1;
        if (values.is_null(row) || !is_number(verdict.type)) continue;
        EXPECT_EQ(check_for(verdict.type)(verdict.type, values, row), nullptr) << join(cells, "|");
        std::string number(trim(field.text));
        std::erase_if(number, [&](char c) {
            return c == ' ' || c == (verdict.spelling.mark == ',' ? '.' : ',');
        });
        EXPECT_EQ(canonical_number(text_form(verdict.type, values, row)),
                  canonical_number(replace_all(number, ",", ".")))
            << join(cells, "|");
    }
}

PROPERTY(PlainNumber, IsTheSameByEitherScanner) {
    const std::string text = sequence_of({"0", "1", "9", "25", ".", ",", ":", "/", "é"}, 6);
    const auto told = [](std::optional<files::PlainNumber> number) {
        return number ? std::tuple(number->units, number->whole_digits, number->scale)
                      : std::tuple(0L, 0, 0);
    };
    EXPECT_EQ(told(files::scan_plain_number(text, '.')), told(files::scan_long_number(text, '.')))
        << text;
}

PROPERTY(PlainDate, IsTheCalendarsOwn) {
    const auto up_to = [](int most) { return static_cast<int>(between(0, most)); };
    const CivilDate civil{up_to(9999), up_to(17), up_to(33)};
    const std::int32_t date = make_date(civil);
    const bool exists = civil.year > 0 && civil.month < 16 && civil.day < 32 && !is_irregular(date);
    EXPECT_EQ(scan_plain_date(formatted("{:04}-{:02}-{:02}", civil.year, civil.month, civil.day)),
              exists ? std::optional(date) : std::nullopt);
}

/// All that a table of this text tells: its types, its remarks and its values.
Strings contents(const files::FileSet& set) {
    const auto file = files::text_table(set);
    const Table table = file->describe();
    Strings told = table.remarks;
    told.push_back(formatted("{} {}", table.estimated_rows.value_or(0), table.estimated_bytes));
    std::vector<files::Wanted> wanted;
    for (const Column& column : table.columns) {
        told.push_back(column.name + " " + column.type.native);
        wanted.push_back({wanted.size(), column.type});
    }
    table.lines->pass_over_bad_lines();
    const auto reader = file->read(wanted, {.rows = 3});
    while (const auto batch = reader->next()) {
        for (std::size_t row = 0; row < batch->rows; ++row) {
            for (const files::Wanted& column : wanted) {
                const Values& values = (*batch)[column.column];
                told.push_back(values.is_null(row) ? "NULL" : text_form(column.type, values, row));
            }
        }
    }
    return told;
}

PROPERTY(TextTable, IsTheSameInPiecesAsWhole) {
    const bool json = coin();
    const Strings odd_csv{"\n",     "2.50,b\r\n", "x,y\n", "1,\"a\n1,a\n1,a\n\"\n",
                          "1,\"\n", "1\n",        "1,é\r", "1,\xE9\n"};
    const Strings odd_json{"\n", "{\"b\":1}\r\n", "{\"a\":\"x\"}\n", "{\n", "{\"a\":2.5}\r"};
    const std::string usual = json ? "{\"a\":1}\n" : "1,a\n";
    std::string text = json ? usual : "a,b\n" + usual;
    for (int rows = between(0, 40); rows > 0; --rows)
        text += between(0, 7) == 0 ? any_of(json ? odd_json : odd_csv) : usual;
    files::FileSet set{{stored(text)},
                       json ? FileFormat::jsonl : FileFormat::csv,
                       files::Settings({.texts = {{"delimiter", ","}},
                                        .numbers = {{"header_line", between(0, 1)}}})};
    const Strings whole = contents(set);
    set.settings.piece_bytes = between(8, 40);
    set.settings.threads = between(2, 4);
    EXPECT_EQ(contents(set), whole) << text;
}

Strings through_arrow(const Type& from, const Strings& texts, std::int64_t skipped) {
    const std::vector<Column> columns{{"c", bridge::arrow_type(from)}};
    const auto schema = bridge::export_schema(columns);
    const auto array = bridge::export_batch(
        columns, {{std::make_shared<Values>(values_of(columns[0].type, texts))}, texts.size()});
    const bridge::ColumnImporter importer(*schema.children[0]);
    return texts_of(importer.type(),
                    importer.read(*array.children[0], skipped, array.length - skipped));
}

PROPERTY(Bridge, GivesBackADecimalOfAnyWidth) {
    const int precision = between(1, 90);
    const int scale = between(0, precision);
    const Decimal number = any_decimal(precision, scale);
    const Strings back = through_arrow(decimal_type(precision, scale), {"NULL", number.text()}, 0);
    EXPECT_EQ(back[0], "NULL");
    EXPECT_EQ(canonical_number(back[1]), canonical_number(number.text()));
}

TEST(Bridge, GivesBackASliceOfEachType) {
    const Type list{.kind = Kind::json,
                    .flavour = Flavour::composite,
                    .json = {.depth = 1},
                    .element = std::make_shared<Type>()};
    const std::vector<std::pair<Type, Strings>> cases{
        {{.kind = Kind::boolean}, {"true", "false"}},
        {integer_type(8), {"-128", "127"}},
        {integer_type(32, false), {"0", "4294967295"}},
        {{.kind = Kind::float32}, {"-0", "NaN"}},
        {calendar_type(Kind::instant), {"0001-01-01 00:00:00.000001+00:00"}},
        {{.kind = Kind::time}, {"-838:59:59"}},
        {{.kind = Kind::text}, {"", "é"}},
        {{.kind = Kind::uuid}, {"0a0b0c0d-0000-4000-8000-00000000000f"}},
        {list, {"[]", R"(["a,]\"",null,"null"])"}},
    };
    for (const auto& [type, texts] : cases) {
        Strings all(9, "NULL");
        extend(all, texts);
        EXPECT_EQ(through_arrow(type, all, 8), Strings(all.begin() + 8, all.end()));
    }
}

}  // namespace
}  // namespace rowhaul::test::files_tests
