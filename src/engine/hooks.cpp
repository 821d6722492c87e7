#include "engine/hooks.hpp"

#include "engine/work_tables.hpp"

namespace rowhaul {

CopyHooks& CopyHooks::none() {
    static CopyHooks hooks;
    return hooks;
}

bool CopyHooks::fill(Run& run, const Survey&, WorkTables& work) {
    work.prepare(run.budget);
    work.fill();
    return true;
}

}  // namespace rowhaul
