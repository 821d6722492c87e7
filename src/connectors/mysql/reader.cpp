#include "connectors/mysql/reader.hpp"

#include "base/fail.hpp"
#include "base/large_values.hpp"
#include "connectors/mysql/codec.hpp"

namespace rowhaul::mysql {
namespace {

std::span<const MYSQL_FIELD> fields_of(MYSQL_STMT* statement) {
    return {mariadb_stmt_fetch_fields(statement), mysql_stmt_field_count(statement)};
}

/// Takes the rows straight from the packets: the library's own fetch would copy each value twice.
class PacketReader : public Reader {
public:
    PacketReader(Link& link, Prepared running, const std::vector<Type>& types, BatchLimits limits)
        : link_(link), statement_(std::move(running)), builder_(types, limits) {
        const auto fields = collect(fields_of(statement_.get()), [](const MYSQL_FIELD& field) {
            return Field{field.type, (field.flags & UNSIGNED_FLAG) != 0};
        });
        try {
            decoder_.emplace(types, fields);
        } catch (const Error&) {
            link.abandon();
            throw;
        }
    }

    ~PacketReader() override {
        if (!ended_) link_.abandon();
        end();
    }

    std::optional<Batch> next() override {
        const auto waiting = link_.wait();
        while (!ended_ && !builder_.full()) {
            const unsigned long length = mysql_net_read_packet(link_.handle());
            if (length == packet_error) {
                end();
                throw link_.last_error();
            }
            const std::string_view packet(
                reinterpret_cast<const char*>(link_.handle()->net.read_pos), length);
            // A row starts with a zero byte.
            if (packet[0] != 0) {
                end();
                break;
            }
            decoder_->decode(packet, builder_.columns());
            if (length > large_value_bytes) discard_pages(packet);
            builder_.end_row(length);
            link_.took(length);
        }
        return builder_.empty() ? std::nullopt : std::optional(builder_.finish());
    }

private:
    /// Tells the library that no rows are waiting.
    void end() {
        ended_ = true;
        statement_->state = MYSQL_STMT_FETCH_DONE;
        link_.handle()->status = MYSQL_STATUS_READY;
    }

    Link& link_;
    Prepared statement_;
    std::optional<RowDecoder> decoder_;
    BatchBuilder builder_;
    bool ended_ = false;
};

std::string attribute(const MYSQL_FIELD& field, mariadb_field_attr_t which) {
    MARIADB_CONST_STRING value{};
    return mariadb_field_attr(&value, &field, which) == 0 && value.length > 0
               ? std::string(value.str, value.length)
               : "";
}

std::string string_spelling(const MYSQL_FIELD& field) {
    constexpr unsigned binary_charset = 63;
    if (attribute(field, MARIADB_FIELD_ATTR_FORMAT_NAME) == "json") return "json";
    if (std::string name = attribute(field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME); !name.empty())
        return name;
    // The length of a computed string is only the server's guess.
    const bool bounded =
        field.org_table_length > 0 && field.length > 0 && (field.flags & BLOB_FLAG) == 0;
    if (field.charsetnr == binary_charset && field.type != MYSQL_TYPE_NULL) {
        return bounded ? formatted("varbinary({})", field.length) : "longblob";
    }
    return bounded && field.length < 65536 ? formatted("varchar({})", field.length / 4)
                                           : "longtext";
}

std::string spelling_of(const MYSQL_FIELD& field) {
    const bool is_unsigned = (field.flags & UNSIGNED_FLAG) != 0;
    const std::string sign = is_unsigned ? " unsigned" : "";
    const unsigned fraction = std::min(field.decimals, 6U);
    switch (field.type) {
    case MYSQL_TYPE_TINY: return (field.length == 1 ? "tinyint(1)" : "tinyint") + sign;
    case MYSQL_TYPE_SHORT: return "smallint" + sign;
    case MYSQL_TYPE_INT24: return "mediumint" + sign;
    case MYSQL_TYPE_LONG: return "int" + sign;
    case MYSQL_TYPE_LONGLONG: return "bigint" + sign;
    case MYSQL_TYPE_YEAR: return "year";
    case MYSQL_TYPE_FLOAT: return "float";
    case MYSQL_TYPE_DOUBLE: return "double";
    case MYSQL_TYPE_NEWDECIMAL: {
        const auto digits = field.length - (field.decimals > 0 ? 1 : 0) - (is_unsigned ? 0 : 1);
        return formatted("decimal({},{})",
                         std::clamp<unsigned long>(digits, std::max(field.decimals, 1U), 65),
                         field.decimals);
    }
    case MYSQL_TYPE_DATE: return "date";
    case MYSQL_TYPE_TIME: return formatted("time({})", fraction);
    case MYSQL_TYPE_DATETIME: return formatted("datetime({})", fraction);
    case MYSQL_TYPE_TIMESTAMP: return formatted("timestamp({})", fraction);
    case MYSQL_TYPE_BIT: return formatted("bit({})", field.length);
    case MYSQL_TYPE_JSON: return "json";
    case MYSQL_TYPE_GEOMETRY: return "geometry";
    default: return string_spelling(field);
    }
}

std::vector<Column> columns_of(MYSQL_STMT* statement, const Server& server) {
    return collect(fields_of(statement), [&](const MYSQL_FIELD& field) {
        const auto type = parse_type(spelling_of(field), server);
        if (!type) fail("the type of column {} is not known; cast it in the query", field.name);
        return Column{.name = field.name, .type = *type};
    });
}

}  // namespace

std::unique_ptr<Reader> open_reader(Link& link, const Dialect& dialect, const Scan& scan,
                                    BatchLimits limits) {
    const BoundSql bound = select_statement(dialect, scan);
    Prepared statement = link.prepare(bound.sql);
    link.execute(statement.get(), bound.values);
    return std::make_unique<PacketReader>(link, std::move(statement), delivered_types(scan),
                                          limits);
}

StatementResult open_statement(Link& link, const Dialect& dialect, const Server& server,
                               const BoundSql& bound, BatchLimits limits) {
    // Some statements commit first, and so would leave a read-only transaction.
    link.execute("SET SESSION TRANSACTION READ ONLY");
    Prepared statement = link.prepare(bound.sql);
    // These tell their columns only when they run.
    const bool shows = one_of(upper(tokenize(bound.sql, dialect.can.syntax).at(0).text),
                              {"SHOW", "EXPLAIN", "DESCRIBE", "DESC"});
    if (fields_of(statement.get()).empty() && !shows) fail_no_result();
    link.execute(statement.get(), bound.values);
    const auto columns = columns_of(statement.get(), server);
    if (columns.empty()) fail("the statement gave no rows");
    return {columns,
            std::make_unique<PacketReader>(link, std::move(statement), types_of(columns), limits)};
}

std::vector<Column> describe_query(Link& link, const Server& server, const BoundSql& bound) {
    // Only a run settles the types that depend on parameters.
    const Prepared statement = link.prepare(bound.sql + " LIMIT 0");
    link.execute(statement.get(), bound.values);
    link.check(statement.get(), mysql_stmt_store_result(statement.get()));
    return columns_of(statement.get(), server);
}

}  // namespace rowhaul::mysql
