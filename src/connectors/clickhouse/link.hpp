#pragma once

#include <mutex>

#include "api/session.hpp"
#include "base/bytes.hpp"
#include "connectors/clickhouse/address.hpp"
#include "connectors/clickhouse/errors.hpp"
#include "connectors/clickhouse/format/shape.hpp"
#include "io/compressor.hpp"
#include "io/http/client.hpp"
#include "sql/rows.hpp"

namespace rowhaul::clickhouse {

/// What a server is like, for its user.
struct ServerTraits {
    std::string version;
    /// The year of its release and its month, as in 2408.
    int release = 0;
    std::string zone;
    Years years = Years::few;
    /// It has Time64.
    bool has_times = false;
    bool is_read_only = false;
    Compression compression = Compression::none;
    /// Those that must be sent with each request, by `Side`.
    std::map<Side, FormFields> settings;
};

/// An address, for all the links to it.
class Server {
public:
    explicit Server(Address its_address) : address(std::move(its_address)) {}
    const Address address;

private:
    friend class Link;
    std::mutex mutex_;
    std::optional<ServerTraits> traits_;
};

/// Sends statements, one at a time. The server keeps nothing between them. A source's only read.
class Link {
public:
    Link(std::shared_ptr<Server> server, Side side);
    /// Another to the same server, which is not interrupted with this one.
    Link twin() const { return {server_, side_}; }

    const Address& address() const { return server_->address; }
    const ServerTraits& traits() const { return traits_; }
    /// Any thread.
    void interrupt() noexcept { stop_.request_stop(); }
    std::stop_token token() const { return stop_.get_token(); }

    void execute(const std::string& sql) { query(sql); }
    /// For a small result.
    Rows query(const std::string& sql);
    std::uint64_t count(const std::string& rows) {
        return query("SELECT count() FROM " + rows).at(0).integer(0);
    }
    /// An INSERT whose rows are sent as they come. Until it is finished, the link sends nothing
    /// else.
    class Insertion {
    public:
        void write(std::string_view bytes) { compressor_->write(bytes); }
        void finish();

    private:
        friend class Link;
        explicit Insertion(Link& link) : link_(link) {}

        Link& link_;
        std::unique_ptr<http::Upload> upload_;
        std::unique_ptr<Compressor> compressor_;
    };
    std::unique_ptr<Insertion> insert(const std::string& statement);

    /// A result in the Native format, as it comes.
    class Result {
    public:
        /// Empty at its end.
        std::string_view next();
        /// For bytes that make no sense: throws the error that the server has put among them.
        [[noreturn]] void fail_broken();

    private:
        friend class Link;
        explicit Result(Link& link) : link_(link) {}

        Link& link_;
        std::string body_;
        std::unique_ptr<http::Download> download_;
        std::string tail_;
    };
    std::unique_ptr<Result> read(const std::string& sql);

private:
    friend void tidy_up(const Link& link, const std::function<void(Link&)>& work) noexcept;

    ServerTraits probe();
    /// `format` is that of a result that is read as it comes.
    http::Request request(const std::string& sql, std::string_view body,
                          const std::string& format = {});
    std::string compressed(const std::string& sql) const;
    std::string accepted(http::Answer answer);
    [[noreturn]] void fail_with(const http::Answer& answer, std::string_view text) const;

    std::shared_ptr<Server> server_;
    Side side_;
    ServerTraits traits_;
    std::stop_source stop_;
    http::Client client_;
    std::chrono::steady_clock::time_point last_used_ = std::chrono::steady_clock::now();
};

/// Runs `work` on a twin of the link, also once the run has stopped. Gives up after some seconds,
/// and ignores its errors.
void tidy_up(const Link& link, const std::function<void(Link&)>& work) noexcept;

}  // namespace rowhaul::clickhouse
