#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>

namespace rowhaul {

/// Carries items from some threads to others, in order.
template <class Item>
class Channel {
public:
    explicit Channel(std::size_t capacity = 1) : capacity_(capacity) {}

    /// Waits for room, unless it is stopped.
    void push(Item item, const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        room_.wait(lock, stop, [&] { return items_.size() < capacity_; });
        add(std::move(item));
    }
    /// Does not wait.
    void post(Item item) {
        const std::scoped_lock lock(mutex_);
        add(std::move(item));
    }

    /// Nothing if it is stopped before there is an item.
    std::optional<Item> pop(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        filled_.wait(lock, stop, [&] { return !items_.empty(); });
        return take();
    }
    std::optional<Item> pop_before(std::chrono::steady_clock::time_point deadline) {
        std::unique_lock lock(mutex_);
        filled_.wait_until(lock, deadline, [&] { return !items_.empty(); });
        return take();
    }

private:
    void add(Item item) {
        items_.push_back(std::move(item));
        filled_.notify_one();
    }
    std::optional<Item> take() {
        if (items_.empty()) return std::nullopt;
        std::optional<Item> item(std::move(items_.front()));
        items_.pop_front();
        room_.notify_one();
        return item;
    }

    std::size_t capacity_;
    std::mutex mutex_;
    std::condition_variable_any room_;
    std::condition_variable_any filled_;
    std::deque<Item> items_;
};

}  // namespace rowhaul
