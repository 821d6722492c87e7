#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

namespace rowhaul::server {

/// Hands server-sent events to every open stream. A slow stream delays nobody else.
class Events {
public:
    using Stream = std::function<std::optional<std::string>()>;

    /// A stream that is behind gets only the latest of these.
    void set_active(const std::string& runs);
    void announce(std::string_view name, std::string_view json);

    /// It ends at `close`, if it falls far behind, and once `is_allowed` is false.
    Stream open(std::function<bool()> is_allowed);
    std::size_t open_streams() const { return streams_.use_count() - 1; }
    void close();

private:
    struct Seen {
        std::uint64_t active = 0;
        std::uint64_t announced = 0;
    };

    std::optional<std::string> after(Seen& seen);

    std::shared_ptr<int> streams_ = std::make_shared<int>();
    std::mutex mutex_;
    std::condition_variable changed_;
    Seen latest_;
    std::string active_;
    std::deque<std::string> announced_;
    bool is_closed_ = false;
};

}  // namespace rowhaul::server
