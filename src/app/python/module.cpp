// All that is compiled for one version of Python. The work is done in the hosting layer.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "app/hosting/running_select.hpp"
#include "app/hosting/sqlite_locks.hpp"
#include "rowhaul/report.hpp"

namespace rowhaul::hosting {
namespace {

namespace nb = nanobind;
using options::Value;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// From None, a str, bytes for a bare number or boolean, or a list or dict of these.
Value value_of(nb::handle object) {
    if (object.is_none()) return {};
    if (nb::isinstance<nb::bytes>(object)) return Value::of(nb::borrow<nb::bytes>(object).c_str());
    if (nb::isinstance<nb::str>(object))
        return {.shape = Value::Shape::text, .text = nb::cast<std::string>(object), .quoted = true};
    const bool is_map = nb::isinstance<nb::dict>(object);
    Value value{.shape = is_map ? Value::Shape::map : Value::Shape::list};
    for (const nb::handle item : object) {
        value.items.push_back(value_of(is_map ? nb::object(object[item]) : nb::borrow(item)));
        if (is_map) value.items.back().key = nb::cast<std::string>(item);
    }
    return value;
}

template <class Structure>
nb::capsule capsule_of(bridge::Owned<Structure> given, const char* name) {
    using Held = bridge::Owned<Structure>;
    return {new Held(std::move(given)), name,
            [](void* held) noexcept { delete static_cast<Held*>(held); }};
}

nb::capsule schema_capsule(const Columns& columns) {
    return capsule_of(arrow_schema(columns), "arrow_schema");
}

nb::capsule stream_capsule(bridge::Owned<ArrowArrayStream> stream) {
    return capsule_of(std::move(stream), "arrow_array_stream");
}

bridge::Owned<ArrowArrayStream> take_stream(const nb::capsule& capsule) {
    auto* given = static_cast<ArrowArrayStream*>(capsule.data("arrow_array_stream"));
    if (given->release == nullptr)
        throw Error(ErrorKind::usage, "the frame's stream has been read already");
    bridge::Owned<ArrowArrayStream> stream;
    static_cast<ArrowArrayStream&>(stream) = *given;
    given->release = nullptr;
    return stream;
}

Strings names_of(const Columns& columns) {
    return collect(*columns, &Column::name);
}

bool is_python_thread() {
    return PyGILState_GetThisThreadState() != nullptr;
}

/// Runs Python's signal handlers, and throws what they raise.
void check_signals() {
    if (!is_python_thread()) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

int raise_late(void* error) {
    std::unique_ptr<nb::python_error>(static_cast<nb::python_error*>(error))->restore();
    return -1;
}

/// For a call from an Arrow consumer, which may hold the GIL and takes only a message as an error.
/// So what a signal's handler raised is raised once Python runs again.
void wait_for_consumer(const std::function<void()>& step) {
    if (!is_python_thread()) return step();
    const nb::gil_scoped_acquire gil;
    try {
        const nb::gil_scoped_release released;
        step();
    } catch (nb::python_error& error) {
        Py_AddPendingCall(raise_late, new nb::python_error(std::move(error)));
        throw Error(ErrorKind::cancelled, "interrupted");
    }
}

void bind_failure(nb::module_& module) {
    PyObject* const failure = PyErr_NewException("rowhaul._native.Failure", nullptr, nullptr);
    module.attr("Failure") = nb::handle(failure);
    const auto translate = [](const std::exception_ptr& thrown, void* type) {
        try {
            std::rethrow_exception(thrown);
        } catch (const Error& error) {
            const nb::object details =
                nb::make_tuple(std::string(to_string(error.kind())), nb::bytes(error.what()));
            PyErr_SetObject(static_cast<PyObject*>(type), details.ptr());
        }
    };
    nb::register_exception_translator(translate, failure);
}

void bind_command(nb::module_& module) {
    nb::class_<Request>(module, "Request")
        .def("__init__", [](Request* self, std::string command, Strings arguments,
                            const nb::dict& options, bool draws) {
            new (self)
                Request{std::move(command), std::move(arguments), value_of(options).items, draws};
        });
    const auto start_with_table = [](RunningCommand* self, const Request& request, std::string name,
                                     const nb::capsule& capsule, std::string keeping) {
        HandedTable table{std::move(name), take_stream(capsule), std::move(keeping)};
        const nb::gil_scoped_release released;
        new (self) RunningCommand(request, std::move(table));
    };
    const auto wait = [](RunningCommand& self, int milliseconds) {
        return self.wait_until(Clock::now() + std::chrono::milliseconds(milliseconds))
            .transform([](const auto& event) { return std::get<std::string>(event); });
    };
    nb::class_<RunningCommand>(module, "Command")
        .def(nb::init<Request>())
        .def("__init__", start_with_table)
        .def("wait", wait, WithoutGil())
        .def("cancel", &RunningCommand::cancel, WithoutGil())
        .def("progress", &RunningCommand::progress);
}

struct Rows {
    explicit Rows(const Request& request)
        : running(std::make_shared<RunningSelect>(request, check_signals)) {}

    std::optional<ArrowBatch> next() const {
        running->claim(this);
        return running->next();
    }

    std::shared_ptr<RunningSelect> running;
};

void bind_select(nb::module_& module) {
    nb::class_<ArrowBatch>(module, "Batch")
        .def("rows", [](const ArrowBatch& self) { return self.batch.rows; })
        .def("names", [](const ArrowBatch& self) { return names_of(self.columns); })
        .def("schema", [](const ArrowBatch& self) { return schema_capsule(self.columns); })
        .def("array",
             [](const ArrowBatch& self) { return capsule_of(self.array(), "arrow_array"); })
        .def("stream", [](const ArrowBatch& self) { return stream_capsule(self.stream()); });
    const auto start = [](Rows* self, const Request& request) {
        const nb::gil_scoped_release released;
        new (self) Rows(request);
    };
    const auto stream = [](const Rows& self) {
        return stream_capsule(arrow_stream(self.running, wait_for_consumer));
    };
    nb::class_<Rows>(module, "Rows")
        .def("__init__", start)
        .def("names", [](const Rows& self) { return names_of(self.running->columns()); })
        .def("schema", [](const Rows& self) { return schema_capsule(self.running->columns()); })
        .def("stream", stream)
        .def("next", &Rows::next, WithoutGil())
        .def("close", [](const Rows& self) { self.running->close(); }, WithoutGil());
}

}  // namespace
}  // namespace rowhaul::hosting

NB_MODULE(_native, module) {
    using namespace rowhaul::hosting;
    // Objects that are alive at exit are the program's own business.
    nanobind::set_leak_warnings(false);
    keep_sqlite_locks_apart();
    module.attr("version") = ROWHAUL_VERSION;
    module.def("describe_options", describe_options);
    bind_failure(module);
    bind_command(module);
    bind_select(module);
}
