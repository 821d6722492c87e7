#pragma once

#include "connectors/http/endpoint.hpp"
#include "pipeline/encoded/encoded_target.hpp"

namespace rowhaul::http {

/// One request's body.
struct RequestBody {
    Bytes body;
    std::uint64_t rows = 0;
};

/// Gets one parcel at a time to the server, through retries and redirects.
class RetryingSender {
public:
    RetryingSender(const Endpoint& endpoint, SentCounts& sent)
        : endpoint_(endpoint), sent_(sent), client_(endpoint.ca_file) {}

    /// Counts the parcel as delivered, or throws. Its fault is never `transient`: the run must not
    /// start over.
    void deliver(const RequestBody& request_body, const std::stop_token& stop);

private:
    Answer post(const RequestBody& request_body, const std::string& key,
                const std::stop_token& stop);
    std::string describe(const Answer& answer) const;

    const Endpoint& endpoint_;
    SentCounts& sent_;
    Client client_;
};

}  // namespace rowhaul::http
