#include "connectors/clickhouse/locks.hpp"

#include "base/background.hpp"
#include "base/fail.hpp"
#include "base/random.hpp"
#include "connectors/clickhouse/catalog.hpp"
#include "plan/helper_names.hpp"

namespace rowhaul::clickhouse {
namespace {

using namespace std::chrono_literals;

constexpr auto lock_term = 60s;

std::string new_holder() {
    return storage::this_machine() + " " + random_name();
}

TableName lock_table(const LockId& lock) {
    return {lock.database, formatted("{}lock_{}", helper_prefix, lock.id)};
}

/// False if `from` is not its holder.
bool hand_over(Link& link, const TableName& lock, const std::string& from, const std::string& to) {
    try {
        link.execute(from == to
                         ? formatted("ALTER TABLE {} COMMENT COLUMN {} '{}'", qualified_name(lock),
                                     quote_name(to), random_name())
                         : formatted("ALTER TABLE {} ADD COLUMN {} UInt8, DROP COLUMN {}",
                                     qualified_name(lock), quote_name(to), quote_name(from)));
        return true;
    } catch (const ServerError& error) {
        if (!error.is_absence() && !error.is(Code::no_such_column)) throw;
        return false;
    }
}

}  // namespace

LockId lock_id(const Link& link, const TableName& table) {
    const TableName full = in_full(link, table);
    return {full.schema, table_id(full)};
}

std::optional<LockId> lock_behind(const TableName& helper) {
    if (!helper.name.starts_with(helper_prefix)) return std::nullopt;
    const Strings parts = split(helper.name.substr(helper_prefix.size()), '_');
    if (parts.size() < 2 || !one_of(parts[0], {"lock", "draft"})) return std::nullopt;
    return LockId{helper.schema, parts[1]};
}

std::string draft_prefix(const LockId& lock) {
    return formatted("{}draft_{}_", helper_prefix, lock.id);
}

Locks::Locks(Link& link)
    : link_(link), holder_(new_holder()), sign_of_life_(storage::MachineLock::take(holder_)) {}

Locks::~Locks() {
    renewer_ = {};
    if (held_.empty()) return;
    tidy_up(link_, [&](Link& link) {
        // Another may be about to take over one that looks abandoned, so that is taken anew first.
        const bool is_safe =
            sign_of_life_ && std::chrono::system_clock::now() - renewed_ < lock_term / 2;
        const std::string last = new_holder();
        const auto sign = storage::MachineLock::take(last);
        for (const TableName& lock : held_) {
            if (is_safe || hand_over(link, lock, holder_, last))
                link.execute("DROP TABLE IF EXISTS " + qualified_name(lock));
        }
    });
}

std::optional<Locks::Holder> Locks::holder_of(const TableName& lock) {
    const Rows found = link_.query(
        "SELECT create_table_query, now() - metadata_modification_time FROM system.tables WHERE " +
        is_table(lock));
    if (found.empty()) return std::nullopt;
    const std::string definition = found[0].text(0);
    const auto tokens = tokenize(definition, sql_syntax);
    const std::string column = list_items(tokens).at(0)[0].content(sql_syntax);
    return Holder{column, column.starts_with(storage::this_machine())
                              ? !storage::MachineLock::take(column)
                              : found[0].integer(1) <= lock_term.count()};
}

bool Locks::is_held(const LockId& id) {
    const auto holder = holder_of(lock_table(id));
    return holder && holder->is_alive;
}

bool Locks::take(const LockId& id) {
    const TableName lock = lock_table(id);
    if (std::ranges::contains(held_, lock)) return true;
    const auto holder = holder_of(lock);
    if (holder && (holder->is_alive || !hand_over(link_, lock, holder->column, holder_)))
        return false;
    try {
        if (!holder)
            link_.execute(formatted("CREATE TABLE {} ({} UInt8) ENGINE = Null COMMENT 'format 1'",
                                    qualified_name(lock), quote_name(holder_)));
    } catch (const ServerError& error) {
        if (error.is(Code::table_exists)) return false;
        if (!error.is(Code::unknown_database)) throw;
        create_database(link_, id.database);
        return take(id);
    }
    const std::scoped_lock guard(mutex_);
    held_.push_back(lock);
    if (!renewer_.joinable()) {
        renewed_ = std::chrono::system_clock::now();
        renewer_ = std::jthread([this](const std::stop_token& stop) {
            Link link = link_.twin();
            const std::stop_callback ending(stop, [&] { link.interrupt(); });
            while (sleep_unless_stopped(stop, lock_term / 6) && !link_.token().stop_requested()) {
                try {
                    renew(link);
                } catch (const Error&) {
                    // `check` meets it again, if it lasts.
                    continue;
                }
            }
        });
    }
    return true;
}

void Locks::renew(Link& link) {
    const auto started = std::chrono::system_clock::now();
    std::unique_lock guard(mutex_);
    const auto locks = held_;
    guard.unlock();
    for (const TableName& lock : locks) {
        if (!hand_over(link, lock, holder_, holder_))
            fail(ErrorKind::busy,
                 "another run has taken over its tables while this one was held up");
    }
    guard.lock();
    renewed_ = std::max(renewed_, started);
}

void Locks::check() {
    std::unique_lock guard(mutex_);
    if (held_.empty() || std::chrono::system_clock::now() - renewed_ < lock_term / 2) return;
    guard.unlock();
    renew(link_);
}

void Locks::abandon() noexcept {
    const std::scoped_lock guard(mutex_);
    sign_of_life_.reset();
}

}  // namespace rowhaul::clickhouse
