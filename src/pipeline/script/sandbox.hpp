#pragma once

#include <quickjs/quickjs.h>

#include <map>
#include <memory_resource>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <utility>

#include "base/handle.hpp"
#include "rowhaul/error.hpp"

namespace rowhaul::js {

/// One reference to a JavaScript value.
class Value {
public:
    Value() = default;
    Value(JSContext* context, JSValue owned) : context_(context), value_(owned) {}
    Value(Value&& other) noexcept : context_(other.context_), value_(other.release()) {}
    Value& operator=(Value&& other) noexcept {
        std::swap(context_, other.context_);
        std::swap(value_, other.value_);
        return *this;
    }
    ~Value() { JS_FreeValue(context_, value_); }

    JSValue operator*() const { return value_; }
    JSValue release() { return std::exchange(value_, JS_UNDEFINED); }

private:
    JSContext* context_ = nullptr;
    JSValue value_ = JS_UNDEFINED;
};

/// A JavaScript runtime that has the language and nothing else, for one thread.
class Sandbox : private std::pmr::memory_resource {
public:
    /// Messages name `file` and its lines.
    Sandbox(std::string file, std::stop_token stop);
    Sandbox(const Sandbox&) = delete;

    JSContext* context() const { return context_.get(); }
    const std::string& file() const { return file_; }
    /// Lets the script hold this much more than its own limit.
    void allow(std::size_t bytes);
    /// For what we keep on a script's behalf, which counts towards its limit.
    std::pmr::memory_resource* memory() { return this; }
    /// Counts bytes that are copied out, which have a limit of the same size: one value can be
    /// given many times.
    void count_copied(std::size_t bytes);
    void forget_copied() { copied_ = 0; }

    /// Takes a call's result. Throws what the script threw, with its file and line.
    Value own(JSValue result);
    Value get(JSValue object, const char* property);
    Value get(JSValue array, std::uint32_t index);
    std::uint32_t length(JSValue array);
    Value string(std::string_view text);
    std::string text(JSValue value);
    Value compile(const std::string& source);
    /// Runs the file's module, and returns its exports.
    Value import(const std::string& source);
    /// Waits for the result if it is a promise.
    Value call(JSValue function, std::span<JSValue> arguments);
    /// Throws if the run is stopping, or a fault that is no script's to catch has come up.
    void check() const;

    /// Runs our own code for a script's call. Its errors become JavaScript's.
    template <class Work, class Result>
    static Result guarded(JSContext* context, Result failure, const Work& work) noexcept {
        try {
            return work();
        } catch (const Error& error) {
            of(context).raise(error);
        } catch (const std::exception&) {
            JS_ThrowOutOfMemory(context);
        }
        return failure;
    }
    static Sandbox& of(JSContext* context) {
        return *static_cast<Sandbox*>(JS_GetContextOpaque(context));
    }

private:
    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override;
    bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }
    void raise(const Error& error);
    Value settled(Value result);
    Error error_of(JSValue thrown);

    std::string file_;
    std::stop_token stop_;
    std::optional<Error> fault_;
    std::size_t limit_ = 0;
    std::size_t copied_ = 0;
    /// Still valid while the runtime frees its objects.
    JSRuntime* runtime_ = JS_NewRuntime();
    Handle<JSRuntime, JS_FreeRuntime> owned_runtime_{runtime_};
    Handle<JSContext, JS_FreeContext> context_;
    /// The reasons of rejected promises that nothing has caught so far.
    std::map<void*, Value> uncaught_;
};

}  // namespace rowhaul::js
