#include "app/server/events.hpp"

#include "app/server/http.hpp"

namespace rowhaul::server {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_streams = 500;
constexpr std::size_t kept_events = 1000;

std::string event(std::string_view name, std::string_view json) {
    return formatted("event: {}\ndata: {}\n\n", name, json);
}

}  // namespace

void Events::set_active(const std::string& runs) {
    std::string text = event("active", runs);
    {
        const std::scoped_lock lock(mutex_);
        if (text == active_) return;
        active_ = std::move(text);
        ++latest_.active;
    }
    changed_.notify_all();
}

void Events::announce(std::string_view name, std::string_view json) {
    {
        const std::scoped_lock lock(mutex_);
        announced_.push_back(event(name, json));
        if (announced_.size() > kept_events) announced_.pop_front();
        ++latest_.announced;
    }
    changed_.notify_all();
}

Events::Stream Events::open(std::function<bool()> is_allowed) {
    const std::scoped_lock lock(mutex_);
    if (open_streams() >= max_streams)
        deny(429, "{} event streams are open; close one first", max_streams);
    return [this, counted = streams_, allowed = std::move(is_allowed),
            seen = Seen{.announced = latest_.announced}]() mutable {
        auto text = after(seen);
        return allowed() ? text : std::nullopt;
    };
}

std::optional<std::string> Events::after(Seen& seen) {
    std::unique_lock lock(mutex_);
    const auto has_news = [&] {
        return seen.active != latest_.active || seen.announced != latest_.announced;
    };
    // Only by writing does a stream learn that its client has gone.
    if (!changed_.wait_for(lock, 5s, [&] { return has_news() || is_closed_; })) return ":\n\n";
    const std::size_t missed = latest_.announced - seen.announced;
    if (!has_news() || missed > announced_.size()) return std::nullopt;
    std::string text = seen.active == latest_.active ? "" : active_;
    for (std::size_t i = announced_.size() - missed; i < announced_.size(); ++i)
        text += announced_[i];
    seen = latest_;
    return text;
}

void Events::close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
}

}  // namespace rowhaul::server
