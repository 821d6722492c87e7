#include "data/json_text.hpp"

#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "base/utf8.hpp"
#include "data/codecs/decimal.hpp"
#include "data/dynamic.hpp"
#include "data/text_form.hpp"

namespace rowhaul {

std::string json_string(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_value(const Type& type, const Values& values, std::size_t row) {
    if (values.is_null(row)) return "null";
    const std::string text = text_form(type, values, row);
    const auto dynamic =
        type.kind == Kind::dynamic ? Dynamic(values.bytes(row)).type : Dynamic::text;
    if (type.kind == Kind::binary || type.kind == Kind::opaque || dynamic == Dynamic::blob ||
        !is_utf8(text)) {
        return formatted(R"({{"hex":"{}"}})", to_hex(text));
    }
    const bool number = (is_number(type) && type.kind != Kind::decimal) || dynamic != Dynamic::text;
    return type.kind == Kind::boolean || (number && scan_number(text)) ? text : json_string(text);
}

}  // namespace rowhaul
