#include "http/outlet.hpp"

#include <deque>
#include <future>

#include "core/fail.hpp"
#include "core/units.hpp"
#include "formats/json_rows.hpp"
#include "http/courier.hpp"
#include "values/json.hpp"

namespace rowhaul::http {
namespace {

/// Sends a bounded number of parcels at once. The first fault stops the others' retries.
class Couriers {
public:
    Couriers(const Endpoint& endpoint, std::size_t count, const Consignment& consignment)
        : on_stop_(consignment.stop, [this] { stop_.request_stop(); }) {
        for (std::size_t i = 0; i < count; ++i) couriers_.emplace_back(endpoint, consignment.tally);
    }
    Couriers(const Couriers&) = delete;
    ~Couriers() {
        stop_.request_stop();
        trips_.clear();
    }

    void send(Parcel parcel) {
        if (trips_.size() == couriers_.size()) trips_.pop_front();
        if (stop_.stop_requested()) finish();
        Courier& courier = couriers_[sent_++ % couriers_.size()];
        trips_.push_back(
            std::async(std::launch::async, [this, &courier, carried = std::move(parcel)] {
                try {
                    courier.deliver(carried, stop_.get_token());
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
    std::deque<Courier> couriers_;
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
    Packer(const Endpoint& endpoint, Limits limits, const Consignment& consignment)
        : rows_(consignment.columns, JsonRows::OwnNull::left_out),
          max_rows_(consignment.job.write_batch_rows),
          max_bytes_(limits.request_bytes > 0 ? limits.request_bytes : 8 * mebibyte),
          refuses_large_rows_(limits.request_bytes > 0),
          refuse_(consignment.refuse),
          couriers_(endpoint, limits.concurrency, consignment) {
        const TableName& table = consignment.table;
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
        couriers_.finish();
    }

private:
    void add_object() {
        if (parcel_.body.size() + 1 + object_.size() + closing_.size() > max_bytes_) send();
        parcel_.body.append(parcel_.rows == 0 ? std::string_view(opening_) : ",");
        parcel_.body.append(object_.view());
        if (++parcel_.rows == max_rows_) send();
    }

    void send() {
        if (parcel_.rows == 0) return;
        parcel_.body.append(closing_);
        couriers_.send(std::exchange(parcel_, {}));
    }

    JsonRows rows_;
    std::size_t max_rows_;
    std::size_t max_bytes_;
    bool refuses_large_rows_;
    decltype(Consignment::refuse) refuse_;
    std::string opening_;
    std::string closing_;
    Bytes object_;
    Parcel parcel_;
    Couriers couriers_;
};

class HttpOutlet : public Outlet {
public:
    explicit HttpOutlet(const Job& job)
        : endpoint_(job), limits_{job.request_bytes, std::max(job.concurrency, 1UL)} {}

    const Format& format() const override { return *format_; }
    std::string kind() const override { return "http"; }
    std::string place_of(const TableName&) const override { return endpoint_.address.origin(); }
    std::string key_of(const TableName&) const override {
        return outlet_key(endpoint_.address) + "/" + endpoint_.variant();
    }

    void check_tables(std::span<const TableName> tables) const override {
        if (tables.size() <= 1 || endpoint_.envelope.contains(table_mark)) return;
        fail(
            "{} tables are chosen, and the API could not tell their rows apart; choose one with "
            R"(--table, or name each with --envelope '{{"table": {}, "rows": {}}}')",
            tables.size(), table_mark, rows_mark);
    }

    std::unique_ptr<Encoder> open(const Consignment& consignment) override {
        return std::make_unique<Packer>(endpoint_, limits_, consignment);
    }

private:
    Endpoint endpoint_;
    Limits limits_;
    std::unique_ptr<Format> format_ = json_array_format();
};

}  // namespace

std::unique_ptr<Outlet> open(const Job& job) {
    return std::make_unique<HttpOutlet>(job);
}

std::string outlet_key(const Address& address) {
    return formatted("{}#{:016x}", address.origin(), hash_of(address.path));
}

}  // namespace rowhaul::http
