#pragma once

#include "connectors/clickhouse/catalog.hpp"
#include "sql/query_connection.hpp"

namespace rowhaul::clickhouse {

class Connection : public QueryConnection {
public:
    Connection(std::shared_ptr<Server> server, Side side)
        : link(std::move(server), side), syntax_(link.traits()) {}

    void interrupt() noexcept override { link.interrupt(); }
    const Syntax& dialect() const override { return syntax_; }
    using QueryConnection::query;
    Rows query(const BoundSql& bound) override { return link.query(filled(bound)); }

    std::string place_of(const TableName& table) override;
    Inventory inventory(const Strings& schemas) override { return list_tables(link, schemas); }
    Table describe(const TableName& table) override;
    std::vector<Column> describe_query(const BoundSql& bound) override {
        return query_columns(link, filled(bound));
    }
    Strings range_columns(const Table& table) override {
        return stored_table(link, table.name).order;
    }
    Activity activity(std::span<const TableName> tables) override;
    Type resolve_type(const std::string& native) override;
    std::unique_ptr<Reader> read(const Scan& scan, BatchLimits limits) override;

    Link link;

private:
    /// With literals in place of its markers.
    std::string filled(const BoundSql& bound) const;

    Syntax syntax_;
    std::string server_id_;
};

}  // namespace rowhaul::clickhouse
