#pragma once

#include "connectors/clickhouse/link.hpp"
#include "sql/query_syntax.hpp"

namespace rowhaul::clickhouse {

std::string qualified_name(const TableName& table);
/// Quoted, and separated by commas.
std::string name_list(const Strings& names);
std::string name_list(std::span<const Column> columns);
/// An engine that merges rows, so that only FINAL gives what the table means.
bool merges_rows(const std::string& engine);
/// A MergeTree that stores each row as it comes, though it may replace it by a later one.
bool stores_rows_whole(const std::string& engine);
/// One that only appends, in memory or to a file.
bool is_simple_engine(const std::string& engine);

/// ClickHouse's types and queries. It does no input or output.
class Syntax : public QuerySyntax {
public:
    explicit Syntax(ServerTraits server);

    std::string quote(std::string_view name) const override { return quote_name(name); }
    std::string literal(std::string_view text) const override { return quote_text(text); }
    std::string value_literal(Kind kind, std::string_view text) const override;
    std::string placeholder(std::size_t number) const override;
    std::string own_rows(const Table& table) const override;
    MaybeSql literal_of(const Column& column) const override;
    std::string since(const Column& column, const std::string& timestamp) const override;
    std::string canonical_text_sql(const Column& column) const override;

    // These are in types.cpp.
    Type reading_type(const Type& from, const Type& to) const override;
    bool keeps(const Type& type, const Capabilities& source) const override;
    bool wants_profile(const Type& type, bool in_key) const override;
    void map_table(Table& table, const TableMapping& mapping) const override;
    Type receiving_type(const Type& from, const Type& column) const override;
    bool fills_by_default(const Column& column) const override {
        return !shape_of(column).is_composite();
    }
    Strings statements_for(const Table& table, const Alteration& change) const override;

private:
    ServerTraits server_;
};

}  // namespace rowhaul::clickhouse
