#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/strings.hpp"
#include "io/wire.hpp"

// The events of MySQL's and MariaDB's binary log. Nothing here knows a socket.

namespace rowhaul::mysql {

enum class EventType : std::uint8_t {
    unknown = 0,
    query = 2,
    rotate = 4,
    format = 15,
    commit = 16,
    load_query = 18,
    table_map = 19,
    write_rows_v1 = 23,
    incident = 26,
    heartbeat = 27,
    write_rows = 30,
    gtid = 33,
    anonymous_gtid = 34,
    xa_prepare = 38,
    partial_update_rows = 39,
    payload = 40,
    heartbeat_v2 = 41,
    tagged_gtid = 42,
    mariadb_gtid = 162,
    compressed_query = 165,
    compressed_write_rows_v1 = 166,
    compressed_write_rows = 169,
};

struct Event {
    EventType type;
    std::uint32_t seconds = 0;
    std::uint32_t server = 0;
    std::uint32_t size = 0;
    /// The offset after it. Zero if it has no place of its own in the file.
    std::uint32_t end = 0;
    bool ignorable = false;
    /// Its statement may have used a temporary table.
    bool is_of_session = false;
    /// Without header and checksum.
    std::string_view body;

    bool is_heartbeat() const {
        return type == EventType::heartbeat || type == EventType::heartbeat_v2;
    }
    bool begins_group() const {
        return type == EventType::gtid || type == EventType::anonymous_gtid ||
               type == EventType::tagged_gtid || type == EventType::mariadb_gtid;
    }
};

/// Checks events, and unpacks the compressed transactions among them.
class EventReader {
public:
    EventReader();
    ~EventReader();

    /// The bytes must last until `unpacked` gives nothing.
    Event parse(std::string_view bytes);
    /// The next event of the last payload. The last one has the payload's `end`.
    std::optional<Event> unpacked();

private:
    struct Payload;

    bool checksums_ = false;
    std::unique_ptr<Payload> payload_;
};

std::uint64_t packed_integer(WireReader& in);

struct QueryEvent {
    std::string database;
    std::string sql;
    /// False if it ran under NO_BACKSLASH_ESCAPES.
    bool backslash_escapes = true;
    bool is_of_session = false;
    /// The number of a collation of the character set that `sql` is in.
    std::uint16_t collation = 0;
    /// The databases that it could write to, if the server tells. Only MySQL does.
    std::optional<Strings> reached;
};

/// Nothing for an event that holds no statement.
std::optional<QueryEvent> query_in(const Event& event);

struct TableMapHead {
    std::uint64_t id;
    std::string_view database;
    std::string_view table;
};

TableMapHead read_table_map_head(WireReader& in);

struct RowsHead {
    enum class Form { write, update, remove };
    Form form;
    std::uint64_t table_id;
    bool checks_foreign_keys;
    bool compressed;
};

/// Leaves `in` at the number of columns. Nothing for an event that holds no rows.
std::optional<RowsHead> read_rows_head(EventType type, WireReader& in);
/// The content of a part of an event that MariaDB has compressed.
std::string inflated(std::string_view compressed);

}  // namespace rowhaul::mysql
