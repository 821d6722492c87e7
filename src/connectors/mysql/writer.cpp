#include "connectors/mysql/writer.hpp"

#include <charconv>

#include "base/format.hpp"
#include "base/units.hpp"

namespace rowhaul::mysql {

std::size_t row_bytes(const Batch& batch, std::size_t row) {
    std::size_t bytes = 0;
    for (const auto& column : batch.columns)
        bytes += column->width() == 0 ? column->bytes(row).size() + 12 : 44;
    return bytes;
}

void check_row_sizes(std::span<const Batch> batches, std::span<const Column> columns,
                     const Server& server) {
    for (const Batch& batch : batches) {
        for (std::size_t row = 0; row < batch.rows && batch.memory() > server.max_packet / 2;
             ++row) {
            if (row_bytes(batch, row) + 64 <= server.max_packet) continue;
            const auto largest = std::ranges::max_element(
                batch.columns, {}, [&](const auto& values) { return values->raw(row).size(); });
            throw Error(
                ErrorKind::bad_row,
                formatted("the row has {} bytes and the server's max_allowed_packet is {}; raise "
                          "that setting",
                          format_count(row_bytes(batch, row)), format_count(server.max_packet)),
                columns[largest - batch.columns.begin()].name);
        }
    }
}

std::uint64_t bits_as_number(std::string_view bits) {
    std::uint64_t value = 0;
    std::from_chars(bits.begin(), bits.end(), value, 2);
    return value;
}

}  // namespace rowhaul::mysql
