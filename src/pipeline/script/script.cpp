#include "pipeline/script/script.hpp"

#include <filesystem>
#include <fstream>

#include "base/fail.hpp"
#include "base/units.hpp"
#include "base/url.hpp"
#include "base/utf8.hpp"
#include "pipeline/script/collector.hpp"
#include "pipeline/script/prelude.hpp"

namespace rowhaul::js {

std::string read_script(const std::string& path) {
    constexpr std::size_t longest = 16 * mebibyte;
    std::error_code failure;
    const auto size = std::filesystem::file_size(path, failure);
    if (failure) fail(ErrorKind::usage, "the transform {}: {}", path, failure.message());
    if (size > longest)
        fail(ErrorKind::usage, "the transform {} has more than {} MiB", path, longest / mebibyte);
    std::string text(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text)))
        fail(ErrorKind::usage, "the transform {} cannot be read", path);
    if (!is_utf8(text) || text.contains('\0'))
        fail(ErrorKind::usage, "the transform {} is not in UTF-8; save it as that", path);
    // QuickJS counts lines by their line feeds.
    return replace_all(replace_all(without_byte_order_mark(text), "\r\n", "\n"), "\r", "\n");
}

bool mentions_execute(std::string_view source) {
    constexpr std::string_view word = "execute";
    const auto continues_name = [&](std::size_t at) {
        return at < source.size() &&
               (std::isalnum(static_cast<unsigned char>(source[at])) != 0 || source[at] == '_');
    };
    for (auto at = source.find(word); at != source.npos; at = source.find(word, at + 1)) {
        if (!continues_name(at - 1) && !continues_name(at + word.size())) return true;
    }
    return false;
}

void check_script(const std::string& path) {
    const std::string source = read_script(path);
    try {
        Sandbox(path, {}).compile(source);
    } catch (const Error& error) {
        throw Error(ErrorKind::usage, error.what());
    }
}

class Script::Parts {
public:
    Parts(std::string path, Surroundings surroundings)
        : path_(std::move(path)),
          surroundings_(std::move(surroundings)),
          sandbox_(path_, surroundings_.stop),
          library_(load_prelude()),
          from_js_(sandbox_, sandbox_.get(*library_, "flatten")),
          rows_(sandbox_, surroundings_.columns, surroundings_.aliases),
          collector_(sandbox_, rows_, from_js_, surroundings_),
          ctx_(make_ctx()),
          function_(load_function()) {}

    void transform(const Batch& batch) {
        // A value takes up to twice its bytes as a string, and the script may copy it.
        sandbox_.allow(6 * batch.memory());
        call(batch);
        rows_.close();
    }

    std::shared_ptr<const Output> output() const { return collector_.output(); }

private:
    void call(const Batch& batch) {
        const Value rows = rows_.open(batch);
        std::array arguments{*rows, *ctx_};
        const Value result = sandbox_.call(*function_, arguments);
        if (JS_IsUndefined(*result) != 0 || JS_IsNull(*result) != 0) {
            if (mentions_execute(source_)) return;
            fail(
                "{}: transform returned nothing, which would drop the rows; return them, or [] for "
                "none",
                path_);
        }
        if (JS_IsArray(sandbox_.context(), *result) != 1)
            fail("{}: transform must return an array of rows, or nothing", path_);
        collector_.add(*result, batch);
    }

    static JSValue log(JSContext* context, JSValue, int, JSValue* arguments) {
        return Sandbox::guarded(context, JS_EXCEPTION, [&] {
            const std::string line =
                without_passwords(Sandbox::of(context).text(*arguments)) + "\n";
            std::fputs(line.c_str(), stderr);
            return JS_UNDEFINED;
        });
    }

    static JSValue run(JSContext* context, JSValue, int, JSValue* arguments) {
        return Sandbox::guarded(context, JS_EXCEPTION, [&] {
            auto& self = *static_cast<Parts*>(JS_GetRuntimeOpaque(JS_GetRuntime(context)));
            self.sandbox_.check();
            const std::uint64_t rows = self.surroundings_.execute(
                self.sandbox_.text(arguments[0]), self.read_sql(arguments[1], arguments[2]));
            return JS_NewInt64(context, static_cast<std::int64_t>(rows));
        });
    }

