#pragma once

#include "rowhaul/copy.hpp"

namespace rowhaul {

struct VerifyOptions {
    bool repair = false;
    bool delete_extra = false;
    /// For each table and each kind of difference.
    std::size_t max_listed = 100;
};

struct Difference {
    /// "missing", "extra" or "changed".
    std::string kind;
    /// A JSON object: the key, or the whole row if there is none.
    std::string key;
    std::vector<std::string> columns;
};

struct TableComparison {
    std::string table;
    std::string schema;
    bool exists = true;
    std::uint64_t source_rows = 0;
    std::uint64_t target_rows = 0;
    /// As found, before any repair.
    std::uint64_t missing = 0;
    std::uint64_t extra = 0;
    std::uint64_t changed = 0;
    std::vector<Difference> differences;
    /// The differences that are there now.
    std::uint64_t remaining = 0;

    std::uint64_t found() const { return missing + extra + changed; }
};

struct VerifyReport {
    Status status = Status::ok;
    std::string error;
    /// Tells more where the status is `failed`.
    ErrorKind error_kind = ErrorKind::failed;
    double seconds = 0;
    std::vector<TableComparison> tables;
    std::vector<std::string> notes;
};

/// Compares what the job would copy with what its target holds. Nothing is thrown.
VerifyReport verify(const Job& job, const VerifyOptions& options, Observer& observer,
                    const std::stop_token& cancel = {});
std::string to_json(const VerifyReport& report);

}  // namespace rowhaul
