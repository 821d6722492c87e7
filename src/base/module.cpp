#include "base/module.hpp"

#include <dlfcn.h>

#include "base/fail.hpp"

namespace rowhaul {

void* load_module(const char* file, const char* symbol, std::string_view needed_by) {
    void* const library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    void* const found = library != nullptr ? dlsym(library, symbol) : nullptr;
    if (found == nullptr)
        fail("{} {}, which belongs in lib/ beside the program's bin/: {}", needed_by, file,
             dlerror());
    return found;
}

}  // namespace rowhaul
