#include "columnar/module.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "core/fail.hpp"

namespace rowhaul::columnar {
namespace {

constexpr auto module_file = "librowhaul_arrow.so";

const RowhaulArrowModule& load_module() {
    void* const library = dlopen(module_file, RTLD_LAZY | RTLD_LOCAL);
    const void* const found =
        library != nullptr ? dlsym(library, "rowhaul_arrow_module_1") : nullptr;
    if (found == nullptr) {
        fail(
            "Parquet and Arrow need librowhaul_arrow.so, which belongs in lib/ beside the "
            "program's bin/: {}",
            dlerror());
    }
    return *static_cast<const RowhaulArrowModule*>(found);
}

/// Arrow 25's allocator crashes once the thread that loaded it has ended, so this one stays.
const RowhaulArrowModule& load_on_lasting_thread() {
    std::packaged_task task(load_module);
    auto loaded = task.get_future();
    std::thread([load = std::move(task)]() mutable {
        load();
        if (dlopen(module_file, RTLD_LAZY | RTLD_NOLOAD) == nullptr) return;
        while (true) pause();
    }).detach();
    return loaded.get();
}

}  // namespace

const RowhaulArrowModule& arrow_module() {
    static const RowhaulArrowModule& loaded = load_on_lasting_thread();
    return loaded;
}

}  // namespace rowhaul::columnar
