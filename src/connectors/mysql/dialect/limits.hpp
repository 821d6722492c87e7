#pragma once

#include <span>

#include "connectors/mysql/dialect/types.hpp"
#include "data/schema.hpp"

// InnoDB limits the bytes of an index entry and of a row, by the columns' declared lengths.

namespace rowhaul::mysql {

/// Gives the strings in keys a length that holds their values and fits an index.
void fit_keys(Table& table, std::span<Column* const> adjustable, const Server& server);
/// Turns the longest VARCHARs into TEXT until a row fits.
void fit_row(const Table& table, std::span<Column* const> adjustable, const Server& server);

}  // namespace rowhaul::mysql
