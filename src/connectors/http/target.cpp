#include "connectors/http/target.hpp"

#include <deque>
#include <future>

#include "base/fail.hpp"
#include "base/units.hpp"
#include "connectors/http/retrying_sender.hpp"
#include "data/codecs/json.hpp"
#include "formats/json/writer.hpp"

namespace rowhaul::http {
namespace {

/// Sends a bounded number of parcels at once. The first fault stops the others' retries.
class Senders {
public:
    Senders(const Endpoint& endpoint, std::size_t count, const WriteRequest& request)
        : on_stop_(request.stop, [this] { stop_.request_stop(); }) {
        for (std::size_t i = 0; i < count; ++i) senders_.emplace_back(endpoint, request.sent);
    }
    Senders(const Senders&) = delete;
    ~Senders() {
        stop_.request_stop();
        trips_.clear();
    }

    void send(RequestBody request_body) {
        if (trips_.size() == senders_.size()) trips_.pop_front();
        if (stop_.stop_requested()) finish();
        RetryingSender& sender = senders_[sent_++ % senders_.size()];
        trips_.push_back(
            std::async(std::launch::async, [this, &sender, carried = std::move(request_body)] {
                try {
                    sender.deliver(carried, stop_.get_token());
                } catch (...) {
                    if (stop_.request_stop()) fault_ = std::current_exception();
                }
            }));
    }

    void finish() {
        trips_.clear();
        if (fault_) std::rethrow_exception(fault_);
        check_going(stop_.get_token());
    }

private:
    std::stop_source stop_;
    std::stop_callback<std::function<void()>> on_stop_;
    std::deque<RetryingSender> senders_;
    std::exception_ptr fault_;
    std::size_t sent_ = 0;
    /// Dropping one waits for its end.
    std::deque<std::future<void>> trips_;
};

struct Limits {
    /// Zero if the user has set none.
    std::size_t request_bytes;
    std::size_t concurrency;
};

/// Packs rows into parcels.
class Packer : public Encoder {
public:
    Packer(const Endpoint& endpoint, Limits limits, const WriteRequest& request)
        : rows_(request.columns, JsonRows::OwnNull::left_out),
          max_rows_(request.job.write_batch_rows),
          max_bytes_(limits.request_bytes > 0 ? limits.request_bytes : 8 * mebibyte),
          refuses_large_rows_(limits.request_bytes > 0),
          refuse_(request.refuse),
          senders_(endpoint, limits.concurrency, request) {
        const TableName& table = request.table;
        Bytes name;
        write_json_string(table.schema == "public" ? table.name : table.dotted(), name);
        const std::string_view envelope = endpoint.envelope;
        const auto mark = envelope.find(rows_mark);
        opening_ = replace_all(envelope.substr(0, mark), table_mark, name.view()) + "[";
        closing_ =
            "]" + replace_all(envelope.substr(mark + rows_mark.size()), table_mark, name.view());
    }

    void write(const Batch& batch) override {
        for (std::size_t row = 0; row < batch.rows; ++row) {
            object_.clear();
            rows_.put(batch, row, object_);
            const std::size_t alone = opening_.size() + object_.size() + closing_.size();
            if (alone <= max_bytes_ || !refuses_large_rows_) {
                add_object();
                continue;
            }
            refuse_(batch, row,
                    {ErrorKind::bad_row,
                     formatted("its request would have {} bytes, and --request-bytes allows {}",
                               format_count(alone), format_count(max_bytes_))});
        }
    }

    void finish() override {
        send();
        senders_.finish();
    }

private:
    void add_object() {
        if (request_body_.body.size() + 1 + object_.size() + closing_.size() > max_bytes_) send();
        request_body_.body.append(request_body_.rows == 0 ? std::string_view(opening_) : ",");
        request_body_.body.append(object_.view());
        if (++request_body_.rows == max_rows_) send();
    }

    void send() {
        if (request_body_.rows == 0) return;
        request_body_.body.append(closing_);
        senders_.send(std::exchange(request_body_, {}));
    }

    JsonRows rows_;
    std::size_t max_rows_;
    std::size_t max_bytes_;
    bool refuses_large_rows_;
    decltype(WriteRequest::refuse) refuse_;
    std::string opening_;
    std::string closing_;
    Bytes object_;
    RequestBody request_body_;
    Senders senders_;
};

/// The same for every address with that origin and path, and holds no secret.
std::string place_of_address(const Address& address) {
    return formatted("{}#{:016x}", address.origin(), hash_of(address.path));
}

class HttpTarget : public EncodedTarget {
public:
    explicit HttpTarget(const JobSpec& job)
        : EncodedTarget(json_array_format(), job, place_of_address(parse_address(job.target))),
          endpoint_(job),
          limits_{job.extra.number("request_bytes").value_or(0),
                  job.extra.number("concurrency").value_or(1)} {}

    std::string kind() const override { return "http"; }
    std::string location_of(const TableName&) const override { return endpoint_.address.origin(); }
    std::string place_of(const TableName&) override {
        return place_of_address(endpoint_.address) + "/" + endpoint_.variant();
    }

    void check_tables(std::span<const TableName> tables) const override {
        if (tables.size() <= 1 || endpoint_.envelope.contains(table_mark)) return;
        fail(
            "{} tables are chosen, and the API could not tell their rows apart; choose one with "
            R"(--table, or name each with --envelope '{{"table": {}, "rows": {}}}')",
            tables.size(), table_mark, rows_mark);
    }

    std::unique_ptr<Encoder> open(const WriteRequest& request) override {
        return std::make_unique<Packer>(endpoint_, limits_, request);
    }

private:
    Endpoint endpoint_;
    Limits limits_;
};

}  // namespace

std::shared_ptr<EncodedTarget> open_target(const JobSpec& job) {
    return std::make_shared<HttpTarget>(job);
}

}  // namespace rowhaul::http
