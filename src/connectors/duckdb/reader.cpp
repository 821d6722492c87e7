#include "connectors/duckdb/reader.hpp"

#include "base/fail.hpp"
#include "connectors/duckdb/text_sql.hpp"
#include "connectors/duckdb/vectors.hpp"

namespace rowhaul::duckdb {
namespace {

std::string select_item(const Dialect& dialect, const Column& column) {
    const Type& type = column.type;
    const std::string name = dialect.quote(column.name);
    if (type.wire == unsupported)
        fail(
            "column {} is {}, whose values have no exact form outside DuckDB; cast it in a "
            "--query, or leave it out",
            column.name, type.native);
    if (type.wire == nested) return text_sql(type, name);
    std::string value = formatted("CAST({} AS {})", name, carrier_of(type).sql);
    if (type.wire != nanoseconds) return value;
    const std::string complaint = formatted(
        "column {} has a time that is finer than microseconds; cast it to VARCHAR", column.name);
    return formatted("CASE WHEN epoch_ns({}) % 1000 <> 0 THEN error({}) ELSE {} END", name,
                     dialect.literal(complaint), value);
}

class ChunkReader : public Reader {
public:
    ChunkReader(Link& link, BoundSql bound, std::vector<Type> types, BatchLimits limits)
        : link_(link),
          types_(std::move(types)),
          builder_(types_, limits),
          bound_(std::move(bound)) {}

    std::optional<Batch> next() override {
        while (!builder_.full() && has_rows()) {
            std::vector<Vector> vectors;
            std::vector<const Vector*> varying;
            vectors.reserve(types_.size());
            for (const Values& column : builder_.columns()) {
                vectors.emplace_back(chunk_.get(), vectors.size());
                if (column.width() == 0) varying.push_back(&vectors.back());
            }
            const std::size_t first = taken_;
            for (; taken_ < rows_ && !builder_.full(); ++taken_) {
                std::size_t bytes = 8 * types_.size();
                for (const Vector* texts : varying)
                    bytes += texts->is_null(taken_) ? 0 : texts->bytes(taken_).size();
                builder_.end_row(bytes);
            }
            for (std::size_t i = 0; i < types_.size(); ++i)
                vectors[i].read(types_[i], first, taken_ - first, builder_.columns()[i]);
        }
        return builder_.empty() ? std::nullopt : std::optional(builder_.finish());
    }

private:
    bool has_rows() {
        if (taken_ < rows_ || has_ended_) return !has_ended_;
        try {
            if (!result_) result_ = link_.stream(bound_);
            chunk_ = result_->fetch();
        } catch (const Error& error) {
            // What a query cannot convert is no row that could be rejected.
            throw Error(link_.has_made_room_after(error) ? ErrorKind::transient
                        : error.blames_a_row()           ? ErrorKind::failed
                                                         : error.kind(),
                        error.what());
        }
        has_ended_ = !chunk_;
        taken_ = 0;
        rows_ = has_ended_ ? 0 : api().data_chunk_get_size(chunk_.get());
        return !has_ended_;
    }

    Link& link_;
    std::vector<Type> types_;
    BatchBuilder builder_;
    BoundSql bound_;
    std::unique_ptr<Result> result_;
    OwnedChunk chunk_;
    std::size_t rows_ = 0;
    std::size_t taken_ = 0;
    bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Reader> open_reader(Link& link, const Dialect& dialect, const Scan& scan,
                                    BatchLimits limits) {
    const Strings items = collect(
        scan.table.columns, [&](const Column& column) { return select_item(dialect, column); });
    return open_reader(link, select_statement(dialect, scan, items), delivered_types(scan), limits);
}

std::unique_ptr<Reader> open_reader(Link& link, const BoundSql& bound, std::vector<Type> types,
                                    BatchLimits limits) {
    return std::make_unique<ChunkReader>(link, bound, std::move(types), limits);
}

}  // namespace rowhaul::duckdb
