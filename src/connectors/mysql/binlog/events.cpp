#include "connectors/mysql/binlog/events.hpp"

#include <zlib.h>
#include <zstd.h>

#include "base/handle.hpp"
#include "base/units.hpp"

namespace rowhaul::mysql {
namespace {

constexpr std::size_t header_bytes = 19;
constexpr std::size_t checksum_bytes = 4;
/// No server sends a larger packet.
constexpr std::size_t largest_event = 1024 * mebibyte;

Event read_header(WireReader& in) {
    Event event{};
    event.seconds = in.little<std::uint32_t>();
    event.type = static_cast<EventType>(in.byte());
    event.server = in.little<std::uint32_t>();
    event.size = in.little<std::uint32_t>();
    event.end = in.little<std::uint32_t>();
    const auto flags = in.little<std::uint16_t>();
    event.ignorable = (flags & 0x80) != 0;
    event.is_of_session = (flags & 0x04) != 0;
    return event;
}

std::optional<Strings> read_database_names(WireReader& in) {
    constexpr std::size_t too_many = 254;
    const std::size_t count = in.byte();
    if (count == too_many) return std::nullopt;
    Strings names;
    while (names.size() < count) names.emplace_back(in.up_to_nul());
    return names;
}

/// A statement's settings, each after a byte that names it. They have no lengths, so an unknown one
/// hides the rest; those that matter here come first.
void read_status(WireReader in, QueryEvent& query) {
    constexpr std::uint64_t no_backslash_escapes = 1 << 20;
    while (!in.done()) {
        switch (in.byte()) {
        case 0:
        case 3:
        case 10: in.bytes(4); break;
        case 1:
            query.backslash_escapes = (in.little<std::uint64_t>() & no_backslash_escapes) == 0;
            break;
        case 4:
            query.collation = in.little<std::uint16_t>();
            in.bytes(4);
            break;
        case 11: in.bytes(in.byte()); [[fallthrough]];
        case 5:
        case 6: in.bytes(in.byte()); break;
        case 7:
        case 8: in.bytes(2); break;
        case 9: in.bytes(8); break;
        case 12: query.reached = read_database_names(in); return;
        default: return;
        }
    }
}

bool ends_in_checksum(std::string_view bytes) {
    if (bytes.size() < header_bytes + checksum_bytes) return false;
    const std::size_t size = bytes.size() - checksum_bytes;
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), size) ==
           load<std::uint32_t>(bytes.data() + size);
}

}  // namespace

/// Holds one event at a time, however large the transaction.
struct EventReader::Payload {
    explicit Payload(const Event& event) : end(event.end) {
        constexpr std::uint64_t compression_field = 2;
        constexpr std::uint64_t zstd = 0;
        WireReader in(event.body);
        while (const std::uint64_t field = packed_integer(in)) {
            WireReader value(in.bytes(packed_integer(in)));
            if (field == compression_field && packed_integer(value) != zstd)
                fail(
                    "the log has a compression that is unknown; turn "
                    "binlog_transaction_compression off");
        }
        input = {in.rest().data(), in.rest().size(), 0};
        take(header_bytes, header);
    }

    /// Fewer at the end.
    void take(std::size_t count, Bytes& out) {
        for (out.clear(); out.size() < count;) {
            const std::size_t wanted = std::min(count - out.size(), mebibyte);
            char* start = out.room(wanted);
            ZSTD_outBuffer output{start, wanted, 0};
            if (ZSTD_isError(ZSTD_decompressStream(context.get(), &output, &input)) != 0)
                fail_malformed("compressed transaction");
            out.end_at(start + output.pos);
            if (output.pos == 0 && input.pos == input.size) break;
        }
    }

    std::uint32_t end;
    Handle<ZSTD_DCtx, ZSTD_freeDCtx> context{ZSTD_createDCtx()};
    ZSTD_inBuffer input{};
    Bytes header;
    Bytes body;
};

EventReader::EventReader() = default;
EventReader::~EventReader() = default;

