#include "connectors/http/connector.hpp"

#include "base/units.hpp"
#include "connectors/http/target.hpp"
#include "io/http/address.hpp"

namespace rowhaul::http {
namespace {

std::optional<AddressInfo> inspect(const std::string& address) {
    return is_address(address) ? std::optional(AddressInfo{"http", AddressInfo::Form::api})
                               : std::nullopt;
}

std::shared_ptr<TargetEndpoint> open_endpoint(const OpenRequest& request) {
    check_encoded_options(request.job, false);
    return encoded_endpoint([job = request.job] { return open_target(job); });
}

options::Options own_options(ExtraOptions& values) {
    using namespace options;
    Listing all;
    all.begin("HTTP", Option::End::target, to_api);
    all.add(for_copy,
            pairs("headers", "'NAME: VALUE'", "Sent with each request; repeatable", values))
        .spelt("header")
        .words(':');
    all.add(for_copy, text("envelope", "KEY|JSON",
                           R"(Wraps the rows: a key, or JSON that holds "{rows}")", values));
    all.add(for_copy,
            parsed("request_bytes", "SIZE", "No request's body is larger", "a size such as 1MiB",
                   [&values](const std::string& size) {
                       return (values.numbers["request_bytes"] = parse_size(size).value_or(0)) > 0;
                   }));
    all.add(for_copy, count("concurrency", "Requests at once. Default: 1, which keeps their order",
                            1, 64, values));
    all.add(for_copy, parsed("http_retries", "N", "For each request. Default: 5",
                             "a whole number from 0 on", [&values](const std::string& digits) {
                                 values.numbers["http_retries"] = to_integer(digits).value_or(0);
                                 return to_integer(digits) >= 0;
                             }));
    all.add(for_copy, text("ca_file", "FILE", "The certificate authorities to trust", values))
        .path();
    return all.options;
}

void check_options(const OpenRequest& request) {
    if (request.is_target) return;
    ExtraOptions unused;
    for (const options::Option& option : own_options(unused))
        refuse_if(request.job.extra.has(option.key), option.flag(),
                  "needs an http:// or https:// target");
}

}  // namespace

const Connector connector{.inspect = inspect,
                          .open_target = open_endpoint,
                          .options = own_options,
                          .check = check_options};

}  // namespace rowhaul::http
