#include "connectors/duckdb/errors.hpp"

#include "base/strings.hpp"

namespace rowhaul::duckdb {
namespace {

ErrorKind kind_of(std::string_view message) {
    const std::string type = lower(message.substr(0, message.find(" Error: ")));
    // Only the words tell one constraint, or one fault of a commit, from another.
    const std::string words = lower(message.substr(0, message.find_first_of("\"\n")));
    if (type == "constraint" || type == "transactioncontext") {
        if (words.contains("duplicate key") || words.contains("duplicates"))
            return ErrorKind::duplicate;
        if (words.contains("violates foreign key") && !message.contains("is still referenced"))
            return ErrorKind::orphan;
        if (type == "constraint") return ErrorKind::bad_row;
        if (words.contains("conflict") || words.contains("another transaction"))
            return ErrorKind::transient;
    }
    if (type == "conversion" || type == "out of range") return ErrorKind::bad_row;
    if (type == "permission" || words.contains("read-only mode")) return ErrorKind::permission;
    if (type == "interrupt") return ErrorKind::cancelled;
    // The database must be opened anew.
    if (type == "fatal") return ErrorKind::transient;
    return type == "out of memory" || message.contains("No space left") ? ErrorKind::exhausted
                                                                        : ErrorKind::failed;
}

}  // namespace

Error error_from(std::string_view message) {
    // What follows a blank line quotes the statement, or advises on DuckDB's own settings.
    std::string text = one_line(message.substr(0, message.find("\n\n")));
    if (text.contains("disabled by configuration") ||
        text.contains("disabled through configuration"))
        text += "; to allow it, write the address as duckdb:///PATH?enable_external_access=true";
    if (text.contains("Cannot prepare multiple statements"))
        text += "; give a PIVOT its values, as in ON region IN ('EU', 'US')";
    return {kind_of(message), text};
}

bool is_out_of_memory(const Error& error) {
    const std::string_view message = error.what();
    return !error.blames_a_row() && (message.starts_with("Out of Memory Error") ||
                                     message.contains("failed to allocate data") ||
                                     message.contains("could not allocate block") ||
                                     message.contains("failed to pin block"));
}

}  // namespace rowhaul::duckdb
