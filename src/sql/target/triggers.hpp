#pragma once

#include "pipeline/inspector.hpp"
#include "pipeline/run.hpp"
#include "sql/connection.hpp"

namespace rowhaul {

/// Mode new promises the source's rows, but the triggers of existing tables may change values or
/// fill other tables. Tables that they may have touched are read back and compared.
class TriggerWatch {
public:
    TriggerWatch(Run& run, Connection& target);

    bool any() const { return any_; }
    /// The table was empty, and has rows now.
    bool have_filled(TableRun& table);
    void check_all();

private:
    Run& run_;
    Connection& target_;
    bool any_;
    std::set<const TableRun*> filled_;
};

}  // namespace rowhaul
