#include "connectors/clickhouse/link.hpp"

#include "base/background.hpp"
#include "base/fail.hpp"
#include "base/units.hpp"
#include "connectors/clickhouse/settings.hpp"
#include "io/http/retries.hpp"

namespace rowhaul::clickhouse {
namespace {

constexpr std::size_t error_bytes = 32 * kibibyte;

std::optional<std::string> tsv_cell(std::string_view text) {
    if (text == "\\N") return std::nullopt;
    return Token{Token::Type::string, "'" + std::string(text) + "'"}.content(sql_syntax);
}

Rows tsv_rows(std::string_view text) {
    Rows rows;
    for (std::size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1))
        rows.push_back({end == 0 ? std::vector<std::optional<std::string>>{""}
                                 : collect(split(text.substr(0, end), '\t'), tsv_cell)});
    return rows;
}

/// Unless the thread is dropped before.
std::jthread stop_after(const std::stop_source& stop, std::chrono::seconds span) {
    return std::jthread([span, own = stop](const std::stop_token& dropped) mutable {
        if (sleep_unless_stopped(dropped, span)) own.request_stop();
    });
}

void choose_settings(const std::map<std::string, std::string>& present, ServerTraits& traits) {
    for (const auto& [name, value, need] : wanted_settings()) {
        const auto found = present.find(std::string(name));
        if (found == present.end() || found->second == value) continue;
        if (traits.is_read_only && need == Setting::Need::reading)
            fail(ErrorKind::permission,
                 "this user has {} = {}, with which rows could be missed, and may change no "
                 "setting; "
                 "give it readonly = 2, or {} = {}",
                 name, found->second, name, value);
        if (traits.is_read_only) continue;
        traits.settings[Side::target].emplace_back(name, value);
        if (need != Setting::Need::writing) traits.settings[Side::source].emplace_back(name, value);
    }
    if (traits.compression != Compression::none && !traits.is_read_only) {
        for (const Side side : {Side::source, Side::target})
            traits.settings[side].emplace_back("enable_http_compression", "1");
    }
    if (present.at("readonly") == "0") traits.settings[Side::source].emplace_back("readonly", "2");
}

}  // namespace

Link::Link(std::shared_ptr<Server> server, Side side)
    : server_(std::move(server)), side_(side), client_(server_->address.ca_file) {
    const std::scoped_lock lock(server_->mutex_);
    if (!server_->traits_) server_->traits_ = probe();
    traits_ = *server_->traits_;
}

ServerTraits Link::probe() {
    const Rows found = query(formatted(
        "SELECT name, value, version(), timezone() FROM system.settings WHERE name IN ('readonly', "
        "'enable_time_time64_type', {})",
        join(wanted_settings(), ", ", [](const Setting& each) { return quote_text(each.name); })));
    std::map<std::string, std::string> present;
    for (const Row& row : found) {
        if (row.cells.size() == 4) present[row.text(0)] = row.is_null(1) ? "\\N" : row.text(1);
    }
    if (!present.contains("readonly"))
        fail("what answers there is not ClickHouse's HTTP interface; check the port");
    ServerTraits traits{.version = found[0].text(2),
                        .zone = found[0].text(3),
                        .has_times = present["enable_time_time64_type"] == "1",
                        .is_read_only = present.at("readonly") == "1"};
    const Strings numbers = split(traits.version + "..", '.');
    traits.release = static_cast<int>(to_integer(numbers[0]).value_or(0) * 100 +
                                      to_integer(numbers[1]).value_or(0));
    traits.compression = address().compression.value_or(traits.release >= 2101 ? Compression::zstd
                                                                               : Compression::gzip);
    if (traits.release >= 2501 &&
        query("SELECT toString(toDate32(-719162)), toString(toDateTime64(253402300799, 0, 'UTC'))")
                .at(0)
                .cells == Row{{"0001-01-01", "9999-12-31 23:59:59"}}.cells)
        traits.years = Years::all;
    choose_settings(present, traits);
    return traits;
}

http::Request Link::request(const std::string& sql, std::string_view body,
                            const std::string& format) {
    check_going(token());
    // A server closes an idle connection after three seconds, perhaps just as a request comes.
    if (std::chrono::steady_clock::now() - last_used_ > std::chrono::seconds(2))
        client_ = http::Client(address().ca_file);
    FormFields fields{{"database", address().database},
                      {"default_format", format.empty() ? "TabSeparated" : format}};
    // So that an error is not sent after a 200.
    if (format.empty()) fields.emplace_back("wait_end_of_query", "1");
    if (sql.size() > 128 * kibibyte && !traits_.is_read_only)
        fields.emplace_back("max_query_size", std::to_string(sql.size() + kibibyte));
    extend(fields, traits_.settings[side_]);
    const bool compresses = traits_.compression != Compression::none;
    http::Request made{.method = "POST",
                       .address = address().server,
                       .body = body,
                       .takes_compressed = compresses};
    made.address.query = form_encoded(fields);
    made.headers = {
        {"Authorization", http::basic_authorization(address().user + ":" + address().password)},
        {"Content-Type", "application/octet-stream"}};
    if (compresses)
        made.headers.emplace_back("Content-Encoding",
                                  traits_.compression == Compression::zstd ? "zstd" : "gzip");
    if (const auto& tunnel = address().tunnel)
        made.tunnel_port = tunnel->port_to({made.address.host, std::to_string(made.address.port)});
    made.is_alive = [this, server = made.address, port = made.tunnel_port] {
        http::Request ping{.address = server, .tunnel_port = port};
        ping.address.path = "/ping";
        ping.address.query.clear();
        std::stop_source stop;
        const std::stop_callback ending(token(), [&] { stop.request_stop(); });
        const std::jthread timer = stop_after(stop, std::chrono::seconds(20));
        return http::Client(address().ca_file).send(ping, stop.get_token()).status != 0;
    };
    return made;
}