Event EventReader::parse(std::string_view bytes) {
    WireReader in(bytes);
    Event event = read_header(in);
    event.body = in.rest();
    if (event.type == EventType::format) {
        if (event.body.size() <= checksum_bytes) fail_malformed("description of the log");
        checksums_ = event.body[event.body.size() - checksum_bytes - 1] == 1;
    } else if (event.type == EventType::rotate) {
        // The first one comes before the description that says whether there are checksums.
        if (ends_in_checksum(bytes)) event.body.remove_suffix(checksum_bytes);
    } else if (checksums_ && !event.is_heartbeat()) {
        if (!ends_in_checksum(bytes)) fail_malformed("event: its checksum is wrong");
        event.body.remove_suffix(checksum_bytes);
    }
    payload_ = event.type == EventType::payload ? std::make_unique<Payload>(event) : nullptr;
    return event;
}

std::optional<Event> EventReader::unpacked() {
    if (!payload_ || payload_->header.size() == 0) return std::nullopt;
    WireReader in(payload_->header.view());
    Event event = read_header(in);
    if (event.size < header_bytes || event.size > largest_event) fail_malformed("event's size");
    payload_->take(event.size - header_bytes, payload_->body);
    event.body = WireReader(payload_->body.view()).bytes(event.size - header_bytes);
    payload_->take(header_bytes, payload_->header);
    event.end = payload_->header.size() == 0 ? payload_->end : 0;
    return event;
}

std::uint64_t packed_integer(WireReader& in) {
    const std::uint8_t first = in.byte();
    return first < 252 ? first : in.little(first == 252 ? 2 : first == 253 ? 3 : 8);
}

std::optional<QueryEvent> query_in(const Event& event) {
    const bool compressed = event.type == EventType::compressed_query;
    if (event.type != EventType::query && event.type != EventType::load_query && !compressed)
        return std::nullopt;
    WireReader in(event.body);
    in.bytes(8);
    const std::size_t database_bytes = in.byte();
    in.bytes(2);
    const std::size_t status_bytes = in.little<std::uint16_t>();
    if (event.type == EventType::load_query) in.bytes(13);
    const std::string_view status = in.bytes(status_bytes);
    QueryEvent query{.database = std::string(in.bytes(database_bytes)),
                     .is_of_session = event.is_of_session};
    read_status(WireReader(status), query);
    in.byte();
    query.sql = compressed ? inflated(in.rest()) : std::string(in.rest());
    return query;
}

TableMapHead read_table_map_head(WireReader& in) {
    TableMapHead head{in.little(6)};
    in.bytes(2);
    for (std::string_view* name : {&head.database, &head.table}) {
        *name = in.bytes(packed_integer(in));
        in.byte();
    }
    return head;
}

std::optional<RowsHead> read_rows_head(EventType type, WireReader& in) {
    using enum EventType;
    // Each of these is followed by the numbers of its update and its delete.
    for (const EventType first :
         {write_rows_v1, write_rows, compressed_write_rows_v1, compressed_write_rows}) {
        const int form = type == partial_update_rows && first == write_rows
                             ? 1
                             : std::to_underlying(type) - std::to_underlying(first);
        if (form < 0 || form > 2) continue;
        RowsHead head{static_cast<RowsHead::Form>(form), in.little(6)};
        head.checks_foreign_keys = (in.little<std::uint16_t>() & 2) == 0;
        head.compressed = first >= compressed_write_rows_v1;
        if (first == write_rows || first == compressed_write_rows)
            in.bytes(in.little<std::uint16_t>() - std::size_t{2});
        return head;
    }
    return std::nullopt;
}

std::string inflated(std::string_view compressed) {
    WireReader in(compressed);
    uLongf size = in.big(in.byte() & 7);
    // Deflate shrinks nothing by more than about a thousand times.
    if (size > largest_event || size / 1040 > compressed.size()) fail_malformed("event's size");
    std::string content(size, '\0');
    const int outcome =
        uncompress(reinterpret_cast<Bytef*>(content.data()), &size,
                   reinterpret_cast<const Bytef*>(in.rest().data()), in.rest().size());
    if (outcome != Z_OK || size != content.size()) fail_malformed("compressed event");
    return content;
}

}  // namespace rowhaul::mysql
