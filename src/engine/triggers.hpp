#pragma once

#include "engine/run.hpp"
#include "engine/survey.hpp"

namespace rowhaul {

/// Mode new promises the source's rows, but the triggers of existing tables may change values or
/// fill other tables. Tables that they may have touched are read back and compared.
class TriggerWatch {
public:
    TriggerWatch(Run& run, const Survey& survey);

    bool any() const { return any_; }
    /// The table was empty, and has rows now.
    bool have_filled(TableRun& table);
    void check_all();

private:
    Run& run_;
    const Survey& survey_;
    bool any_;
    std::set<const TableRun*> filled_;
};

}  // namespace rowhaul
