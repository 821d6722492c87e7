#include "app/hosting/running_select.hpp"

#include <utility>

#include "base/fail.hpp"
#include "data/arrow/field.hpp"
#include "data/arrow/to_arrow.hpp"
#include "pipeline/report_json.hpp"

namespace rowhaul::hosting {
namespace {

using namespace std::chrono_literals;

std::optional<Error> failure_in(const std::string& report) {
    const Json json = Json::parse(report);
    if (!json.contains("error")) return std::nullopt;
    const auto name = json.value("error_kind", json.at("status").get<std::string>());
    auto kind = ErrorKind::failed;
    for (int i = 0; i <= std::to_underlying(ErrorKind::timeout); ++i) {
        if (to_string(static_cast<ErrorKind>(i)) == name) kind = static_cast<ErrorKind>(i);
    }
    return Error(kind, json.at("error").get<std::string>());
}

/// Without it, pandas makes floats of integers that have a NULL among them, and so rounds them.
std::string pandas_metadata(const std::vector<Column>& columns) {
    Json integers = Json::array();
    for (const Column& column : columns) {
        const std::string& native = column.type.native;
        if (!one_of(native, {"int64", "uint64"}) ||
            std::ranges::count(columns, column.name, &Column::name) > 1)
            continue;
        integers.push_back({{"name", column.name},
                            {"field_name", column.name},
                            {"pandas_type", native},
                            {"numpy_type", native == "int64" ? "Int64" : "UInt64"},
                            {"metadata", nullptr}});
    }
    if (integers.empty()) return {};
    return bridge::metadata_with("pandas", dump({{"index_columns", Json::array()},
                                                 {"column_indexes", Json::array()},
                                                 {"columns", integers}}));
}

[[noreturn]] void fail_read_already() {
    fail(ErrorKind::usage, "these rows have been read already; call select again");
}

/// One of a statement's streams. Some consumers take one for its schema, and another for the rows.
struct Consumer {
    explicit Consumer(std::shared_ptr<RunningSelect> of) : rows(std::move(of)) {}
    Consumer(const Consumer&) = delete;
    ~Consumer() { rows->leave(this); }

    std::shared_ptr<RunningSelect> rows;
};

}  // namespace

bridge::Owned<ArrowSchema> arrow_schema(const Columns& columns) {
    return bridge::export_schema(*columns, pandas_metadata(*columns));
}

bridge::Owned<ArrowArray> ArrowBatch::array() const {
    return bridge::export_batch(*columns, batch);
}

bridge::Owned<ArrowArrayStream> ArrowBatch::stream() const {
    return bridge::make_stream(std::bind_front(arrow_schema, columns),
                               [rest = std::optional(*this)]() mutable {
                                   return std::exchange(rest, {}).transform(&ArrowBatch::array);
                               });
}

RunningSelect::RunningSelect(Request request, std::function<void()> check_host)
    : command_(std::move(request)),
      check_host_(std::move(check_host)),
      next_check_(Clock::now() + 50ms) {
    try {
        const auto first = await();
        if (const auto* report = std::get_if<std::string>(&first))
            throw failure_in(*report).value();
        columns_ = std::get<Columns>(first);
    } catch (...) {
        close();
        throw;
    }
}

RunningCommand::Event RunningSelect::await() {
    while (true) {
        if (Clock::now() >= next_check_) {
            check_host_();
            next_check_ = Clock::now() + 50ms;
        }
        if (auto event = command_.wait_until(next_check_)) return std::move(*event);
    }
}

std::optional<ArrowBatch> RunningSelect::next() {
    if (command_.is_inherited())
        fail(ErrorKind::usage, "these rows are the parent's; call select again after a fork");
    try {
        const std::scoped_lock lock(mutex_);
        if (!ended_) {
            auto event = await();
            if (auto* batch = std::get_if<Batch>(&event))
                return ArrowBatch{columns_, std::move(*batch)};
            ended_ = true;
            failure_ = failure_in(std::get<std::string>(event));
        }
        if (failure_) throw Error(*failure_);
        return std::nullopt;
    } catch (...) {
        close();
        throw;
    }
}

void RunningSelect::close() {
    if (command_.is_inherited()) return;
    command_.cancel();
    const std::scoped_lock lock(mutex_);
    if (!ended_) failure_.emplace(ErrorKind::usage, "these rows have been closed");
    while (!ended_) {
        const auto event = command_.wait_until(Clock::now() + 1s);
        ended_ = event && std::holds_alternative<std::string>(*event);
    }
}

void RunningSelect::check_unread() const {
    if (consumer_ != nullptr) fail_read_already();
}

void RunningSelect::claim(const void* consumer) {
    const void* before = nullptr;
    if (!consumer_.compare_exchange_strong(before, consumer) && before != consumer)
        fail_read_already();
}

void RunningSelect::leave(const void* consumer) {
    // Its address may be given out again.
    if (consumer_.compare_exchange_strong(consumer, &consumer_)) close();
}

bridge::Owned<ArrowArrayStream> arrow_stream(std::shared_ptr<RunningSelect> rows,
                                             void (*waiting)(const std::function<void()>&)) {
    rows->check_unread();
    auto schema = std::bind_front(arrow_schema, rows->columns());
    const auto next = [consumer = std::make_shared<Consumer>(std::move(rows)), waiting] {
        consumer->rows->claim(consumer.get());
        std::optional<ArrowBatch> batch;
        waiting([&] { batch = consumer->rows->next(); });
        return batch.transform(&ArrowBatch::array);
    };
    return bridge::make_stream(std::move(schema), next);
}

}  // namespace rowhaul::hosting
