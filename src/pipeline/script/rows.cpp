#include "pipeline/script/rows.hpp"

namespace rowhaul::js {
namespace {

JSClassID row_class() {
    static const JSClassID id = [] {
        JSClassID fresh = 0;
        return JS_NewClassID(&fresh);
    }();
    return id;
}

bool is_deleted(const Row::Change* change) {
    return change != nullptr && JS_IsUninitialized(change->value) != 0;
}

void set(JSContext* context, Row& row, JSAtom name, JSValue value) {
    if (row.change(name) == nullptr) {
        row.changes.push_back({name, JS_UNDEFINED});
        JS_DupAtom(context, name);
    }
    JS_FreeValue(context, std::exchange(row.change(name)->value, JS_DupValue(context, value)));
}

}  // namespace

/// What QuickJS calls for a row object.
struct RowClass {
    static int get(JSContext* context, JSPropertyDescriptor* found, JSValue object, JSAtom name) {
        Row& row = *RowObjects::row_of(object);
        RowObjects& rows = *row.owner;
        const Row::Change* change = row.change(name);
        int flags = JS_PROP_C_W_E;
        std::size_t column = 0;
        if (change == nullptr) {
            const auto place = rows.columns_.find(name);
            if (place == rows.columns_.end()) return 0;
            column = place->second;
            if (rows.names_[column] != name) {
                flags &= ~JS_PROP_ENUMERABLE;
                name = rows.names_[column];
                change = row.change(name);
            }
        }
        if (is_deleted(change) || (change == nullptr && !row.place)) return 0;
        if (found == nullptr) return 1;
        return Sandbox::guarded(context, -1, [&] {
            Value value(context, change != nullptr ? JS_DupValue(context, change->value)
                                                   : rows.makers_[column].make(
                                                         context, rows.batch_[column], *row.place));
            if (JS_IsException(*value) != 0) return -1;
            // Bytes can be changed in place.
            if (change == nullptr && JS_IsObject(*value) != 0) set(context, row, name, *value);
            *found = {flags, value.release(), JS_UNDEFINED, JS_UNDEFINED};
            return 1;
        });
    }

    static int list(JSContext* context, JSPropertyEnum** names, std::uint32_t* count,
                    JSValue object) {
        Row& row = *RowObjects::row_of(object);
        const auto& columns = row.owner->names_;
        const std::size_t most = columns.size() + row.changes.size() + 1;
        *names = static_cast<JSPropertyEnum*>(js_malloc(context, most * sizeof(JSPropertyEnum)));
        if (*names == nullptr) return -1;
        *count = 0;
        for (const JSAtom name : columns) {
            if (!is_deleted(row.change(name)))
                (*names)[(*count)++] = {1, JS_DupAtom(context, name)};
        }
        for (const Row::Change& change : row.changes) {
            if (!is_deleted(&change) && !std::ranges::contains(columns, change.name))
                (*names)[(*count)++] = {1, JS_DupAtom(context, change.name)};
        }
        return 0;
    }

    static int define(JSContext* context, JSValue object, JSAtom name, JSValue value, JSValue,
                      JSValue, int flags) {
        if ((flags & (JS_PROP_HAS_GET | JS_PROP_HAS_SET)) != 0) {
            JS_ThrowTypeError(context, "a row has no getters or setters");
            return -1;
        }
        return Sandbox::guarded(context, -1, [&] {
            if ((flags & JS_PROP_HAS_VALUE) != 0)
                set(context, *RowObjects::row_of(object), name, value);
            return 1;
        });
    }

    static int remove(JSContext* context, JSValue object, JSAtom name) {
        return define(context, object, name, JS_UNINITIALIZED, {}, {}, JS_PROP_HAS_VALUE);
    }

    static void mark(JSRuntime* runtime, JSValue object, JS_MarkFunc* visit) {
        const Row* row = RowObjects::row_of(object);
        if (row == nullptr) return;
        for (const Row::Change& change : row->changes) JS_MarkValue(runtime, change.value, visit);
    }

