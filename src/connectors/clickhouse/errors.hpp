#pragma once

#include "rowhaul/error.hpp"

namespace rowhaul::clickhouse {

/// The server's numbers for the errors that rowhaul acts on.
enum class Code {
    no_such_column = 10,
    table_exists = 57,
    unknown_table = 60,
    unknown_database = 81,
    unfinished = 341
};

/// The server has answered, so the statement has ended.
class ServerError : public Error {
public:
    ServerError(ErrorKind kind, const std::string& message, int code)
        : Error(kind, message), code_(code) {}
    bool is(Code code) const { return code_ == static_cast<int>(code); }
    bool is_absence() const { return is(Code::unknown_table) || is(Code::unknown_database); }

private:
    int code_;
};

/// Throws the error whose text ends an answer, if one does. `password` is kept out of it.
void throw_error_in(std::string_view tail, const std::string& password);

}  // namespace rowhaul::clickhouse
