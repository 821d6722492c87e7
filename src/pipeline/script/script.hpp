#pragma once

#include <map>
#include <stop_token>

#include "pipeline/script/output.hpp"
#include "pipeline/script/script_sql.hpp"
#include "rowhaul/error.hpp"

namespace rowhaul::js {

/// A returned row with a value that no column could hold.
struct BadRow {
    /// Among all returned rows, from 0.
    std::uint64_t position;
    /// Its other values.
    std::vector<std::pair<std::string, Scalar>> values;
    Error reason;
};

/// All that a script can reach.
struct Surroundings {
    std::vector<Column> columns;
    /// Further names by which columns can be read.
    std::map<std::string, std::size_t> aliases;
    std::string table;
    std::map<std::string, std::string> settings;
    std::stop_token stop;
    std::function<std::uint64_t(const std::string& connection, const ScriptSql&)> execute;
    std::function<void(const BadRow&)> reject;
};

/// The text of a transform's file. One that cannot be read is a usage error.
std::string read_script(const std::string& path);

/// Whether that text has the word `execute`, without which it runs no SQL.
bool mentions_execute(std::string_view source);

/// Parses it, and runs nothing.
void check_script(const std::string& path);

/// A transform at work on one table. Use it on one thread.
class Script {
public:
    /// Runs the module itself. Its faults are usage errors.
    Script(const std::string& path, Surroundings surroundings);
    ~Script();

    void transform(const Batch& batch);
    std::shared_ptr<const Output> output() const;

private:
    class Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace rowhaul::js
