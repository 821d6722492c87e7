#include "connectors/duckdb/api.hpp"

namespace rowhaul::duckdb {

#define ROWHAUL_DECLARE(Returned, name, parameters) extern "C" Returned duckdb_##name parameters;
ROWHAUL_DUCKDB_FUNCTIONS(ROWHAUL_DECLARE)

#define ROWHAUL_ADDRESS(Returned, name, parameters) duckdb_##name,
extern "C" [[gnu::visibility("default")]] const Api* rowhaul_duckdb_module_1() {
    static constexpr Api functions{ROWHAUL_DUCKDB_FUNCTIONS(ROWHAUL_ADDRESS)};
    return &functions;
}

}  // namespace rowhaul::duckdb
