#pragma once

#include "files/dialect.hpp"

namespace rowhaul::files {

/// To a source that only lists, describes and reads its tables.
class SqlLessConnection : public Connection {
public:
    const Dialect& dialect() const override { return dialect_; }
    std::uint64_t execute(const std::string& sql) override {
        if (!one_of(sql, {"BEGIN", "COMMIT", "ROLLBACK"})) fail_without_sql();
        return 0;
    }
    void interrupt() noexcept override { stop_.request_stop(); }

    Type resolve_type(const std::string& native) override { return {.native = native}; }

    Rows query(const BoundSql&) override { fail_without_sql(); }
    std::vector<Column> describe_query(const BoundSql&) override { fail_without_sql(); }
    Activity activity(std::span<const TableName>) override { fail_without_sql(); }
    void begin(Writes) override { fail_as_target(); }
    NameSpace name_space(const Strings&) override { fail_as_target(); }
    std::vector<Referrer> referrers(const TableName&) override { fail_as_target(); }
    bool try_lock(const TableName&) override { fail_as_target(); }
    std::unique_ptr<Writer> write(const Destination&) override { fail_as_target(); }

protected:
    std::stop_token interruption() const { return stop_.get_token(); }

private:
    FileDialect dialect_;
    std::stop_source stop_;
};

}  // namespace rowhaul::files
