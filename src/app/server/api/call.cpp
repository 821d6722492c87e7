#include "app/server/api/call.hpp"

#include "app/project/file/json_value.hpp"

namespace rowhaul::server {
namespace {

using options::Value;

/// Databases and file names would end a text there.
bool holds_nul(const Value& value) {
    return value.text.contains('\0') || value.key.contains('\0') ||
           std::ranges::any_of(value.items, holds_nul);
}

}  // namespace

Body::Body(const Request& request, const Strings& known_keys) {
    try {
        value_ = project::parse_json(request.read_body());
    } catch (const Error& error) {
        deny(400, "the body: {}", error.what());
    }
    if (value_.shape != Value::Shape::map) deny(400, "the body must be a JSON object");
    if (holds_nul(value_)) deny(400, "the body holds a NUL character");
    for (const Value& item : value_.items) {
        if (!std::ranges::contains(known_keys, item.key))
            deny(400, "the body takes no key {}; it takes {}", item.key, join(known_keys, ", "));
    }
}

const Value* Body::find(std::string_view key) const {
    const Value* value = value_.find(key);
    return value != nullptr && value->shape == Value::Shape::null ? nullptr : value;
}

std::string Body::text(std::string_view key) const {
    const Value* value = find(key);
    if (value != nullptr && !value->quoted) deny(400, "{} takes a string", key);
    return value == nullptr ? "" : value->text;
}

std::string Body::required(std::string_view key) const {
    std::string value = text(key);
    if (value.empty()) deny(400, "the body needs `{}`", key);
    return value;
}

bool Body::flag(std::string_view key) const {
    const Value* value = find(key);
    if (value != nullptr && (value->quoted || !one_of(value->text, {"true", "false"})))
        deny(400, "{} takes true or false", key);
    return value != nullptr && value->text == "true";
}

std::vector<Value> Body::members(std::string_view key) const {
    const Value* value = find(key);
    if (value == nullptr) return {};
    if (value->shape != Value::Shape::map) deny(400, "{} takes an object", key);
    return value->items;
}

std::string Call::text(const std::string& key) const {
    const auto found = request.query.find(key);
    if (found == request.query.end()) return {};
    if (found->second.contains('\0')) deny(400, "{} holds a NUL character", key);
    return found->second;
}

std::string Call::required(const std::string& key) const {
    std::string value = text(key);
    if (value.empty()) deny(400, "add ?{}=... to the address", key);
    return value;
}

std::int64_t Call::number(const std::string& key, std::int64_t usual, std::int64_t least,
                          std::int64_t most) const {
    if (text(key).empty()) return usual;
    const auto value = to_integer(text(key));
    if (!value || value < least || value > most)
        deny(400, "{} takes a whole number from {} to {}", key, least, most);
    return *value;
}

std::string token_of(const Request& request) {
    const std::string header = request.header("authorization");
    const std::string_view scheme = "bearer ";
    return lower(header).starts_with(scheme) ? std::string(trim(header.substr(scheme.size()))) : "";
}

}  // namespace rowhaul::server
