#include "sql/target/resume/checkpoints.hpp"

#include "base/format.hpp"

namespace rowhaul {

void Checkpoints::create(Connection& target) const {
    target.execute(
        formatted("CREATE TABLE {0} (subject varchar(16) NOT NULL, chunk {1} NOT NULL, "
                  "first_row {1} NOT NULL, "
                  "row_count {1}, hash {1}, stored_rows {1}, ends_chunk smallint, "
                  "first_id {1}, note {2}, "
                  "PRIMARY KEY (subject, chunk, first_row)){3}",
                  table(), dialect_.sql_traits.big_integer, dialect_.sql_traits.long_text,
                  dialect_.sql_traits.helper_options));
}

void Checkpoints::drop(Connection& target) const {
    target.execute(dialect_.drop_if_present(name_));
}

void Checkpoints::await_writers(Connection& target) const {
    target.begin(Writes::work_tables);
    target.execute_if_any(dialect_.exclude_writers(name_));
    target.execute("COMMIT");
}

std::map<std::string, std::string> Checkpoints::notes(Connection& target) const {
    std::map<std::string, std::string> notes;
    for (const Row& row :
         target.query(formatted("SELECT subject, note FROM {} WHERE chunk < 0", table())))
        notes[row.text(0)] = row.text(1);
    return notes;
}

void Checkpoints::set_note(Connection& target, const std::string& subject,
                           const std::string& text) const {
    target.execute(
        formatted("DELETE FROM {} WHERE subject = '{}' AND chunk < 0", table(), subject));
    target.execute(adding_note(subject, text));
}

std::string Checkpoints::adding_note(const std::string& subject, const std::string& text) const {
    return formatted("INSERT INTO {} (subject, chunk, first_row, note) VALUES ('{}', -1, 0, {})",
                     table(), subject, dialect_.literal(text));
}

std::map<std::string, std::vector<Checkpoint>> Checkpoints::saved(Connection& target) const {
    std::map<std::string, std::vector<Checkpoint>> saved;
    for (const Row& row :
         target.query(formatted("SELECT chunk, first_row, row_count, hash, stored_rows, "
                                "ends_chunk, first_id, note, subject "
                                "FROM {} WHERE chunk >= 0 ORDER BY subject, chunk, first_row",
                                table()))) {
        const auto count = [&](std::size_t cell) {
            return static_cast<std::uint64_t>(row.integer(cell));
        };
        saved[row.text(8)].push_back({count(0),
                                      count(1),
                                      {count(2), count(3)},
                                      count(4),
                                      row.flag(5),
                                      row.integer(6),
                                      row.text(7)});
    }
    return saved;
}

std::uint64_t Checkpoints::stored_rows(Connection& target) const {
    return target.query("SELECT sum(stored_rows) FROM " + table()).at(0).integer(0);
}

std::string Checkpoints::adding(const std::string& subject, const Checkpoint& checkpoint,
                                bool with_transaction) const {
    return formatted("INSERT INTO {} VALUES ('{}', {}, {}, {}, {}, {}, {:d}, {}, NULL)", table(),
                     subject, checkpoint.chunk, checkpoint.first, checkpoint.digest.rows,
                     static_cast<std::int64_t>(checkpoint.digest.hash), checkpoint.stored,
                     checkpoint.ends_chunk,
                     with_transaction ? dialect_.physical_rows()->own_transaction()
                                      : std::to_string(checkpoint.first_id));
}

void Checkpoints::complete(Connection& target, const std::string& subject,
                           const Checkpoint& checkpoint) const {
    target.execute(
        formatted("UPDATE {} SET row_count = {}, stored_rows = {}, note = {} "
                  "WHERE subject = '{}' AND chunk = {} AND first_row = {}",
                  table(), checkpoint.digest.rows, checkpoint.stored,
                  dialect_.literal(checkpoint.note), subject, checkpoint.chunk, checkpoint.first));
}

void Checkpoints::remove(Connection& target, const std::string& subject,
                         std::span<const Checkpoint> saved) const {
    for (const Checkpoint& checkpoint : saved) {
        target.execute(
            formatted("DELETE FROM {} WHERE subject = '{}' AND chunk = {} AND first_row = {}",
                      table(), subject, checkpoint.chunk, checkpoint.first));
    }
}

void Checkpoints::forget(Connection& target, const std::string& subject) const {
    target.execute(formatted("DELETE FROM {} WHERE subject = '{}'", table(), subject));
}

}  // namespace rowhaul
