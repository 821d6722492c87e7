#include "app/project/file/json_value.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "base/fail.hpp"

namespace rowhaul::project {
namespace {

using options::Value;

constexpr std::size_t max_depth = 16;

class Builder : public nlohmann::json::json_sax_t {
public:
    explicit Builder(std::string_view text) : text_(text) {}

    Value result() { return std::move(open_[0].value.items.at(0)); }

    bool null() override { return add({.text = "null"}); }
    bool boolean(bool truth) override { return add(Value::of(truth ? "true" : "false")); }
    bool number_integer(std::int64_t n) override { return add(Value::of(std::to_string(n))); }
    bool number_unsigned(std::uint64_t n) override { return add(Value::of(std::to_string(n))); }
    bool number_float(double, const std::string& spelt) override { return add(Value::of(spelt)); }
    bool string(std::string& text) override {
        return add({.shape = Value::Shape::text, .text = std::move(text), .quoted = true});
    }
    bool binary(binary_t&) override { return false; }
    bool start_object(std::size_t) override { return open(Value::Shape::map); }
    bool start_array(std::size_t) override { return open(Value::Shape::list); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool key(std::string& name) override {
        if (!open_.back().keys.insert(name).second)
            fail(ErrorKind::usage, "the key {} is there twice", name);
        open_.back().next_key = std::move(name);
        return true;
    }

    bool parse_error(std::size_t at, const std::string&,
                     const nlohmann::json::exception&) override {
        fail(ErrorKind::usage, "it is not JSON in UTF-8; look at line {}",
             std::ranges::count(text_.substr(0, at), '\n') + 1);
    }

private:
    struct Level {
        Value value;
        std::string next_key;
        std::set<std::string> keys;
    };

    bool add(Value value) {
        value.key = std::exchange(open_.back().next_key, "");
        open_.back().value.items.push_back(std::move(value));
        return true;
    }

    bool open(Value::Shape shape) {
        if (open_.size() > max_depth)
            fail(ErrorKind::usage, "it is nested more than {} deep", max_depth);
        open_.push_back({{.shape = shape}});
        return true;
    }

    bool close() {
        Value whole = std::move(open_.back().value);
        open_.pop_back();
        return add(std::move(whole));
    }

    std::string_view text_;
    std::vector<Level> open_ = std::vector<Level>(1);
};

}  // namespace

Value parse_json(std::string_view text) {
    Builder builder(text);
    nlohmann::json::sax_parse(text, &builder);
    return builder.result();
}

}  // namespace rowhaul::project
