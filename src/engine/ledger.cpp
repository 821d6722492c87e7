#include "engine/ledger.hpp"

#include "core/format.hpp"

namespace rowhaul {

void Ledger::create(Connection& target) const {
    target.execute(formatted(
        "CREATE TABLE {0} (subject varchar(16) NOT NULL, chunk {1} NOT NULL, "
        "first_row {1} NOT NULL, "
        "row_count {1}, hash {1}, stored_rows {1}, ends_chunk smallint, "
        "first_id {1}, note {2}, "
        "PRIMARY KEY (subject, chunk, first_row)){3}",
        table(), dialect_.can.big_integer, dialect_.can.long_text, dialect_.can.helper_options));
}

void Ledger::drop(Connection& target) const {
    target.execute(dialect_.drop_if_present(name_));
}

void Ledger::await_writers(Connection& target) const {
    target.begin(Writes::work_tables);
    if (const std::string lock = dialect_.exclude_writers(name_); !lock.empty())
        target.execute(lock);
    target.execute("COMMIT");
}

std::map<std::string, std::string> Ledger::notes(Connection& target) const {
    std::map<std::string, std::string> notes;
    for (const Row& row :
         target.query(formatted("SELECT subject, note FROM {} WHERE chunk < 0", table())))
        notes[row.text(0)] = row.text(1);
    return notes;
}

void Ledger::set_note(Connection& target, const std::string& subject,
                      const std::string& text) const {
    target.execute(
        formatted("DELETE FROM {} WHERE subject = '{}' AND chunk < 0", table(), subject));
    target.execute(adding_note(subject, text));
}

std::string Ledger::adding_note(const std::string& subject, const std::string& text) const {
    return formatted("INSERT INTO {} (subject, chunk, first_row, note) VALUES ('{}', -1, 0, {})",
                     table(), subject, dialect_.literal(text));
}

std::map<std::string, std::vector<Part>> Ledger::parts(Connection& target) const {
    std::map<std::string, std::vector<Part>> parts;
    for (const Row& row :
         target.query(formatted("SELECT chunk, first_row, row_count, hash, stored_rows, "
                                "ends_chunk, first_id, note, subject "
                                "FROM {} WHERE chunk >= 0 ORDER BY subject, chunk, first_row",
                                table()))) {
        const auto count = [&](std::size_t cell) {
            return static_cast<std::uint64_t>(row.integer(cell));
        };
        parts[row.text(8)].push_back({count(0),
                                      count(1),
                                      {count(2), count(3)},
                                      count(4),
                                      row.flag(5),
                                      row.integer(6),
                                      row.text(7)});
    }
    return parts;
}

std::uint64_t Ledger::stored_rows(Connection& target) const {
    return target.query("SELECT sum(stored_rows) FROM " + table()).at(0).integer(0);
}

std::string Ledger::adding(const std::string& subject, const Part& part,
                           bool with_transaction) const {
    return formatted(
        "INSERT INTO {} VALUES ('{}', {}, {}, {}, {}, {}, {:d}, {}, NULL)", table(), subject,
        part.chunk, part.first, part.digest.rows, static_cast<std::int64_t>(part.digest.hash),
        part.stored, part.ends_chunk,
        with_transaction ? dialect_.can.own_transaction : std::to_string(part.first_id));
}

void Ledger::complete(Connection& target, const std::string& subject, const Part& part) const {
    target.execute(
        formatted("UPDATE {} SET row_count = {}, stored_rows = {}, note = {} "
                  "WHERE subject = '{}' AND chunk = {} AND first_row = {}",
                  table(), part.digest.rows, part.stored, dialect_.literal(part.note), subject,
                  part.chunk, part.first));
}

void Ledger::remove(Connection& target, const std::string& subject,
                    std::span<const Part> parts) const {
    for (const Part& part : parts) {
        target.execute(
            formatted("DELETE FROM {} WHERE subject = '{}' AND chunk = {} AND first_row = {}",
                      table(), subject, part.chunk, part.first));
    }
}

void Ledger::forget(Connection& target, const std::string& subject) const {
    target.execute(formatted("DELETE FROM {} WHERE subject = '{}'", table(), subject));
}

}  // namespace rowhaul
