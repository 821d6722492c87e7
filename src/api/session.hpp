#pragma once

#include <memory>
#include <vector>

namespace rowhaul {

/// Something that only some sources or targets can do.
class OptionalPart {
public:
    virtual ~OptionalPart() = default;
};

/// One connection to a source or a target. One thread uses it at a time.
class Session {
public:
    virtual ~Session() = default;

    /// Stops the running call, on the server too, and closes the connection. Any thread.
    virtual void interrupt() noexcept = 0;

    /// Null if it has no such part.
    template <class Wanted>
    Wanted* part() const {
        for (const auto& each : parts_) {
            if (auto* found = dynamic_cast<Wanted*>(each.get())) return found;
        }
        return nullptr;
    }

protected:
    void offer(std::shared_ptr<OptionalPart> part) { parts_.push_back(std::move(part)); }

private:
    std::vector<std::shared_ptr<OptionalPart>> parts_;
};

enum class Side { source, target };

}  // namespace rowhaul
