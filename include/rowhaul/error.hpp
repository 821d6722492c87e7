#pragma once

#include <stdexcept>
#include <string>

namespace rowhaul {

/// What went wrong. Retries, rejects and exit codes follow from this, never from the message.
enum class ErrorKind {
    failed,
    usage,
    bad_row,
    duplicate,
    /// A row refers to one that is not there.
    orphan,
    /// The same three, once they end the run: nothing tries to load around the row any more.
    final_bad_row,
    final_duplicate,
    final_orphan,
    permission,
    transient,
    /// The server ran out of disk or memory.
    exhausted,
    busy,
    cancelled,
    timeout,
};

class Error : public std::runtime_error {
public:
    Error(ErrorKind kind, const std::string& message, std::string column = {})
        : std::runtime_error(message), kind_(kind), column_(std::move(column)) {}

    ErrorKind kind() const { return kind_; }
    /// The column at fault, where known.
    const std::string& column() const { return column_; }
    bool blames_a_row() const {
        return kind_ == ErrorKind::bad_row || kind_ == ErrorKind::duplicate ||
               kind_ == ErrorKind::orphan;
    }
    bool is_final_refusal() const {
        return kind_ >= ErrorKind::final_bad_row && kind_ <= ErrorKind::final_orphan;
    }
    /// It says nothing about the statement that met it.
    bool is_outside_fault() const { return kind_ >= ErrorKind::transient; }

private:
    ErrorKind kind_;
    std::string column_;
};

}  // namespace rowhaul
