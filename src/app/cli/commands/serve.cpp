#include "app/cli/job_arguments.hpp"
#include "app/server/server.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "pipeline/report_json.hpp"

namespace rowhaul::cli {
namespace {

constexpr auto serve_examples = R"(Examples:
  rowhaul serve
  rowhaul serve -f etl/rowhaul.yaml --host 0.0.0.0 --tls-cert cert.pem --tls-key key.pem

ROWHAUL_TOKEN sets the administrator's token. Without it, a link that signs in is printed.)";

void announce(const server::Serving& serving, bool as_json) {
    const std::string& link = serving.sign_in_link;
    if (as_json) {
        print_line(stdout,
                   dump({{"status", "ok"}, {"url", serving.url}, {"sign_in", or_null(link)}}));
    } else {
        print_line(stdout, formatted("Serving {} at {}", serving.project, serving.url));
        if (!link.empty()) print_line(stdout, "Sign in: " + link);
    }
    std::fflush(stdout);
}

class ServeCommand : public Command {
public:
    Usage usage() override {
        using options::count;
        using options::text;
        server::Endpoint& endpoint = options_.endpoint;
        const auto read_retention = [this](const std::string& span) {
            options_.retention = parse_span(span).value_or(std::chrono::seconds(0));
            return options_.retention >= std::chrono::seconds(1);
        };
        return {
            .name = "serve",
            .help = "Serve a project's API and dashboard, and run its schedules",
            .examples = serve_examples,
            .options = {
                file_option(options_.project),
                text("host", "ADDRESS", "Default: 127.0.0.1. Any other needs TLS", endpoint.host),
                count("port", "Default: 8750. 0 takes a free one", 0, 65535, endpoint.port),
                text("tls_cert", "FILE", "The certificate chain, as PEM", endpoint.certificate),
                text("tls_key", "FILE", "Its private key, as PEM", endpoint.key),
                options::list("proxy_host", "NAME", "The public name of a proxy in front of it",
                              options_.proxy_hosts),
                count("max_runs", "Loads and scripts at once. Default: 4", 1, 256,
                      options_.max_runs),
                count("max_queued", "Runs that may wait. Default: 100", 0, 1000,
                      options_.max_queued),
                options::parsed("retention", "SPAN", "How long runs are kept. Default: 30d",
                                "a span such as 12h or 90d", read_retention),
                text("time_zone", "NAME", "Of schedules that name none. Default: UTC",
                     options_.time_zone)}};
    }

    int run(const Call& call) override {
        if (const char* token = std::getenv("ROWHAUL_TOKEN")) options_.token = trim(token);
        server::serve(
            options_, [&](const server::Serving& serving) { announce(serving, call.as_json); },
            call.cancel);
        return 0;
    }

private:
    server::ServerOptions options_;
};

}  // namespace

std::unique_ptr<Command> serve_command() {
    return std::make_unique<ServeCommand>();
}

}  // namespace rowhaul::cli
