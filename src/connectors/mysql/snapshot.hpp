#pragma once

#include "connector/connection.hpp"

namespace rowhaul::mysql {

/// MySQL cannot hand a snapshot on, so each connection takes its own, and they are shown equal.
Snapshot begin_snapshot(Database& database, std::span<std::shared_ptr<Connection>> connections,
                        const SnapshotRequest& request);

}  // namespace rowhaul::mysql
