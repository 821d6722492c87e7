#pragma once

#include <functional>

#include "connectors/duckdb/link.hpp"

namespace rowhaul::duckdb {

/// Gives a connection the savepoints that DuckDB lacks. There, any fault undoes the whole
/// transaction, so this keeps what was done, and does it again.
class Transaction {
public:
    /// Returns how many rows it changed.
    using Write = std::function<std::uint64_t()>;

    explicit Transaction(Link& link) : link_(link) {}
    Transaction(const Transaction&) = delete;
    ~Transaction() { end(); }

    /// Beyond `most_kept_bytes` it can no longer be repeated.
    void begin(std::size_t most_kept_bytes);
    void commit();
    void roll_back();
    /// Also outside a transaction. One that fails leaves no trace. `bytes` is what it holds on to.
    std::uint64_t write(Write write, std::size_t bytes);
    /// Runs what needs no repeating, after all that the transaction has done.
    void run(const std::function<void()>& work);

    void set_savepoint() { savepoints_.push_back(written_); }
    void return_to_savepoint();
    void release_savepoint() { savepoints_.pop_back(); }

private:
    struct Done {
        Write write;
        std::uint64_t rows = 0;
    };

    void discard();
    void replay();
    void end();
    bool can_replay() const { return done_.size() == written_; }

    Link& link_;
    bool is_open_ = false;
    /// DuckDB's own transaction has failed, or holds more than it should.
    bool is_stale_ = false;
    std::size_t written_ = 0;
    /// All of them, or none once they are too large to keep.
    std::vector<Done> done_;
    std::size_t bytes_ = 0;
    std::size_t most_kept_bytes_ = 0;
    std::vector<std::size_t> savepoints_;
};

}  // namespace rowhaul::duckdb
