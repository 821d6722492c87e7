#pragma once

#include "sql/connection.hpp"

namespace rowhaul {

/// A connection as a source, with all optional parts but its state.
class QueryingSource : public Source {
public:
    explicit QueryingSource(std::shared_ptr<QueryConnection> connection);

    void interrupt() noexcept override { connection_->interrupt(); }
    const TypeRules& types() const override { return connection_->dialect(); }
    std::string place_of(const TableName& table) override { return connection_->place_of(table); }
    Inventory list(const Strings& schemas) override { return connection_->inventory(schemas); }
    Table describe(const TableName& table) override { return connection_->describe(table); }
    std::unique_ptr<Reader> read(const Scan& scan, BatchLimits limits) override;
    std::uint64_t count(const Scan& scan) override;

private:
    std::shared_ptr<QueryConnection> connection_;
};

/// The same with transactions, and with the state that loads have stored.
class SqlSource : public QueryingSource {
public:
    explicit SqlSource(std::shared_ptr<Connection> connection);

    void check_snapshot() override { connection_->query("SELECT 1"); }
    void end_snapshot() override { connection_->execute("ROLLBACK"); }

    const std::shared_ptr<Connection>& connection() const { return connection_; }

private:
    std::shared_ptr<Connection> connection_;
};

/// From a row with a count and a sum.
Checksum checksum_in(const Row& row);
/// Of a scan that has no limit.
std::uint64_t count_rows(QueryConnection& connection, const Scan& scan);

}  // namespace rowhaul
