#include "io/http/client.hpp"

#include <curl/curl.h>
#include <openssl/ssl.h>

#include <chrono>

#include "base/format.hpp"
#include "base/handle.hpp"
#include "io/http/crypto.hpp"

namespace rowhaul::http {
namespace {

using namespace std::chrono_literals;

Answer unanswered(CURLcode code, std::string_view detail) {
    const auto lasting = [](const char* fault) { return Answer{.fault = fault, .unsent = true}; };
    const auto passing = [](const char* fault, bool unsent) {
        return Answer{.fault = fault, .fault_passes = true, .unsent = unsent};
    };
    switch (code) {
    case CURLE_SSL_CACERT_BADFILE:
        return lasting("the --ca-file cannot be read as certificates in PEM form");
    case CURLE_PEER_FAILED_VERIFICATION:
        return lasting(detail.contains("subject name")
                           ? "its certificate is for another host name"
                           : "its certificate has expired, or is not signed by a trusted "
                             "authority; name your own authority in SSL_CERT_FILE, or for an API "
                             "with --ca-file");
    case CURLE_URL_MALFORMAT: return lasting("the address is malformed");
    case CURLE_BAD_FUNCTION_ARGUMENT: return lasting("libcurl refused to make the request");
    case CURLE_SSL_CONNECT_ERROR:
        return passing("the TLS handshake failed; does that port serve https?", true);
    case CURLE_COULDNT_RESOLVE_HOST: return passing("no connection: its name is not known", true);
    case CURLE_COULDNT_RESOLVE_PROXY:
        return passing("no connection: the proxy's name is not known", true);
    case CURLE_COULDNT_CONNECT: return passing("no connection could be made", true);
    default: return passing("the connection broke or timed out before an answer came", false);
    }
}

/// One request and its answer.
class Transfer : public Download, public Upload {
public:
    Transfer(const Request& request, const std::string& ca_file, CURLM* transfers,
             bool is_open = false)
        : request_(request), unsent_(request.body), is_open_(is_open), transfers_(transfers) {
        if (!easy_) throw std::bad_alloc();
        set(CURLOPT_URL, (request.address.origin() + request.address.target()).c_str());
        // libcurl signs only a path that it has normalised.
        set(CURLOPT_PATH_AS_IS, request.signing ? 0L : 1L);
        set(CURLOPT_NOSIGNAL, 1L);
        set(CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
        set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
        set(CURLOPT_CONNECTTIMEOUT, 30L);
        set(CURLOPT_LOW_SPEED_LIMIT, 1L);
        set(CURLOPT_LOW_SPEED_TIME, request.is_alive ? 0L : 300L);
        set(CURLOPT_TCP_KEEPALIVE, 1L);
        set(CURLOPT_TCP_KEEPIDLE, 10L), set(CURLOPT_TCP_KEEPINTVL, 5L);
        if (request.takes_compressed) set(CURLOPT_ACCEPT_ENCODING, "zstd, gzip");
        set_route();
        set(CURLOPT_BUFFERSIZE, 256L << 10);
        set(CURLOPT_UPLOAD_BUFFERSIZE, 256L << 10);
        set(CURLOPT_ERRORBUFFER, detail_.data());
        set(CURLOPT_HEADERFUNCTION, take_header), set(CURLOPT_HEADERDATA, this);
        set(CURLOPT_WRITEFUNCTION, take_body), set(CURLOPT_WRITEDATA, this);
        set_method();
        set_headers();
        set(CURLOPT_CAINFO, ca_file.empty() ? nullptr : ca_file.c_str());
        set(CURLOPT_CAPATH, nullptr);
        if (ca_file.empty()) set(CURLOPT_SSL_CTX_FUNCTION, trust_as_openssl_does);
        if (const auto& signing = request.signing) {
            set(CURLOPT_AWS_SIGV4,
                formatted("aws:amz:{}:{}", signing->region, signing->service).c_str());
            set(CURLOPT_USERNAME, signing->key_id.c_str());
            set(CURLOPT_PASSWORD, signing->secret.c_str());
        }
        curl_multi_add_handle(transfers_, easy_.get());
    }
    Transfer(const Transfer&) = delete;
    ~Transfer() override { curl_multi_remove_handle(transfers_, easy_.get()); }

    bool write(std::string_view bytes, const std::stop_token& stop) override {
        unsent_ = bytes;
        curl_easy_pause(easy_.get(), CURLPAUSE_CONT);
        if (!has_ended_) advance(stop, 0s, [&] { return unsent_.empty() && is_starved_; });
        return !has_ended_;
    }

    Answer finish(const std::stop_token& stop) override {
        if (std::exchange(is_open_, false)) curl_easy_pause(easy_.get(), CURLPAUSE_CONT);
        // An answer that is nearly here tells whether the request has had its effect.
        if (!has_ended_) advance(stop, 1s, [] { return false; });
        return std::move(answer_);
    }

    std::string_view next(const std::stop_token& stop) override {
        is_download_ = true;
        answer_.body.clear();
        if (!has_ended_) advance(stop, 0s, [&] { return !answer_.body.empty(); });
        return answer_.body;
    }
    const Answer& answer() const override { return answer_; }

private:
    void advance(const std::stop_token& stop, std::chrono::seconds grace, const auto& has_enough) {
        auto deadline = std::chrono::steady_clock::time_point::max();
        auto next_look = std::chrono::steady_clock::now() + 10s;
        int running = 1;
        while (curl_multi_perform(transfers_, &running), running > 0 && !has_enough()) {
            const auto now = std::chrono::steady_clock::now();
            if (stop.stop_requested()) deadline = std::min(deadline, now + grace);
            if (now >= deadline)
                return give_up({.fault = "no answer had come when the run stopped"});
            if (request_.is_alive && now >= next_look) {
                if (!request_.is_alive())
                    return give_up({.fault = "the server has gone silent", .fault_passes = true});
                next_look = std::chrono::steady_clock::now() + 10s;
            }
            curl_multi_poll(transfers_, nullptr, 0, 50, nullptr);
        }
        long status = 0;
        curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
        answer_.status = static_cast<int>(status);
        if (running > 0) return;
        has_ended_ = true;
        const CURLcode code = curl_multi_info_read(transfers_, &running)->data.result;
        answer_.is_cut_short = code != CURLE_OK;
        if (status < 200) answer_ = unanswered(code, detail_.data());
    }

    void give_up(Answer none) {
        has_ended_ = true;
        answer_ = std::move(none);
    }

    void set_route() {
        if (request_.tunnel_port == 0) return;
        route_.reset(
            curl_slist_append(nullptr, formatted("::127.0.0.1:{}", request_.tunnel_port).c_str()));
        set(CURLOPT_CONNECT_TO, route_.get());
        set(CURLOPT_PROXY, "");
    }

    void set(CURLoption option, auto value) { curl_easy_setopt(easy_.get(), option, value); }

    void set_method() {
        set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
        if (request_.method == "HEAD") set(CURLOPT_NOBODY, 1L);
        if (!one_of(request_.method, {"POST", "PUT"})) return;
        // From a callback that cannot seek, or libcurl would repeat a request by itself.
        set(CURLOPT_UPLOAD, 1L);
        // It needs no seek to repeat one without a body, but does so only on a used connection.
        set(CURLOPT_FRESH_CONNECT,
            request_.method == "POST" && unsent_.empty() && !is_open_ ? 1L : 0L);
        set(CURLOPT_INFILESIZE_LARGE,
            is_open_ ? curl_off_t{-1} : static_cast<curl_off_t>(unsent_.size()));
        set(CURLOPT_READFUNCTION, give_body), set(CURLOPT_READDATA, this);
    }

    void set_headers() {
        const auto add = [&](const std::string& line) {
            headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
        };
        for (const auto& [name, value] : request_.headers)
            add(value.empty() ? name + ";" : name + ": " + value);
        // Each request would wait a second for a server that ignores it.
        add("Expect:");
        set(CURLOPT_HTTPHEADER, headers_.get());
        set(CURLOPT_USERAGENT, "rowhaul");
    }

    static CURLcode trust_as_openssl_does(CURL*, void* context, void*) {
        SSL_CTX_set_default_verify_paths(static_cast<SSL_CTX*>(context));
        return CURLE_OK;
    }

    static std::size_t give_body(char* room, std::size_t, std::size_t size, void* self) {
        Transfer& transfer = *static_cast<Transfer*>(self);
        std::string_view& unsent = transfer.unsent_;
        transfer.is_starved_ = unsent.empty() && transfer.is_open_;
        if (transfer.is_starved_) return CURL_READFUNC_PAUSE;
        const std::size_t count = unsent.copy(room, size);
        unsent.remove_prefix(count);
        return count;
    }

    static std::size_t take_header(char* text, std::size_t, std::size_t size, void* self) {
        auto& headers = static_cast<Transfer*>(self)->answer_.headers;
        const std::string_view line(text, size);
        // Those of an interim answer do not count.
        if (line.starts_with("HTTP/")) headers.clear();
        if (const auto colon = line.find(':'); colon != line.npos)
            headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
        return size;
    }

    static std::size_t take_body(char* bytes, std::size_t, std::size_t size, void* self) {
        Transfer& transfer = *static_cast<Transfer*>(self);
        std::string& body = transfer.answer_.body;
        const std::size_t most = transfer.request_.most_bytes;
        if (body.empty() && !transfer.is_download_)
            body.reserve(std::min<std::size_t>(
                to_integer(transfer.answer_.header("content-length")).value_or(0), most));
        const std::size_t count = std::min(size, most - body.size());
        body.append(bytes, count);
        return count;
    }

    const Request request_;
    std::string_view unsent_;
    /// More of the body may come, and libcurl is waiting for it.
    bool is_open_;
    bool is_starved_ = false;
    CURLM* transfers_;
    std::array<char, CURL_ERROR_SIZE> detail_{};
    Handle<curl_slist, curl_slist_free_all> headers_;
    Handle<curl_slist, curl_slist_free_all> route_;
    Handle<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
    Answer answer_;
    bool is_download_ = false;
    bool has_ended_ = false;
};

}  // namespace

Client::Client(std::string ca_file) : ca_file_(std::move(ca_file)) {
    [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    transfers_.reset(curl_multi_init(), curl_multi_cleanup);
    if (!transfers_) throw std::bad_alloc();
}

Answer Client::send(const Request& request, const std::stop_token& stop) {
    return Transfer(request, ca_file_, transfers_.get()).finish(stop);
}

std::unique_ptr<Download> Client::download(const Request& request) {
    return std::make_unique<Transfer>(request, ca_file_, transfers_.get());
}

std::unique_ptr<Upload> Client::upload(const Request& request) {
    return std::make_unique<Transfer>(request, ca_file_, transfers_.get(), true);
}

std::string basic_authorization(const std::string& login) {
    return "Basic " + to_base64(login);
}

}  // namespace rowhaul::http
