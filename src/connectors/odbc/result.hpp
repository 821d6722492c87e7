#pragma once

#include "connectors/odbc/link.hpp"

namespace rowhaul::odbc {

/// The form in which values cross to and from a driver. Text is the only one for exact numbers.
enum class Transfer { text, bytes, real };

SQLSMALLINT c_type(Transfer transfer, bool wide);

/// How a column of a result is fetched.
struct Field {
    Transfer transfer = Transfer::text;
    /// The most characters or bytes that a value has. 0 if it may be long, and comes in pieces.
    std::size_t longest = 0;
};

/// What the driver says of a column of a result.
struct Description {
    std::string name;
    SQLSMALLINT sql_type = 0;
    std::string type_name;
};

/// Columns count from 0.
Description describe_column(Command& command, std::size_t column);

/// A statement's rows, fetched in blocks. ODBC gives a value in pieces only if rows are fetched
/// one at a time, so that is how a result with a long column is read.
class Result {
public:
    Result(Command& command, const std::vector<Field>& fields, std::size_t most_rows);
    Result(const Result&) = delete;
    ~Result();

    /// Moves to the next row, if there is one.
    bool next();
    /// UTF-8, bytes, or the memory of a double. Ask once for each column, in their order. It lasts
    /// until the next call.
    std::optional<std::string_view> cell(std::size_t column);

private:
    struct Buffer {
        SQLSMALLINT type;
        /// Of the zero that the driver puts after text.
        std::size_t end_bytes;
        /// 0 unless it is bound.
        std::size_t stride = 0;
        Bytes data;
        std::vector<SQLLEN> sizes;
    };

    bool fetch();
    std::optional<std::string_view> bound_value(std::size_t column) const;
    std::optional<std::string_view> value_in_pieces(std::size_t column);

    Command& command_;
    std::vector<Buffer> buffers_;
    SQLULEN fetched_ = 0;
    std::size_t row_ = 0;
    Bytes pieces_;
    std::string narrow_;
};

}  // namespace rowhaul::odbc
