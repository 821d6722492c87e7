#include "app/cli/signals.hpp"

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "rowhaul/report.hpp"

namespace rowhaul::cli {

std::stop_token stop_on_signals() {
    // A closed socket or pipe is an error to report, and so is a file past its size limit.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::stop_source stop;
    std::thread([stop, signals]() mutable {
        int signal = 0;
        sigwait(&signals, &signal);
        const auto first = std::chrono::steady_clock::now();
        stop.request_stop();
        // Wrappers such as timeout(1) deliver one signal twice.
        do {
            sigwait(&signals, &signal);
        } while (std::chrono::steady_clock::now() - first < std::chrono::seconds(1));
        std::_Exit(exit_code(Status::cancelled));
    }).detach();
    return stop.get_token();
}

}  // namespace rowhaul::cli
