#include "pipeline/script/sandbox.hpp"

#include "base/fail.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace rowhaul::js {
namespace {

constexpr std::size_t memory_limit = 256 * mebibyte;
constexpr std::size_t stack_limit = mebibyte;

JSModuleDef* refuse_import(JSContext* context, const char* name, void*) {
    JS_ThrowReferenceError(context, "cannot import '%s': a transform is one file", name);
    return nullptr;
}

/// For messages, so it never fails.
std::string printed(JSContext* context, JSValue value) {
    const char* text = JS_ToCString(context, value);
    if (text == nullptr) JS_FreeValue(context, JS_GetException(context));
    std::string copy = text == nullptr ? "" : text;
    JS_FreeCString(context, text);
    return copy;
}

}  // namespace

Sandbox::Sandbox(std::string file, std::stop_token stop)
    : file_(std::move(file)), stop_(std::move(stop)) {
    if (runtime_ == nullptr) throw std::bad_alloc();
    context_.reset(JS_NewContext(runtime_));
    if (!context_) throw std::bad_alloc();
    JS_SetContextOpaque(context(), this);
    allow(0);
    JS_SetMaxStackSize(runtime_, stack_limit);
    JS_SetModuleLoaderFunc(runtime_, nullptr, refuse_import, nullptr);
    const auto must_stop = [](JSRuntime*, void* opaque) {
        const auto& self = *static_cast<Sandbox*>(opaque);
        return self.fault_ || self.stop_.stop_requested() ? 1 : 0;
    };
    JS_SetInterruptHandler(runtime_, must_stop, this);
    const auto track = [](JSContext* context, JSValue promise, JSValue reason, int caught, void*) {
        guarded(context, 0, [&] {
            auto& uncaught = of(context).uncaught_;
            uncaught.erase(JS_VALUE_GET_PTR(promise));
            if (caught == 0)
                uncaught[JS_VALUE_GET_PTR(promise)] = {context, JS_DupValue(context, reason)};
            return 0;
        });
    };
    JS_SetHostPromiseRejectionTracker(runtime_, track, nullptr);
}

void Sandbox::allow(std::size_t bytes) {
    limit_ = memory_limit + bytes;
    JS_SetMemoryLimit(runtime_, limit_);
}

void* Sandbox::do_allocate(std::size_t bytes, std::size_t) {
    void* memory = js_malloc_rt(runtime_, bytes);
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
}

void Sandbox::do_deallocate(void* memory, std::size_t, std::size_t) {
    js_free_rt(runtime_, memory);
}

void Sandbox::count_copied(std::size_t bytes) {
    copied_ += bytes;
    if (copied_ > limit_) throw error_of(JS_NULL);
}

void Sandbox::check() const {
    if (fault_) throw Error(*fault_);
    check_going(stop_);
}

void Sandbox::raise(const Error& error) {
    const JSValue thrown = JS_NewError(context());
    if (JS_IsException(thrown) != 0) return;
    JS_DefinePropertyValueStr(context(), thrown, "message", JS_NewString(context(), error.what()),
                              JS_PROP_C_W_E);
    JS_Throw(context(), thrown);
    if (!error.is_outside_fault()) return;
    fault_ = error;
    JS_SetUncatchableException(context(), 1);
}

Error Sandbox::error_of(JSValue thrown) {
    check();
    // Wording the error takes memory too.
    JS_SetMemoryLimit(runtime_, limit_ + memory_limit);
    std::string message = printed(context(), thrown);
    std::string place = file_;
    if (JS_IsError(context(), thrown) != 0) {
        const Value stack(context(), JS_GetPropertyStr(context(), thrown, "stack"));
        const std::string frames = printed(context(), *stack);
        if (const auto at = frames.find(file_ + ":"); at != std::string::npos)
            place = frames.substr(at, frames.find_first_of(":)\n", at + file_.size() + 1) - at);
    }
    JS_SetMemoryLimit(runtime_, limit_);
    // With no memory for an error, QuickJS throws null.
    if (JS_IsNull(thrown) != 0 || message == "InternalError: out of memory") {
        message = formatted(
            "out of memory: a transform may hold {} MiB; keep less between batches, or lower "
            "--read-batch-rows",
            memory_limit / mebibyte);
    }
    if (message.starts_with("Error: ")) message.erase(0, std::string_view("Error: ").size());
    return {ErrorKind::failed, place + ": " + message};
}

Value Sandbox::own(JSValue result) {
    if (JS_IsException(result) == 0) return {context(), result};
    throw error_of(*Value(context(), JS_GetException(context())));
}

Value Sandbox::get(JSValue object, const char* property) {
    return own(JS_GetPropertyStr(context(), object, property));
}

Value Sandbox::get(JSValue array, std::uint32_t index) {
    return own(JS_GetPropertyUint32(context(), array, index));
}

std::uint32_t Sandbox::length(JSValue array) {
    std::uint32_t count = 0;
    if (JS_ToUint32(context(), &count, *get(array, "length")) < 0) own(JS_EXCEPTION);
    return count;
}

Value Sandbox::string(std::string_view text) {
    return own(JS_NewStringLen(context(), text.empty() ? "" : text.data(), text.size()));
}

std::string Sandbox::text(JSValue value) {
    std::size_t size = 0;
    const auto release = [this](const char* held) { JS_FreeCString(context(), held); };
    const std::unique_ptr<const char, decltype(release)> bytes(
        JS_ToCStringLen(context(), &size, value), release);
    if (!bytes) own(JS_EXCEPTION);
    return {bytes.get(), size};
}

Value Sandbox::settled(Value result) {
    JSContext* unused = nullptr;
    while (const int ran = JS_ExecutePendingJob(runtime_, &unused)) {
        if (ran < 0) own(JS_EXCEPTION);
        check();
    }
    check();
    if (!uncaught_.empty()) throw error_of(*uncaught_.begin()->second);
    const int state = JS_PromiseState(context(), *result);
    if (state < 0) return result;
    if (state == JS_PROMISE_PENDING) fail("{}: it awaits a promise that nothing settles", file_);
    Value outcome = own(JS_PromiseResult(context(), *result));
    if (state == JS_PROMISE_REJECTED) throw error_of(*outcome);
    return outcome;
}

Value Sandbox::compile(const std::string& source) {
    return own(JS_Eval(context(), source.c_str(), source.size(), file_.c_str(),
                       JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY));
}

Value Sandbox::import(const std::string& source) {
    Value compiled = compile(source);
    auto* module = static_cast<JSModuleDef*>(JS_VALUE_GET_PTR(*compiled));
    settled(own(JS_EvalFunction(context(), compiled.release())));
    return own(JS_GetModuleNamespace(context(), module));
}

Value Sandbox::call(JSValue function, std::span<JSValue> arguments) {
    return settled(own(JS_Call(context(), function, JS_UNDEFINED,
                               static_cast<int>(arguments.size()), arguments.data())));
}

}  // namespace rowhaul::js
