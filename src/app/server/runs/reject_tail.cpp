#include "app/server/runs/reject_tail.hpp"

#include <fstream>

#include "app/project/file/json_value.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "base/utf8.hpp"
#include "data/json_text.hpp"

namespace rowhaul::server {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_rejects = 1000;
constexpr std::size_t max_row_bytes = 16 * kibibyte;

/// Cut from the line, so that its values stay as they are spelt. A line of a file that could not
/// be read has its text in place of a row.
std::string row_of(std::string_view line) {
    const std::string_view before = R"(,"row":)";
    const std::size_t start = line.find(before) + before.size();
    std::string_view row = line.substr(start, line.rfind(R"(,"column":)") - start);
    const std::string_view text = R"(,"text":)";
    if (row == "null" && line.contains(text)) {
        row = line.substr(line.rfind(text) + text.size());
        row.remove_suffix(1);
    }
    if (row.size() <= max_row_bytes) return std::string(row);
    return json_string(std::string(utf8_prefix(row, max_row_bytes)) + "…");
}

std::string entry_of(const std::string& line, const project::Variables& variables) {
    const options::Value reject = project::parse_json(line);
    const auto member = [&](std::string_view key) {
        const options::Value* value = reject.find(key);
        return value != nullptr && value->quoted ? json_string(variables.hidden(value->text))
                                                 : "null";
    };
    return formatted(R"("table":{},"column":{},"reason":{},"row":{})", member("table"),
                     member("column"), member("reason"), json_string(row_of(line)));
}

}  // namespace

RejectTail::RejectTail(fs::path file, bool appends) : file_(std::move(file)) {
    std::error_code absent;
    untouched_ = fs::last_write_time(file_, absent);
    if (appends && fs::is_regular_file(file_, absent)) offset_ = fs::file_size(file_, absent);
}

Strings RejectTail::read(const project::Variables& variables) {
    std::error_code absent;
    if (!fs::is_regular_file(file_, absent) || fs::last_write_time(file_, absent) == untouched_)
        return {};
    std::ifstream in(file_, std::ios::binary);
    in.seekg(static_cast<std::streamoff>(offset_));
    Strings entries;
    // A line without its end is still being written.
    for (std::string line; count_ < max_rejects && std::getline(in, line) && !in.eof(); ++count_) {
        offset_ += line.size() + 1;
        entries.push_back(entry_of(line, variables));
    }
    return entries;
}

}  // namespace rowhaul::server
