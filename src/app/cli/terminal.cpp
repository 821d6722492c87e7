#include "app/cli/terminal.hpp"

#include "base/utf8.hpp"

namespace rowhaul::cli {

std::string printable(std::string_view text) {
    std::string shown(text);
    std::ranges::replace_if(shown, [](char c) { return (c >= 0 && c < ' ') || c == 127; }, ' ');
    return shown;
}

void print_line(std::FILE* stream, std::string_view text) {
    std::fputs((printable(text) + "\n").c_str(), stream);
}

std::string fitted(std::string_view text, std::size_t width) {
    const auto kept = utf8_prefix(text, std::string::npos, width);
    return std::string(kept).append(width - std::min(width, count_characters(kept)), ' ');
}

void print_table(std::FILE* stream, const std::vector<Strings>& rows) {
    Strings lines(rows.size());
    for (std::size_t column = 0; column < rows[0].size(); ++column) {
        std::size_t width = 0;
        bool numbers = true;
        for (const Strings& row : rows) {
            width = std::max(width, count_characters(row[column]));
            numbers &= &row == rows.data() ||
                       row[column].find_first_not_of("0123456789,") == std::string::npos;
        }
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const std::string padding(width - count_characters(rows[i][column]), ' ');
            lines[i] += (numbers ? padding + rows[i][column] : rows[i][column] + padding) + "  ";
        }
    }
    for (const std::string& line : lines) print_line(stream, without_padding(line));
}

}  // namespace rowhaul::cli
