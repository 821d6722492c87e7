#pragma once

#include "api/format.hpp"

namespace rowhaul::columnar {

std::unique_ptr<Format> parquet_format();
/// Arrow's IPC stream.
std::unique_ptr<Format> arrow_stream_format();

}  // namespace rowhaul::columnar
