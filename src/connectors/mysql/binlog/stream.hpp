#pragma once

#include "connectors/mysql/binlog/decoder.hpp"
#include "connectors/mysql/binlog/prepared_transactions.hpp"

namespace rowhaul::mysql {

/// `catalog` and `dialect` must outlive the stream.
std::unique_ptr<ChangeStream> open_stream(Link& catalog, const Dialect& dialect,
                                          const Connect& connect, const BinlogPosition& from,
                                          BinlogDecoder decoder);

}  // namespace rowhaul::mysql