    static void finalize(JSRuntime* runtime, JSValue object) {
        const std::unique_ptr<Row> row(RowObjects::row_of(object));
        if (!row) return;
        if (row->place) row->owner->live_[*row->place] = nullptr;
        for (const Row::Change& change : row->changes) {
            JS_FreeAtomRT(runtime, change.name);
            JS_FreeValueRT(runtime, change.value);
        }
    }
};

Row::Change* Row::change(JSAtom name) {
    const auto found = std::ranges::find(changes, name, &Change::name);
    return found == changes.end() ? nullptr : &*found;
}

RowObjects::RowObjects(Sandbox& sandbox, std::span<const Column> columns,
                       const std::map<std::string, std::size_t>& aliases)
    : sandbox_(sandbox) {
    static JSClassExoticMethods methods{.get_own_property = RowClass::get,
                                        .get_own_property_names = RowClass::list,
                                        .delete_property = RowClass::remove,
                                        .define_own_property = RowClass::define};
    const JSClassDef definition{.class_name = "Object",
                                .finalizer = RowClass::finalize,
                                .gc_mark = RowClass::mark,
                                .exotic = &methods};
    JSContext* context = sandbox.context();
    if (JS_NewClass(JS_GetRuntime(context), row_class(), &definition) < 0) throw std::bad_alloc();
    JS_SetClassProto(context, row_class(),
                     JS_GetPrototype(context, *sandbox.own(JS_NewObject(context))));
    const auto atom = [&](const std::string& name) {
        return JS_ValueToAtom(context, *sandbox.string(name));
    };
    for (const Column& column : columns) {
        columns_.emplace(names_.emplace_back(atom(column.name)), makers_.size());
        makers_.emplace_back(column.type);
    }
    for (const auto& [name, column] : aliases) columns_.emplace(atom(name), column);
}

RowObjects::~RowObjects() {
    for (Row* row : live_) {
        if (row != nullptr) row->place.reset();
    }
    for (const auto& [name, column] : columns_) JS_FreeAtom(sandbox_.context(), name);
}

Row* RowObjects::row_of(JSValue object) {
    return static_cast<Row*>(JS_GetOpaque(object, row_class()));
}

Value RowObjects::open(const Batch& batch) {
    JSContext* context = sandbox_.context();
    batch_ = batch;
    for (ColumnToJs& maker : makers_) {
        // Earlier batches' are kept for a while, for scripts that hold rows back.
        auto& lookalikes = maker.handed().lookalikes;
        if (lookalikes.size() > 4 * batch.rows + 20'000) lookalikes.clear();
    }
    live_.assign(batch.rows, nullptr);
    Value array = sandbox_.own(JS_NewArray(context));
    for (std::uint32_t place = 0; place < batch.rows; ++place) {
        Value object = sandbox_.own(JS_NewObjectClass(context, static_cast<int>(row_class())));
        JS_SetOpaque(*object, live_[place] =
                                  std::make_unique<Row>(
                                      this, place, std::pmr::vector<Row::Change>(sandbox_.memory()))
                                      .release());
        if (JS_SetPropertyUint32(context, *array, place, object.release()) < 0)
            sandbox_.own(JS_EXCEPTION);
    }
    return array;
}

void RowObjects::close() {
    JSContext* context = sandbox_.context();
    // Making a value may collect garbage, rows among it.
    for (std::size_t place = 0; place < live_.size(); ++place) {
        for (std::size_t column = 0; column < names_.size() && live_[place] != nullptr; ++column) {
            if (live_[place]->change(names_[column]) != nullptr) continue;
            const Value value = sandbox_.own(makers_[column].make(context, batch_[column], place));
            sandbox_.own(Sandbox::guarded(context, JS_EXCEPTION, [&] {
                if (live_[place] != nullptr) set(context, *live_[place], names_[column], *value);
                return JS_UNDEFINED;
            }));
        }
        if (Row* row = std::exchange(live_[place], nullptr)) row->place.reset();
    }
    batch_ = {};
}

}  // namespace rowhaul::js