void Link::fail_with(const http::Answer& answer, std::string_view text) const {
    throw_error_in(text, address().password);
    check_going(token());
    if (answer.status == 0) {
        const bool may_lack_tls = answer.fault.contains("handshake");
        fail(answer.fault_passes ? ErrorKind::transient : ErrorKind::failed, "{}: {}{}{}",
             address().server.origin(),
             replace_all(answer.fault, "for an API with --ca-file", "with ?ssl-ca=FILE"),
             may_lack_tls ? " To do without TLS, write clickhouse+http://" : "",
             address().tunnel ? address().tunnel->account() : "");
    }
    if (answer.status == 200)
        fail(ErrorKind::transient, "the connection broke before the whole answer had come");
    fail(http::may_pass(answer)                         ? ErrorKind::transient
         : answer.status == 401 || answer.status == 403 ? ErrorKind::permission
                                                        : ErrorKind::failed,
         "{} answered {}: {}", address().server.origin(), answer.status,
         http::excerpt_without(text, {address().password}));
}

std::string Link::compressed(const std::string& sql) const {
    std::string body;
    const auto compressor =
        open_compressor(traits_.compression, [&](std::string_view bytes) { body += bytes; });
    compressor->write(sql);
    compressor->finish();
    return body;
}

std::string Link::accepted(http::Answer answer) {
    last_used_ = std::chrono::steady_clock::now();
    if (answer.status != 200 || answer.is_cut_short ||
        !answer.header("x-clickhouse-exception-code").empty())
        fail_with(answer, answer.body);
    // A user's profile may have it send its progress, and with that its 200, early.
    if (answer.body.starts_with("Code: ") || trim(answer.body).starts_with("__exception__"))
        throw_error_in(answer.body, address().password);
    return std::move(answer.body);
}

Rows Link::query(const std::string& sql) {
    const std::string body = compressed(sql);
    return tsv_rows(accepted(client_.send(request(sql, body), token())));
}

std::unique_ptr<Link::Insertion> Link::insert(const std::string& statement) {
    std::unique_ptr<Insertion> insertion(new Insertion(*this));
    const http::Request made = request(statement, {});
    http::Upload& upload = *(insertion->upload_ = client_.upload(made));
    insertion->compressor_ = open_compressor(
        traits_.compression,
        [this, &upload](std::string_view bytes) {
            if (bytes.empty() || upload.write(bytes, token())) return;
            accepted(upload.finish(token()));
            fail(ErrorKind::transient, "the server answered before it had all rows");
        },
        Effort::least);
    insertion->write(statement);
    return insertion;
}

void Link::Insertion::finish() {
    compressor_->finish();
    link_.accepted(upload_->finish(link_.token()));
}

std::unique_ptr<Link::Result> Link::read(const std::string& sql) {
    std::unique_ptr<Result> result(new Result(*this));
    result->body_ = compressed(sql);
    const http::Request made = request(sql, result->body_, "Native");
    result->download_ = client_.download(made);
    return result;
}

std::string_view Link::Result::next() {
    const std::string_view piece = download_->next(link_.token());
    const http::Answer& answer = download_->answer();
    if (tail_.size() > 2 * error_bytes) tail_.erase(0, tail_.size() - error_bytes);
    tail_ += piece.substr(piece.size() - std::min(piece.size(), error_bytes));
    if (!piece.empty() && answer.status != 200) fail_broken();
    if (piece.empty() && (answer.status != 200 || answer.is_cut_short))
        link_.fail_with(answer, tail_);
    link_.last_used_ = std::chrono::steady_clock::now();
    return piece;
}

void Link::Result::fail_broken() {
    for (std::string_view piece;
         tail_.size() < 4 * error_bytes && !(piece = download_->next(link_.token())).empty();)
        tail_ += piece;
    link_.fail_with(download_->answer(), tail_);
}

void tidy_up(const Link& link, const std::function<void(Link&)>& work) noexcept {
    try {
        Link twin = link.twin();
        const std::jthread timer =
            stop_after(twin.stop_, std::chrono::seconds(link.token().stop_requested() ? 3 : 30));
        work(twin);
    } catch (const std::exception&) {
        // The next run that locks the table does it.
        return;
    }
}

}  // namespace rowhaul::clickhouse
