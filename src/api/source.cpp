#include "api/source.hpp"

namespace rowhaul {

std::uint64_t Source::count(const Scan& scan) {
    std::uint64_t rows = 0;
    const auto reader = read(scan, {});
    while (const auto batch = reader->next()) rows += batch->rows;
    return std::min(rows, scan.limit.value_or(rows));
}

}  // namespace rowhaul
