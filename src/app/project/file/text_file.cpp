#include "app/project/file/text_file.hpp"

#include <array>
#include <cstdio>

#include "base/fail.hpp"
#include "base/handle.hpp"

namespace rowhaul::project {

std::string read_text_file(const std::filesystem::path& path, std::size_t max_bytes) {
    const Handle<std::FILE, std::fclose> file(std::fopen(path.c_str(), "re"));
    std::string text;
    std::array<char, 16384> block{};
    while (file && text.size() <= max_bytes && std::feof(file.get()) == 0 &&
           std::ferror(file.get()) == 0)
        text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (!file || std::ferror(file.get()) != 0)
        fail(ErrorKind::usage, "{}: {}", path.string(), std::generic_category().message(errno));
    return text;
}

}  // namespace rowhaul::project
