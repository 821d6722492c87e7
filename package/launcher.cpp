// The wheel's `rowhaul` command. An installer puts it in bin/ and the package, with the program and
// its libraries, in a folder whose name depends on the Python. This finds that folder.
#include <glob.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace {

/// An environment or a prefix, then `pip install --target`.
constexpr std::string_view installations =
    "/../{lib*/python3*/*-packages/,}rowhaul-" ROWHAUL_VERSION ".dist-info";

std::string without_wildcards(std::string_view path) {
    std::string escaped;
    for (const char character : path) {
        if (std::string_view("*?[]{},\\").contains(character)) escaped += '\\';
        escaped += character;
    }
    return escaped;
}

}  // namespace

int main(int /*count*/, char** arguments) {
    std::error_code ignored;
    const auto folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
    const std::string pattern = without_wildcards(folder.native()).append(installations);
    glob_t found{};
    if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) != 0) {
        std::fprintf(stderr,
                     "rowhaul: its Python package is not installed beside %s; link to this command "
                     "instead of copying it, or run python -m rowhaul\n",
                     folder.c_str());
        return 1;
    }
    const auto packages = std::filesystem::path(found.gl_pathv[0]).parent_path();
    const auto program = packages / "rowhaul/bin/rowhaul";
    execv(program.c_str(), arguments);
    std::perror(("rowhaul: cannot run " + program.native()).c_str());
    return 1;
}
