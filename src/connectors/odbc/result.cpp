#include "connectors/odbc/result.hpp"

#include "base/fail.hpp"
#include "base/units.hpp"
#include "connectors/odbc/encodings.hpp"

namespace rowhaul::odbc {

SQLSMALLINT c_type(Transfer transfer, bool wide) {
    if (transfer == Transfer::text) return wide ? SQL_C_WCHAR : SQL_C_CHAR;
    return transfer == Transfer::real ? SQL_C_DOUBLE : SQL_C_BINARY;
}

Description describe_column(Command& command, std::size_t column) {
    const bool wide = command.link().quirks().wide;
    const auto text = [&](SQLUSMALLINT field) {
        std::array<char16_t, 1024> buffer{};
        constexpr SQLSMALLINT room = 2000;
        command.check((wide ? SQLColAttributeW : SQLColAttribute)(
            command.handle(), column + 1, field, buffer.data(), room, nullptr, nullptr));
        const char* bytes = reinterpret_cast<const char*>(buffer.data());
        std::string utf8 = wide ? "" : bytes;
        if (wide) append_narrow({bytes, 2 * std::u16string_view(buffer.data()).size()}, utf8);
        return utf8;
    };
    SQLLEN type = 0;
    command.check(SQLColAttribute(command.handle(), column + 1, SQL_DESC_CONCISE_TYPE, nullptr, 0,
                                  nullptr, &type));
    return {text(SQL_DESC_LABEL), static_cast<SQLSMALLINT>(type), text(SQL_DESC_TYPE_NAME)};
}

Result::Result(Command& command, const std::vector<Field>& fields, std::size_t most_rows)
    : command_(command) {
    const bool wide = command.link().quirks().wide;
    bool all_bound = true;
    std::size_t row_bytes = 1;
    for (const Field& field : fields) {
        const bool is_text = field.transfer == Transfer::text;
        Buffer& buffer = buffers_.emplace_back(c_type(field.transfer, wide), !is_text ? 0
                                                                             : wide   ? 2
                                                                                      : 1);
        // Not every driver gives a column in pieces if a later one is bound.
        all_bound &= field.longest > 0;
        if (!all_bound) continue;
        // In either encoding, a character takes at most four bytes.
        buffer.stride = field.transfer == Transfer::real ? sizeof(double)
                        : is_text                        ? 4 * (field.longest + 1)
                                                         : field.longest;
        row_bytes += buffer.stride;
    }
    const std::size_t rows = all_bound ? std::clamp(mebibyte / row_bytes, 1UL, most_rows) : 1;
    if (rows > 1) command.set(SQL_ATTR_ROW_ARRAY_SIZE, rows);
    if (rows > 1) command.set(SQL_ATTR_ROWS_FETCHED_PTR, &fetched_);
    for (std::size_t i = 0; i < buffers_.size() && buffers_[i].stride > 0; ++i) {
        Buffer& buffer = buffers_[i];
        buffer.sizes.resize(rows);
        command.check(SQLBindCol(command.handle(), i + 1, buffer.type,
                                 buffer.data.room(rows * buffer.stride),
                                 static_cast<SQLLEN>(buffer.stride), buffer.sizes.data()));
    }
}

Result::~Result() {
    SQLFreeStmt(command_.handle(), SQL_CLOSE);
    SQLFreeStmt(command_.handle(), SQL_UNBIND);
}

bool Result::fetch() {
    // The driver writes here only if it fetches blocks.
    fetched_ = 1;
    const auto call = [&] { return SQLFetch(command_.handle()); };
    const SQLRETURN outcome =
        command_.link().quirks().cancels_fetches ? command_.await(call) : command_.check(call());
    if (outcome == SQL_SUCCESS_WITH_INFO) command_.refuse_losses(ErrorKind::failed);
    return outcome != SQL_NO_DATA && fetched_ > 0;
}

bool Result::next() {
    if (++row_ < fetched_) return true;
    row_ = 0;
    return fetch();
}

std::optional<std::string_view> Result::bound_value(std::size_t column) const {
    const Buffer& buffer = buffers_[column];
    const SQLLEN size = buffer.sizes[row_];
    if (size == SQL_NULL_DATA) return std::nullopt;
    const char* value = buffer.data.data() + row_ * buffer.stride;
    if (buffer.type == SQL_C_DOUBLE) return std::string_view(value, sizeof(double));
    if (size < 0 || size + buffer.end_bytes > buffer.stride)
        fail("a value is longer than the driver said its column allows; read it with a --query");
    return std::string_view(value, size);
}

std::optional<std::string_view> Result::value_in_pieces(std::size_t column) {
    const Buffer& buffer = buffers_[column];
    pieces_.clear();
    for (std::size_t wanted = 8 * kibibyte;;) {
        char* piece = pieces_.room(wanted + buffer.end_bytes);
        SQLLEN left = 0;
        const SQLRETURN outcome =
            command_.check(SQLGetData(command_.handle(), column + 1, buffer.type, piece,
                                      static_cast<SQLLEN>(wanted + buffer.end_bytes), &left));
        if (outcome == SQL_NO_DATA) return pieces_.view();
        if (left == SQL_NULL_DATA) return std::nullopt;
        if (buffer.type == SQL_C_DOUBLE) return std::string_view(piece, sizeof(double));
        if (left >= 0 && std::cmp_less_equal(left, wanted)) {
            if (outcome == SQL_SUCCESS_WITH_INFO) command_.refuse_losses(ErrorKind::failed);
            pieces_.end_at(piece + left);
            return pieces_.view();
        }
        pieces_.end_at(piece + wanted);
        wanted = left == SQL_NO_TOTAL ? pieces_.size() : left - wanted;
    }
}

std::optional<std::string_view> Result::cell(std::size_t column) {
    const Buffer& buffer = buffers_[column];
    const auto value = buffer.stride > 0 ? bound_value(column) : value_in_pieces(column);
    if (!value || buffer.type != SQL_C_WCHAR) return value;
    narrow_.clear();
    append_narrow(*value, narrow_);
    return narrow_;
}

}  // namespace rowhaul::odbc
