#include <malloc.h>

#include "app/cli/command.hpp"
#include "app/cli/process_title.hpp"
#include "app/cli/signals.hpp"
#include "base/units.hpp"

int main(int count, char** arguments) {
    rowhaul::Strings words(arguments, arguments + count);
    rowhaul::cli::hide_secrets({arguments, words.size()});
    std::vector<char*> typed;
    for (std::string& word : words) typed.push_back(word.data());
    // Buffers are made and freed all the time; handing each back to the kernel costs page faults.
    mallopt(M_MMAP_THRESHOLD, 4 * rowhaul::mebibyte);
    mallopt(M_TRIM_THRESHOLD, 32 * rowhaul::mebibyte);
    mallopt(M_ARENA_MAX, 2);
    const int code =
        rowhaul::cli::run_command_line(count, typed.data(), rowhaul::cli::stop_on_signals());
    std::fflush(nullptr);
    // Without destructors: a thread may still be waiting for a server that does not answer.
    std::_Exit(code);
}
