#include "connectors/mysql/binlog/stream.hpp"

#include "connectors/mysql/binlog/rendering.hpp"

namespace rowhaul::mysql {
namespace {

/// Finds where transactions begin and end, and gives what they hold to the decoder.
class BinlogStream : public ChangeStream {
public:
    BinlogStream(Link& catalog, const Dialect& dialect, const Connect& connect,
                 const BinlogPosition& from, BinlogDecoder decoder)
        : catalog_(catalog),
          dialect_(dialect),
          decoder_(std::move(decoder)),
          dump_(connect(), from.place),
          prepared_(catalog, connect),
          position_(from),
          order_(from.place.order()),
          gtids_(from.gtids, catalog.is_mariadb()) {}

    LogPause read(ChangeSink& sink) override {
        if (prepared_.is_replaying()) {
            const auto event = prepared_.next();
            event ? decode(*event, sink) : end_group();
        } else {
            const Event event = dump_.next();
            if (event.is_heartbeat()) return at_boundary() ? LogPause::idle : LogPause::inside;
            take(event, sink);
        }
        if (group_ == Group::none && !dump_.is_past_4_gib()) {
            position_.place = dump_.place();
            position_.stamp = dump_.stamp();
            order_ = position_.place.order();
        }
        return at_boundary() ? LogPause::boundary : LogPause::inside;
    }

    LogPosition position() const override {
        BinlogPosition position = position_;
        position.gtids = gtids_.text();
        return position.general();
    }
    std::uint64_t order() const override { return order_; }
    std::chrono::microseconds commit_time() const override {
        return std::chrono::seconds(start_.seconds);
    }
    Coverage coverage(std::size_t table) const override { return decoder_.coverage(table); }

    Images new_images(std::size_t table) const override {
        const auto values = [](const Column& column) { return Values(column.type); };
        return {collect(decoder_.table(table).before, values),
                collect(decoder_.table(table).after, values)};
    }

    Batch render(std::size_t number, bool after, std::vector<Values> images) override {
        const LoggedTable& table = decoder_.table(number);
        Batch batch{.rows = images.empty() ? 0 : images[0].size()};
        for (std::size_t i = 0; i < images.size(); ++i) {
            const Column& column = *table.table.find((after ? table.after : table.before)[i].name);
            auto values =
                rendered(catalog_, dialect_, table.table.name, column, std::move(images[i]));
            if (!values) {
                throw ResyncRequired({number},
                                     "the catalog garbles a label of column " + column.name, true);
            }
            batch.columns.push_back(std::make_shared<Values>(std::move(*values)));
        }
        return batch;
    }

    // The server keeps its log for a time, whoever has read it.
    void acknowledge(const LogPosition&) override {}
    void close(const LogPosition&) override {}

private:
    enum class Group { none, statement, transaction, prepared };

    bool at_boundary() const {
        return group_ == Group::none && !dump_.is_past_4_gib() && !decoder_.is_unsure_at(order_);
    }

    void take(const Event& event, ChangeSink& sink) {
        if (event.begins_group()) return begin_group(event);
        if (event.type == EventType::format && group_ != Group::none)
            fail_malformed("log: a file ends within a transaction");
        if (group_ == Group::prepared) return hold(event);
        const auto query = query_in(event);
        if (query && query->sql == "BEGIN") {
            group_ = Group::transaction;
        } else if (xa_id(query, "START")) {
            begin_prepared();
        } else if (const auto id = xa_id(query, "COMMIT")) {
            prepared_.replay(*id, position_.place);
        } else if (const auto rolled_back = xa_id(query, "ROLLBACK")) {
            prepared_.forget(*rolled_back);
            end_group();
        } else {
            if (group_ == Group::none) decoder_.begin(order_);
            decode(event, sink);
            const bool ends =
                query && (group_ == Group::statement || one_of(query->sql, {"COMMIT", "ROLLBACK"}));
            if (ends || event.type == EventType::commit) end_group();
        }
    }

    void decode(const Event& event, ChangeSink& sink) {
        if (!is_repeat_ || group_ == Group::none) decoder_.decode(event, sink);
    }

    void begin_group(const Event& event) {
        if (group_ != Group::none) fail_malformed("log: a transaction has no end");
        start_ = event;
        start_body_ = event.body;
        start_.body = start_body_;
        // Another server of the topology may have had it at another place.
        is_repeat_ = gtids_.contains(event) && !decoder_.is_unsure_at(order_ + 1);
        decoder_.begin(order_);
        group_ = Group::statement;
        if (event.type != EventType::mariadb_gtid) return;
        constexpr int standalone = 1;
        constexpr int prepares = 64;
        WireReader in(event.body);
        in.bytes(12);
        const int flags = in.byte();
        if ((flags & standalone) == 0) group_ = Group::transaction;
        if ((flags & prepares) != 0) begin_prepared();
    }

    void begin_prepared() {
        group_ = Group::prepared;
        prepared_.begin(position_.place);
    }

    void hold(const Event& event) {
        if (event.type != EventType::xa_prepare) return prepared_.hold(event);
        const std::string id = prepared_.end();
        const bool in_one_phase = WireReader(event.body).byte() != 0;
        in_one_phase ? prepared_.replay(id, position_.place) : end_group();
    }

    void end_group() {
        if (std::exchange(group_, Group::none) != Group::none) gtids_.add(start_);
    }

    Link& catalog_;
    const Dialect& dialect_;
    BinlogDecoder decoder_;
    BinlogDump dump_;
    PreparedTransactions prepared_;
    BinlogPosition position_;
    std::uint64_t order_;
    GtidSet gtids_;
    Group group_ = Group::none;
    Event start_{};
    std::string start_body_;
    bool is_repeat_ = false;
};

}  // namespace

std::unique_ptr<ChangeStream> open_stream(Link& catalog, const Dialect& dialect,
                                          const Connect& connect, const BinlogPosition& from,
                                          BinlogDecoder decoder) {
    return std::make_unique<BinlogStream>(catalog, dialect, connect, from, std::move(decoder));
}

}  // namespace rowhaul::mysql
