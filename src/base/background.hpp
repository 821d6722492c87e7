#pragma once

#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <stop_token>
#include <thread>

namespace rowhaul {

/// Returns whether the whole span passed.
inline bool sleep_unless_stopped(const std::stop_token& token, std::chrono::milliseconds span) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, token, span, [] { return false; });
    return !token.stop_requested();
}

/// For calls that cannot be interrupted: the caller may stop waiting.
template <class Work>
auto in_background(Work work) {
    std::packaged_task task(std::move(work));
    auto result = task.get_future();
    std::thread(std::move(task)).detach();
    return result;
}

/// Returns whether the result is there.
template <class Result>
bool wait_unless_stopped(const std::stop_token& token, const std::future<Result>& result) {
    while (result.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        if (token.stop_requested()) return false;
    }
    return true;
}

}  // namespace rowhaul
