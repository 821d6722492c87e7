#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rowhaul::options {

/// What a user wrote for an option. The command line and the project file both give these.
struct Value {
    enum class Shape { null, text, list, map };

    Shape shape = Shape::null;
    /// As it was spelt: 00123 and `no` stay what they are.
    std::string text;
    /// It stood in quotes in a project file, so it is no number or boolean.
    bool quoted = false;
    /// Of a list or a map, in their order.
    std::vector<Value> items;
    /// Of an item of a map.
    std::string key;
    /// In a project file, from 1.
    int line = 0;

    static Value of(std::string text) { return {.shape = Shape::text, .text = std::move(text)}; }

    const Value* find(std::string_view name) const {
        for (const Value& item : items) {
            if (item.key == name) return &item;
        }
        return nullptr;
    }
};

}  // namespace rowhaul::options
