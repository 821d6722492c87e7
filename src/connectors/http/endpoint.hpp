#pragma once

#include "api/job.hpp"
#include "io/http/client.hpp"

namespace rowhaul::http {

/// Where a job's requests go, and what they all carry. Making one checks the job's options.
struct Endpoint {
    explicit Endpoint(const JobSpec& job);

    /// What a server said, shortened, and without anything of the secrets that it may repeat.
    std::string excerpt(std::string_view text) const;
    /// Differs for another query, header or envelope, but not for a new token.
    std::string variant() const;

    Address address;
    /// The user's, which only the address's own origin gets.
    Headers headers;
    std::string ca_file;
    std::size_t retries;
    /// JSON in which the string "{rows}" stands for the rows, and "{table}" for the table's name.
    std::string envelope;
};

constexpr std::string_view rows_mark = R"("{rows}")";
constexpr std::string_view table_mark = R"("{table}")";

bool has_header(const Headers& headers, std::string_view name);

}  // namespace rowhaul::http
