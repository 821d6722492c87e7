// All that is compiled for one version of Python. The work is done in the hosting layer.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "hosting/running_command.hpp"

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

void bind_commands(nb::module_& module) {
    module.def("describe_options", describe_options);
    nb::class_<RunningCommand>(module, "Command")
        .def("__init__",
             [](RunningCommand* self, std::string command, Strings arguments,
                const nb::dict& options, bool draws) {
                 new (self) RunningCommand(
                     {std::move(command), std::move(arguments), value_of(options).items, draws});
             })
        .def(
            "wait",
            [](RunningCommand& self, int milliseconds) {
                return self.wait(std::chrono::milliseconds(milliseconds));
            },
            WithoutGil())
        .def("cancel", &RunningCommand::cancel, WithoutGil())
        .def("progress", &RunningCommand::progress, WithoutGil());
}

}  // namespace
}  // namespace rowhaul::hosting

NB_MODULE(_native, module) {
    nanobind::set_leak_warnings(false);
    module.attr("version") = ROWHAUL_VERSION;
    rowhaul::hosting::bind_commands(module);
}
