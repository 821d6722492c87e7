#include "connectors/postgres/log/feed.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <thread>

#include "base/url.hpp"
#include "io/wire.hpp"

namespace rowhaul::postgres {
namespace {

using namespace std::chrono_literals;

/// From 15 on, the transactions that mark snapshots are sent only along with their messages.
bool needs_messages(const Link& link) {
    return link.version() >= 150000;
}

}  // namespace

std::string lsn_text(std::uint64_t position) {
    return formatted("{:X}/{:X}", position >> 32, position & 0xFFFFFFFF);
}

Feed::Feed(Link& link, const std::string& slot, const std::string& publication, std::uint64_t from)
    : link_(link), is_local_(is_local_host(PQhost(link.handle()))) {
    constexpr int window = 128 << 10;
    if (is_local_)
        setsockopt(PQsocket(link.handle()), SOL_SOCKET, SO_RCVBUF, &window, sizeof window);
    link.run(formatted(
        "START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names {}{})", slot,
        lsn_text(from), quoted(quoted(publication, '"'), '\''),
        needs_messages(link) ? ", messages 'true'" : ""));
}

/// The server sends each message by itself, and pays dearly for waking a reader each time. On this
/// machine it also pays for receiving each packet, unless a full window makes it gather them.
void Feed::let_messages_gather() {
    const bool is_backlog =
        is_local_ && std::exchange(bytes_since_pause_, 0) / 8192 > pause_.count();
    pause_ = is_backlog ? 30ms : 1ms;
    std::this_thread::sleep_for(pause_);
}

FeedItem Feed::next() {
    char* data = nullptr;
    int length = 0;
    while ((length = PQgetCopyData(link_.handle(), &data, 1)) == 0) {
        pollfd socket{PQsocket(link_.handle()), POLLIN, 0};
        if (poll(&socket, 1, 0) == 0) let_messages_gather();
        if (poll(&socket, 1, 20) == 0) {
            // A server that leaves the question unanswered is found out by the socket's watch.
            if (!unanswered_ && Clock::now() - asked_ > 1s) send_status(true);
            return {FeedItem::Form::silence};
        }
        link_.check_sent(PQconsumeInput(link_.handle()));
    }
    data_.reset(data);
    unanswered_.reset();
    bytes_since_pause_ += std::max(length, 0);
    if (length < 0) {
        if (length == -1) link_.finish_statement();
        fail(ErrorKind::transient, "PostgreSQL ended the stream of changes");
    }
    WireReader in({data, static_cast<std::size_t>(length)});
    if (in.byte() == 'w') {
        in.bytes(24);
        return {FeedItem::Form::message, in.rest()};
    }
    const auto position = in.big<std::uint64_t>();
    in.bytes(8);
    // A server that shuts down waits for all that it sent to be acknowledged. That takes the
    // target's commit, so it is simpler to leave, and come back.
    if (in.byte() != 0) fail(ErrorKind::transient, "PostgreSQL is shutting down");
    return {.form = FeedItem::Form::progress, .position = position};
}

void Feed::acknowledge(std::uint64_t position) {
    acknowledged_ = position;
    send_status(false);
}

void Feed::send_status(bool wants_answer) {
    Bytes message;
    message.put('r');
    // Written, flushed and applied, then a time that the server uses only for statistics.
    for (int i = 0; i < 3; ++i) message.put_big_endian(acknowledged_);
    message.fill(8, 0);
    message.put(wants_answer);
    link_.check_sent(
        PQputCopyData(link_.handle(), message.data(), static_cast<int>(message.size())));
    if (PQflush(link_.handle()) != 0) throw link_.error_of(nullptr);
    if (!wants_answer) return;
    asked_ = Clock::now();
    unanswered_ = link_.wait();
}

void Feed::close() {
    const auto waiting = link_.wait();
    link_.check_sent(PQputCopyEnd(link_.handle(), nullptr));
    for (char* data = nullptr; PQgetCopyData(link_.handle(), &data, 0) > 0;) data_.reset(data);
    link_.finish_statement();
}

}  // namespace rowhaul::postgres
