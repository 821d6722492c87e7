#pragma once

#include "api/format.hpp"
#include "api/source_parts.hpp"
#include "commands/select/split_reader.hpp"
#include "data/convert.hpp"
#include "pipeline/sessions.hpp"
#include "rowhaul/select.hpp"

namespace rowhaul {

/// A query's rows, in the types of a format.
class RunningStatement {
public:
    RunningStatement(const Query& query, const Format& format, const std::stop_token& cancel);
    RunningStatement(const RunningStatement&) = delete;
    ~RunningStatement();

    /// As the source gives them, and as the batches hold them.
    const std::vector<Column>& source_columns() const { return result_.columns; }
    const std::vector<Column>& columns() const { return columns_; }
    std::optional<Batch> next();
    /// Once this stops, `next` throws.
    std::stop_token token() const { return sessions_.token(); }

private:
    /// Runs `action`. A fault that comes of being stopped gives way to the reason for that.
    template <class Action>
    auto guarded(const Action& action);
    void connect();
    void start();
    void choose_types(const Format& format);
    Batch converted(const Batch& batch) const;

    Query query_;
    Cancellation cancellation_;
    Sessions sessions_;
    Sources readers_;
    /// Set if there are several readers.
    std::vector<Scan> ranges_;
    StatementResult result_;
    std::vector<Column> columns_;
    std::vector<ColumnConverter> converters_;
    std::uint64_t rows_ = 0;
    bool ended_ = false;
};

/// The statement, with its rows in Arrow's types.
std::unique_ptr<RunningStatement> start_for_arrow(const Query& query,
                                                  const std::stop_token& cancel);

/// Writes all of the query's rows in the format.
void write_rows(const Query& query, const Format& format, const ByteSink& sink,
                const std::stop_token& cancel);

}  // namespace rowhaul
