#pragma once

#include <stop_token>

#include "api/source.hpp"
#include "formats/file_table.hpp"

namespace rowhaul::files {

/// The base of a source whose tables are files, or are read as files are.
class TableSource : public Source {
public:
    const TypeRules& types() const override;
    void interrupt() noexcept override { stop_.request_stop(); }

protected:
    std::stop_token interruption() const { return stop_.get_token(); }

private:
    std::stop_source stop_;
};

/// The columns of `table` that a scan asks for.
std::vector<Wanted> wanted_by(const Scan& scan, const Table& table);

}  // namespace rowhaul::files
