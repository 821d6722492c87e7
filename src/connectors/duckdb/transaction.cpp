#include "connectors/duckdb/transaction.hpp"

#include "base/fail.hpp"

namespace rowhaul::duckdb {

void Transaction::begin(std::size_t most_kept_bytes) {
    most_kept_bytes_ = most_kept_bytes;
    link_.execute({"BEGIN"});
    is_open_ = true;
    link_.file().note_transaction(this, true);
}

void Transaction::end() {
    link_.file().note_transaction(this, false);
    is_open_ = is_stale_ = false;
    written_ = bytes_ = 0;
    done_.clear();
    savepoints_.clear();
}

void Transaction::commit() {
    try {
        run([&] { link_.execute({"COMMIT"}); });
    } catch (const Error&) {
        end();
        throw;
    }
    end();
}

void Transaction::roll_back() {
    end();
    discard();
}

void Transaction::discard() {
    try {
        link_.execute({"ROLLBACK"});
    } catch (const Error& error) {
        // A commit that failed has ended it.
        if (error.is_outside_fault()) throw;
    }
}

void Transaction::replay() {
    if (!can_replay()) fail("DuckDB has undone the transaction, which is too large to repeat");
    discard();
    link_.execute({"BEGIN"});
    for (const Done& done : done_) {
        if (done.write() != done.rows)
            fail(ErrorKind::transient, "another connection changed the rows meanwhile");
    }
    is_stale_ = false;
}

void Transaction::run(const std::function<void()>& work) {
    while (true) {
        try {
            if (is_stale_) replay();
            return work();
        } catch (const Error& error) {
            const bool was_replaying = std::exchange(is_stale_, is_open_);
            if (link_.has_made_room_after(error)) {
                // After a fatal error, only a new instance will do.
                if (can_replay() && error.kind() != ErrorKind::transient) continue;
                throw Error(ErrorKind::transient, error.what());
            }
            // The row at hand is not to blame for what went well before.
            if (was_replaying && error.blames_a_row())
                throw Error(ErrorKind::transient, error.what());
            throw;
        }
    }
}

std::uint64_t Transaction::write(Write write, std::size_t bytes) {
    std::uint64_t rows = 0;
    run([&] { rows = write(); });
    if (!is_open_) return rows;
    bytes_ += bytes;
    if (can_replay() && bytes_ <= most_kept_bytes_) {
        done_.push_back({std::move(write), rows});
    } else {
        done_.clear();
    }
    ++written_;
    return rows;
}

void Transaction::return_to_savepoint() {
    is_stale_ |= written_ > savepoints_.back();
    if (!is_stale_) return;
    if (!can_replay()) fail("DuckDB has no savepoints");
    written_ = savepoints_.back();
    done_.resize(written_);
}

}  // namespace rowhaul::duckdb
