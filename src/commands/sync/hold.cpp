#include "commands/sync/hold.hpp"

#include "base/fail.hpp"
#include "pipeline/report_json.hpp"
#include "plan/helper_names.hpp"

namespace rowhaul {
namespace {

using namespace std::chrono_literals;

TableName turn_lock(const std::string& id) {
    return {"", formatted("{}turn_{}", helper_prefix, id)};
}

class HoldableStream : public ChangeStream {
public:
    HoldableStream(std::unique_ptr<ChangeStream> stream, Sessions& sessions, SyncState sync)
        : stream_(std::move(stream)), sessions_(sessions), sync_(std::move(sync)) {}

    LogPause read(ChangeSink& sink) override {
        if (at_boundary_ && Clock::now() >= next_look_) look();
        if (at_boundary_ && request_) {
            const Approach reached = answered_ == request_->token || !request_->mark
                                         ? Approach::at
                                         : stream_->approach(*request_->mark);
            if (reached != Approach::short_of) return stay(reached);
        }
        is_committed_ = false;
        const LogPause pause = stream_->read(sink);
        at_boundary_ = pause != LogPause::inside;
        return pause;
    }

    LogPosition position() const override { return stream_->position(); }
    std::uint64_t order() const override { return stream_->order(); }
    std::chrono::microseconds commit_time() const override { return stream_->commit_time(); }
    Coverage coverage(std::size_t table) const override { return stream_->coverage(table); }
    Images new_images(std::size_t table) const override { return stream_->new_images(table); }
    Batch render(std::size_t table, bool after, std::vector<Values> images) override {
        return stream_->render(table, after, std::move(images));
    }
    void acknowledge(const LogPosition& position) override { stream_->acknowledge(position); }
    void close(const LogPosition& position) override { stream_->close(position); }

private:
    using Clock = std::chrono::steady_clock;
    static constexpr auto looks_when_free = 250ms;
    static constexpr auto looks_when_held = 20ms;

    void look() {
        if (!target_) target_ = sessions_.open_target();
        const auto started = Clock::now();
        HoldRows rows(target_->state(), sync_);
        if (auto found = rows.request()) request_ = std::move(found);
        // A distant target must not slow the reading down.
        const auto pause =
            looks_when_free + std::min<Clock::duration>(50 * (Clock::now() - started), 2s);
        const bool is_over = request_ && target_->try_lock(turn_lock(sync_.id));
        // Not a ResyncRequired, at which the sync would store its outdated counts of rows.
        if (!answered_.empty() && rows.answer_to(answered_) == Approach::short_of)
            fail(ErrorKind::transient,
                 "a repair has changed the target, so the sync looks at it anew");
        if (is_over) {
            target_->state().write(rows.removal());
            request_.reset();
            answered_.clear();
            target_.reset();
        }
        next_look_ = Clock::now() + (request_ ? looks_when_held : pause);
    }

    LogPause stay(Approach reached) {
        // The next call comes once the target has all that was given.
        if (!std::exchange(is_committed_, true)) return LogPause::needs_acknowledgement;
        if (std::exchange(answered_, request_->token) != request_->token)
            HoldRows(target_->state(), sync_).answer(answered_, reached);
        sessions_.sleep(looks_when_held);
        return LogPause::idle;
    }

    std::unique_ptr<ChangeStream> stream_;
    Sessions& sessions_;
    const SyncState sync_;
    std::shared_ptr<Target> target_;
    Clock::time_point next_look_ = Clock::now() + looks_when_free;
    std::optional<HoldRequest> request_;
    std::string answered_;
    bool at_boundary_ = true;
    bool is_committed_ = false;
};

}  // namespace

TableName sync_lock(const std::string& id) {
    return {"", formatted("{}sync_{}", helper_prefix, id)};
}

void take_turn(Sessions& sessions, Target& target, const std::string& id) {
    while (!target.try_lock(turn_lock(id))) sessions.sleep(20ms);
}

HoldRows::HoldRows(StateStore& store, const SyncState& sync)
    : store_(store),
      schema_(sync.schema),
      request_id_(sync.id + " hold"),
      answer_id_(sync.id + " held") {}

StateRow HoldRows::row(const std::string& id, const std::string& text) const {
    return {.id = id, .state = text, .kind = sync_hold_kind, .schema = schema_};
}

std::optional<StateRow> HoldRows::find(const std::string& id) {
    return store_.find(sync_hold_kind, schema_, id);
}

void HoldRows::ask(const HoldRequest& request) {
    Json json{{"token", request.token}};
    if (request.mark) json["mark"] = {request.mark->end, request.mark->detail};
    store_.write({.stored = {row(request_id_, dump(json))}});
}

std::optional<HoldRequest> HoldRows::request() {
    const auto found = find(request_id_);
    if (!found) return std::nullopt;
    const Json json = Json::parse(found->state);
    HoldRequest request{json.at("token")};
    if (const auto mark = json.find("mark"); mark != json.end())
        request.mark = {mark->at(0), mark->at(1)};
    return request;
}

void HoldRows::answer(const std::string& token, Approach reached) {
    const Json json{{"token", token}, {"exact", reached == Approach::at}};
    store_.write({.stored = {row(answer_id_, dump(json))}});
}

Approach HoldRows::answer_to(const std::string& token) {
    if (const auto found = find(answer_id_)) {
        if (const Json json = Json::parse(found->state); json.at("token") == token)
            return json.at("exact").get<bool>() ? Approach::at : Approach::missed;
    }
    return Approach::short_of;
}

StateChanges HoldRows::removal() const {
    return {.removed = {row(answer_id_), row(request_id_)}};
}

std::unique_ptr<ChangeStream> holdable(std::unique_ptr<ChangeStream> stream, Sessions& sessions,
                                       const SyncState& sync) {
    return std::make_unique<HoldableStream>(std::move(stream), sessions, sync);
}

}  // namespace rowhaul
