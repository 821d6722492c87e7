#include "formats/file_table.hpp"

#include <numeric>
#include <set>

#include "base/fail.hpp"
#include "data/text_form.hpp"

namespace rowhaul::files {

std::vector<std::size_t> match_columns(const Strings& wanted, const std::string& first_file,
                                       const Strings& names, const std::string& file) {
    const auto differ = [](const std::string& having, const std::string& column,
                           const std::string& lacking) {
        fail("{} has a column {}, and {} has none; load them one by one", having, column, lacking);
    };
    std::vector<std::size_t> places(wanted.size());
    std::iota(places.begin(), places.end(), 0);
    if (names == wanted) return places;
    std::vector<bool> taken(names.size());
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const auto place = match_name(wanted[i], names);
        if (!place || taken[*place]) differ(first_file, wanted[i], file);
        taken[places[i] = *place] = true;
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (!taken[i]) differ(file, names[i], first_file);
    }
    return places;
}

void check_distinct(const Strings& names, const std::string& file) {
    std::set<std::string_view> seen;
    for (const std::string& name : names) {
        if (!seen.insert(name).second) fail("{} has two columns named {}; rename one", file, name);
    }
}

void keep_nanoseconds(Table& table, std::size_t column) {
    table.columns[column].type = {.kind = Kind::text, .native = "string"};
    table.remarks.push_back(
        formatted("column {} is read as text: it has times that are finer than microseconds",
                  table.columns[column].name));
}

std::shared_ptr<const Values> printed_values(const Type& type, const Values& values) {
    auto texts = std::make_shared<Values>(Type{});
    const Formatter format = formatter_for(type);
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (values.is_null(row)) {
            texts->push_null();
            continue;
        }
        type.kind == Kind::float32 ? format_float(values.at<float>(row), false, texts->open_value())
                                   : format(type, values, row, texts->open_value());
        texts->end_value();
    }
    return texts;
}

}  // namespace rowhaul::files
