#pragma once

#include "connectors/mysql/dialect/types.hpp"
#include "connectors/mysql/link.hpp"
#include "sql/connection.hpp"

namespace rowhaul::mysql {

std::unique_ptr<Writer> open_bulk_writer(Link& link, const Dialect& dialect, const Server& server,
                                         const Destination& destination);
std::unique_ptr<Writer> open_batch_writer(Link& link, const Dialect& dialect, const Server& server,
                                          const Destination& destination);

/// About the bytes that a row takes in a packet.
std::size_t row_bytes(const Batch& batch, std::size_t row);
/// Refuses a row that is larger than a packet. One that got in could not be read out again.
void check_row_sizes(std::span<const Batch> batches, std::span<const Column> columns,
                     const Server& server);
std::uint64_t bits_as_number(std::string_view bits);

}  // namespace rowhaul::mysql
