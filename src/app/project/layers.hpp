#pragma once

#include "app/project/project.hpp"

namespace rowhaul::project {

/// The options of a job, gathered from the widest layer to the nearest, which wins.
class Layers {
public:
    /// Options that none of these commands take are passed over.
    explicit Layers(unsigned uses) : uses_(uses) {}

    /// For a connection's layer, `end` is where the connection stands in the job.
    void add(const Layer& layer, options::Option::End end = options::Option::End::either);

    /// In the order in which they are set. An option with pairs may be there several times.
    const Layer& values() const { return values_; }
    const Value* find(std::string_view key) const;
    void remove(std::string_view key);

private:
    void give_way_to(const Value& nearer);

    unsigned uses_;
    Layer values_;
};

}  // namespace rowhaul::project
