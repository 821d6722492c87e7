#include "io/http/client.hpp"

#include "base/background.hpp"
#include "io/http/library.hpp"

namespace rowhaul::http {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kept_body_bytes = 4096;

Answer unanswered(httplib::Error error) {
    const auto lasting = [](const char* fault) { return Answer{.fault = fault, .unsent = true}; };
    const auto passing = [](const char* fault, bool unsent) {
        return Answer{.fault = fault, .fault_passes = true, .unsent = unsent};
    };
    switch (error) {
    case httplib::Error::SSLLoadingCerts:
        return lasting("the --ca-file cannot be read as certificates in PEM form");
    case httplib::Error::SSLServerVerification:
        return lasting(
            "its certificate has expired, or is not signed by a trusted authority; name your own "
            "authority with --ca-file");
    case httplib::Error::SSLServerHostnameVerification:
        return lasting("its certificate is for another host name");
    case httplib::Error::SSLConnection:
        return passing("the TLS handshake failed; does that port serve https?", true);
    case httplib::Error::Connection: return passing("no connection could be made", true);
    case httplib::Error::ConnectionTimeout: return passing("connecting timed out", true);
    default: return passing("the connection broke or timed out before an answer came", false);
    }
}

Answer exchange(httplib::Client& client, httplib::Request& request) {
    Answer answer;
    request.content_receiver = [&](const char* bytes, std::size_t size, auto, auto) {
        answer.body.append(bytes, std::min(size, kept_body_bytes));
        return answer.body.size() < kept_body_bytes;
    };
    httplib::Response response;
    auto error = httplib::Error::Success;
    client.send(request, response, error);
    // The status counts, also if the body after it is cut short.
    if (response.status < 200) return unanswered(error);
    answer.status = response.status;
    answer.location = response.get_header_value("Location");
    answer.retry_after = response.get_header_value("Retry-After");
    return answer;
}

}  // namespace

struct Client::Connection : httplib::Client {
    Connection(const std::string& origin, const std::string& ca_file) : httplib::Client(origin) {
        set_keep_alive(true);
        set_tcp_nodelay(true);
        // The library respells a query, which would break its signature. So the request's line,
        // which is still in the library's buffer here, is written again.
        set_header_writer([this](httplib::Stream& stream, httplib::Headers& headers) {
            dynamic_cast<httplib::detail::BufferStream&>(stream) = {};
            httplib::detail::write_request_line(stream, "POST", target);
            return httplib::detail::write_headers(stream, headers);
        });
        set_decompress(false);
        set_connection_timeout(30s);
        set_write_timeout(5min);
        set_read_timeout(5min);
        enable_server_certificate_verification(true);
        if (!ca_file.empty()) set_ca_cert_path(ca_file);
    }

    /// The path and query of the request that is being sent.
    std::string target;
};

Answer Client::post(const Address& address, const Headers& headers, std::string_view body,
                    const std::stop_token& stop) {
    if (std::exchange(origin_, address.origin()) != address.origin() || !connection_)
        connection_ = std::make_shared<Connection>(origin_, ca_file_);
    httplib::Request request;
    request.method = "POST";
    request.path = connection_->target = address.target();
    request.headers.insert(headers.begin(), headers.end());
    request.set_header("Content-Length", std::to_string(body.size()));
    request.body = body;
    auto answer = in_background([connection = connection_, sent = std::move(request)]() mutable {
        return exchange(*connection, sent);
    });
    // An answer that is nearly here tells whether these rows were delivered.
    if (wait_unless_stopped(stop, answer) || answer.wait_for(1s) == std::future_status::ready)
        return answer.get();
    in_background([connection = std::exchange(connection_, nullptr)] { connection->stop(); });
    return {.fault = "no answer had come when the run stopped"};
}

std::string basic_authorization(const std::string& login) {
    const auto colon = login.find(':');
    return httplib::make_basic_authentication_header(login.substr(0, colon),
                                                     login.substr(colon + 1))
        .second;
}

}  // namespace rowhaul::http
