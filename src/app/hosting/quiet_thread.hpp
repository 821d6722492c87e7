#pragma once

#include <csignal>
#include <thread>

namespace rowhaul::hosting {

/// Starts a thread that takes no signal, nor do the threads that it starts. So the host's handlers
/// interrupt none of their system calls, and a closed socket is an error and no SIGPIPE.
template <class Work>
std::jthread quiet_thread(Work work) {
    struct Blocked {
        Blocked() {
            sigset_t all;
            sigfillset(&all);
            for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
            pthread_sigmask(SIG_BLOCK, &all, &before);
        }
        Blocked(const Blocked&) = delete;
        ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }

        sigset_t before{};
    };
    const Blocked blocked;
    return std::jthread(std::move(work));
}

}  // namespace rowhaul::hosting