    Scalar read_value(JSValue value) {
        Scalar scalar;
        in_context("a value of the statement", [&] { from_js_.read(value, scalar); });
        sandbox_.count_copied(sizeof scalar + scalar.text.size());
        // Not every database reads an offset.
        for (std::size_t i = 0; scalar.text.ends_with("+00:00") && i < rows_.names().size(); ++i) {
            if (scalar.kind == Kind::text && rows_.handed(i).has(scalar.text))
                scalar.kind = Kind::instant;
        }
        return scalar;
    }

    ScriptSql read_sql(JSValue texts, JSValue holes) {
        ScriptSql sql;
        sandbox_.forget_copied();
        const std::uint32_t count = sandbox_.length(holes);
        for (std::uint32_t i = 0; i <= count; ++i)
            sql.texts.push_back(sandbox_.text(*sandbox_.get(texts, i)));
        for (std::uint32_t i = 0; i < count; ++i) {
            const Value given = sandbox_.get(holes, i);
            const Value rows = sandbox_.get(*given, "rows");
            ScriptSql::Hole& hole = sql.holes.emplace_back();
            hole.is_list = JS_IsUndefined(*rows) == 0;
            if (!hole.is_list) hole.rows = {{read_value(*sandbox_.get(*given, "value"))}};
            const std::uint32_t listed = hole.is_list ? sandbox_.length(*rows) : 0;
            for (std::uint32_t row = 0; row < listed; ++row) {
                hole.rows.emplace_back();
                const Value values = sandbox_.get(*rows, row);
                for (std::uint32_t at = 0, end = sandbox_.length(*values); at < end; ++at)
                    hole.rows[row].push_back(read_value(*sandbox_.get(*values, at)));
            }
        }
        return sql;
    }

    Value load_prelude() {
        JSContext* context = sandbox_.context();
        JS_SetRuntimeOpaque(JS_GetRuntime(context), this);
        const Value maker = sandbox_.own(
            JS_Eval(context, prelude.data(), prelude.size(), "<rowhaul>", JS_EVAL_TYPE_GLOBAL));
        const Value runner = sandbox_.own(JS_NewCFunction(context, run, "run", 3));
        const Value logger = sandbox_.own(JS_NewCFunction(context, log, "log", 1));
        std::array arguments{*runner, *logger};
        return sandbox_.call(*maker, arguments);
    }

    Value make_ctx() {
        const auto put = [&](JSValue object, const std::string& name, const std::string& text) {
            JS_SetPropertyStr(sandbox_.context(), object, name.c_str(),
                              sandbox_.string(text).release());
        };
        Value ctx = sandbox_.get(*library_, "ctx");
        put(*ctx, "table", surroundings_.table);
        const Value settings = sandbox_.get(*ctx, "settings");
        for (const auto& [name, value] : surroundings_.settings) put(*settings, name, value);
        return ctx;
    }

    Value load_function() {
        try {
            const Value exports = sandbox_.import(source_);
            for (const char* name : {"transform", "default"}) {
                Value function = sandbox_.get(*exports, name);
                if (JS_IsFunction(sandbox_.context(), *function) != 0) return function;
            }
        } catch (const Error& error) {
            throw Error(error.is_outside_fault() ? error.kind() : ErrorKind::usage, error.what());
        }
        fail(ErrorKind::usage, "{}: it must have `export function transform(rows, ctx)`", path_);
    }

    std::string path_;
    std::string source_ = read_script(path_);
    Surroundings surroundings_;
    Sandbox sandbox_;
    Value library_;
    FromJs from_js_;
    RowObjects rows_;
    Collector collector_;
    Value ctx_;
    Value function_;
};

Script::Script(const std::string& path, Surroundings surroundings)
    : parts_(std::make_unique<Parts>(path, std::move(surroundings))) {}

Script::~Script() = default;

void Script::transform(const Batch& batch) {
    parts_->transform(batch);
}

std::shared_ptr<const Output> Script::output() const {
    return parts_->output();
}

}  // namespace rowhaul::js
