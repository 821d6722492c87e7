#pragma once

#include "data/text_form.hpp"
#include "pipeline/script/sandbox.hpp"
#include "pipeline/script/scalar.hpp"

namespace rowhaul::js {

/// Makes JavaScript values of one column's.
class ColumnToJs {
public:
    explicit ColumnToJs(Type type);

    /// May be JS_EXCEPTION.
    JSValue make(JSContext* context, const Values& values, std::size_t row);
    Handed& handed() { return handed_; }

private:
    JSValue from_dynamic(JSContext* context, std::string_view stored);

    Type type_;
    Formatter format_;
    bool decimals_as_numbers_;
    Bytes scratch_;
    Handed handed_;
};

/// Takes a script's values out of JavaScript.
class FromJs {
public:
    /// `flatten` is the prelude's.
    FromJs(Sandbox& sandbox, Value flatten) : sandbox_(sandbox), flatten_(std::move(flatten)) {}

    /// Throws a `bad_row` if no column could hold the value.
    void read(JSValue value, Scalar& out);

private:
    void read_number(double number, Scalar& out);
    void read_string(JSValue value, Scalar& out);
    void read_object(JSValue value, Scalar& out);

    Sandbox& sandbox_;
    Value flatten_;
    Bytes scratch_;
};

}  // namespace rowhaul::js
