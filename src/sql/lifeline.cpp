#include "sql/lifeline.hpp"

#include <map>
#include <set>

#include "base/background.hpp"
#include "rowhaul/error.hpp"

namespace rowhaul {

using namespace std::chrono_literals;

const LifelineSql mysql_lifeline{
    .own_id = "SELECT CONNECTION_ID()",
    .vouch = "SELECT GET_LOCK('rowhaul alive $id', 0)",
    .mark = "SELECT GET_LOCK('rowhaul marked $id', 0)",
    .abandoned =
        "SELECT ID FROM information_schema.PROCESSLIST WHERE COMMAND <> 'Sleep' AND DB = "
        "DATABASE() AND USER = SUBSTRING_INDEX(USER(), '@', 1) AND IS_USED_LOCK(CONCAT('rowhaul "
        "marked ', ID)) = ID AND IS_FREE_LOCK(CONCAT('rowhaul alive ', ID))",
    .kill = "KILL $id"};

const LifelineSql postgres_lifeline{
    .own_id =
        "SELECT pg_backend_pid() WHERE "
        "coalesce(current_setting('client_connection_check_interval', true), '0') = '0'",
    .vouch = "SELECT pg_try_advisory_lock_shared(1919907681, $id)",
    .mark = "SELECT pg_try_advisory_lock_shared(1919907693, $id)",
    .abandoned =
        "WITH held AS (SELECT classid, objid, pid FROM pg_locks WHERE locktype = 'advisory' AND "
        "objsubid = 2) SELECT pid FROM held JOIN pg_stat_activity USING (pid) WHERE classid = "
        "1919907693 AND state = 'active' AND datname = current_database() AND usename = "
        "session_user AND objid NOT IN (SELECT objid FROM held WHERE classid = 1919907681)",
    .kill = "SELECT pg_terminate_backend($id)"};

struct LifelineState {
    std::mutex mutex;
    std::condition_variable changed;
    std::set<std::string> wanted;
    /// Whether each session that has been tried is vouched for.
    std::map<std::string, bool> answers;
    bool closed = false;
};

namespace {

/// A live run mends a broken lifeline within about one beat, and is given two.
constexpr auto lifeline_beat = 1s;

std::string with_id(std::string_view sql, const std::string& id) {
    return replace_all(sql, "$id", id);
}

/// Returns once they have let go of their locks, and whether there were any.
bool end_abandoned(const Lifeline::Query& query, const LifelineSql& sql) {
    const auto find = [&] { return first_cells(query(std::string(sql.abandoned))); };
    Strings suspects = find();
    if (suspects.empty()) return false;
    const auto proven = std::chrono::steady_clock::now() + 2 * lifeline_beat;
    while (!suspects.empty()) {
        std::this_thread::sleep_for(50ms);
        const Strings found = find();
        std::erase_if(suspects, [&](const std::string& id) {
            if (!std::ranges::contains(found, id)) return true;
            try {
                if (std::chrono::steady_clock::now() > proven) query(with_id(sql.kill, id));
                return false;
            } catch (const Error&) {
                // It has just ended, or is not ours to end.
                return true;
            }
        });
    }
    return true;
}

void vouch_until_closed(LifelineState& state, const Lifeline::Query& query,
                        const LifelineSql& sql) {
    std::set<std::string> held;
    for (std::unique_lock lock(state.mutex); !state.closed;) {
        const auto wanted = state.wanted;
        lock.unlock();
        if (held.size() == wanted.size()) query("SELECT 1");
        for (const std::string& id : wanted) {
            if (!held.contains(id) && query(with_id(sql.vouch, id)).at(0).flag(0)) held.insert(id);
        }
        lock.lock();
        for (const std::string& id : wanted) state.answers[id] = held.contains(id);
        state.changed.notify_all();
        state.changed.wait_for(lock, lifeline_beat,
                               [&] { return state.closed || state.wanted != wanted; });
    }
}

void keep_lifeline(LifelineState& state, const Lifeline::Open& open, const LifelineSql& sql) {
    for (bool was_up = false;;) {
        try {
            const auto query = open();
            // A dead run's index may still be growing, although its locks are free.
            if (!was_up) end_abandoned(query, sql);
            was_up = true;
            vouch_until_closed(state, query, sql);
            return;
        } catch (const Error&) {
            // A server that has no connection to spare costs only the takeover.
            std::unique_lock lock(state.mutex);
            for (const std::string& id : state.wanted) state.answers[id] = false;
            state.closed |= !was_up;
            state.changed.notify_all();
            if (state.changed.wait_for(lock, 200ms, [&] { return state.closed; })) return;
        }
    }
}

}  // namespace

struct Lifeline::Keeper {
    Keeper(const Open& open, const LifelineSql& sql)
        : ended(
              in_background([shared = state, open, &sql] { keep_lifeline(*shared, open, sql); })) {}
    Keeper(const Keeper&) = delete;
    ~Keeper() {
        {
            const std::scoped_lock lock(state->mutex);
            state->closed = true;
        }
        state->changed.notify_all();
        // A server that does not answer must not hold up the end.
        ended.wait_for(100ms);
    }

    std::shared_ptr<LifelineState> state = std::make_shared<LifelineState>();
    std::future<void> ended;
};

bool Lifeline::Session::try_lock(const std::function<bool()>& lock) {
    if (!lifeline_) return lock();
    const auto query = [&](const std::string& sql) { return connection_.query(sql); };
    if (!lock() && !(end_abandoned(query, lifeline_->sql_) && lock())) return false;
    enrol(true);
    return true;
}

void Lifeline::Session::enrol(bool starts_keeper) {
    if (keeper_ || settled_) return;
    if (id_.empty())
        id_ = join(first_cells(connection_.query(std::string(lifeline_->sql_.own_id))), "");
    settled_ = id_.empty();
    const std::scoped_lock lock(lifeline_->mutex_);
    keeper_ = lifeline_->keeper_.lock();
    if (settled_ || (!keeper_ && !starts_keeper)) return;
    if (!keeper_)
        lifeline_->keeper_ = keeper_ = std::make_shared<Keeper>(lifeline_->open_, lifeline_->sql_);
    LifelineState& state = *keeper_->state;
    const std::scoped_lock changing(state.mutex);
    state.wanted.insert(id_);
    state.changed.notify_all();
}

void Lifeline::Session::before(std::string_view sql) {
    if (!lifeline_ || settled_) return;
    if (sql.starts_with("ALTER ") || sql.starts_with("CREATE INDEX ") ||
        sql.starts_with("CREATE UNIQUE "))
        enrol(false);
    if (!keeper_) return;
    settled_ = true;
    LifelineState& state = *keeper_->state;
    std::unique_lock lock(state.mutex);
    while (!state.changed.wait_for(lock, 250ms,
                                   [&] { return state.closed || state.answers.contains(id_); })) {
        lock.unlock();
        // This throws once the run is stopped.
        connection_.query("SELECT 1");
        lock.lock();
    }
    const bool vouched = !state.closed && state.answers.at(id_);
    lock.unlock();
    if (vouched) connection_.query(with_id(lifeline_->sql_.mark, id_));
}

}  // namespace rowhaul
