#pragma once

#include <chrono>
#include <mutex>
#include <thread>

#include "base/handle.hpp"
#include "io/storage/store.hpp"

namespace rowhaul::storage {

/// A name that one holder on this machine has at a time. It ends with its process.
class MachineLock {
public:
    /// Nothing if another has it.
    static std::optional<MachineLock> take(const std::string& name);

private:
    Handle<std::FILE, std::fclose> socket_;
};

/// Equal for two processes only if they see each other's `MachineLock`.
std::string this_machine();

/// An object that one run has at a time, by conditional writes. The run writes it again every few
/// seconds. Another takes it over once that has stopped, or at once if the holder was on its own
/// machine and is gone.
class Lease {
public:
    /// Null if another run has it.
    static std::unique_ptr<Lease> take(const Place& place);

    Lease(const Place& place, std::string holder, MachineLock sign_of_life, std::string version,
          bool was_abandoned);
    Lease(const Lease&) = delete;
    ~Lease();

    /// An earlier run had ended without giving it up.
    bool was_abandoned() const { return was_abandoned_; }
    /// Throws `busy` unless it is still this run's, and will be for some seconds.
    void check();
    /// It does so by itself, too.
    void renew();

private:
    const Place place_;
    const std::string holder_;
    const MachineLock sign_of_life_;
    const bool was_abandoned_;
    std::mutex mutex_;
    /// Nothing once it is lost.
    std::optional<std::string> version_;
    /// By the wall clock, which goes on while the machine sleeps.
    std::chrono::system_clock::time_point renewed_ = std::chrono::system_clock::now();
    std::jthread renewer_;
};

}  // namespace rowhaul::storage
