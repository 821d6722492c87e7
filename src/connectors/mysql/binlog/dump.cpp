#include "connectors/mysql/binlog/dump.hpp"

#include <random>

namespace rowhaul::mysql {
namespace {

/// The server ends an earlier dump with the same id, so it must be no replica's.
std::uint32_t replica_id() {
    return std::random_device()() | 0xC0000000;
}

}  // namespace

std::uint64_t FilePlace::order() const {
    const auto number = to_integer(std::string_view(file).substr(file.rfind('.') + 1));
    return (static_cast<std::uint64_t>(number.value_or(0)) << 32) + offset;
}

BinlogPosition BinlogPosition::from(const LogPosition& position) {
    const Strings parts = split(position.detail, '|');
    return {{position.shown.substr(0, position.shown.rfind(':')), position.order & 0xFFFFFFFF},
            static_cast<std::uint32_t>(to_integer(parts.at(0)).value()),
            parts.at(1),
            parts.size() > 2 ? parts[2] : "",
            parts.size() > 3 ? parts[3] : ""};
}

LogPosition BinlogPosition::general() const {
    return {place.order(), formatted("{}:{}", place.file, place.offset),
            formatted("{}|{}|{}|{}", stamp, server, gtids, unlogged)};
}

std::vector<LogFile> log_files(Link& link) {
    return collect(link.query("SHOW BINARY LOGS"), [](const Row& row) {
        return LogFile{row.text(0), static_cast<std::uint64_t>(row.integer(1))};
    });
}

BinlogDump::BinlogDump(std::shared_ptr<Link> link, const FilePlace& from) : link_(std::move(link)) {
    Bytes arguments;
    arguments.put(static_cast<std::uint32_t>(from.offset));
    arguments.put(std::uint16_t{0});
    arguments.put(replica_id());
    arguments.append(from.file);
    request(COM_BINLOG_DUMP, arguments);
}

BinlogDump::BinlogDump(std::shared_ptr<Link> link, const GtidSet& read) : link_(std::move(link)) {
    Bytes arguments;
    if (link_->is_mariadb()) {
        arguments.put(std::uint32_t{4});
        arguments.put(std::uint16_t{0});
        arguments.put(replica_id());
        request(
            COM_BINLOG_DUMP, arguments,
            formatted(", @slave_connect_state = '{}', @slave_gtid_strict_mode = 1", read.text()));
        return;
    }
    constexpr int dump_by_gtid = 30;
    constexpr std::uint16_t has_gtids = 4;
    const std::string gtids = read.encoded();
    arguments.put(has_gtids);
    arguments.put(replica_id());
    arguments.put(std::uint32_t{0});
    arguments.put(std::uint64_t{4});
    arguments.put(static_cast<std::uint32_t>(gtids.size()));
    arguments.append(gtids);
    request(dump_by_gtid, arguments);
}

void BinlogDump::request(int command, const Bytes& arguments, const std::string& settings) {
    // A heartbeat every 50 ms. A slow target must not make the server give up.
    link_->execute(
        "SET @master_binlog_checksum = @@global.binlog_checksum, @source_binlog_checksum = "
        "@@global.binlog_checksum, @master_heartbeat_period = 50000000, @source_heartbeat_period = "
        "50000000, @mariadb_slave_capability = 4, net_write_timeout = 2000000" +
        settings);
    MYSQL* const handle = link_->handle();
    if (handle->methods->db_command(handle, static_cast<enum_server_command>(command),
                                    arguments.data(), arguments.size(), 1, nullptr) != 0)
        throw link_->last_error();
    while (next().type != EventType::format) continue;
}

Event BinlogDump::receive() {
    const auto waiting = link_->wait();
    const unsigned long length = mysql_net_read_packet(link_->handle());
    if (length == packet_error) throw link_->last_error();
    WireReader packet({reinterpret_cast<const char*>(link_->handle()->net.read_pos), length});
    if (packet.byte() != 0) fail(ErrorKind::transient, "the server ended the stream of changes");
    return events_.parse(packet.rest());
}

Event BinlogDump::next() {
    Event event = events_.unpacked().or_else([&] { return std::optional(receive()); }).value();
    if (event.type == EventType::payload) return next();
    if (event.type == EventType::rotate) {
        WireReader in(event.body);
        next_file_.offset = in.little<std::uint64_t>();
        next_file_.file = in.rest();
    } else if (event.type == EventType::format) {
        if (next_file_.order() <= place_.order() && !place_.file.empty())
            fail("the binary log was reset");
        place_ = next_file_;
        stamp_ = event.seconds;
        past_4_gib_ = false;
    } else if (event.end != 0 && !event.is_heartbeat()) {
        past_4_gib_ |= event.end < place_.offset;
        if (!past_4_gib_) place_.offset = event.end;
    }
    return event;
}

}  // namespace rowhaul::mysql
