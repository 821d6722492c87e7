#include "sql/target/merge/listed_rows.hpp"

#include "sql/target/merge/staged_rows.hpp"

namespace rowhaul {

ListedRows::ListedRows(Connection& target, const TablePlan& plan,
                       const std::vector<Column>& columns)
    : target_(target),
      dialect_(target.dialect()),
      plan_(plan),
      names_{{{"", plan.work.name + "_x"}, {"", plan.work.name + "_y"}}} {
    const auto stored =
        collect(columns, [&](const Column& column) { return *plan.target.find(column.name); });
    for (const TableName& name : names_)
        target.execute(dialect_.create_staging(name, stored, true));
    // Later, it would commit.
    if (!dialect_.can.transactional_ddl) index();
    Destination destination{.table = names_[0], .columns = columns};
    destination.columns.push_back(dialect_.written_position());
    writer_ = target.write(destination);
}

void ListedRows::index() {
    for (const TableName& name : names_) prepare_staging(target_, name, plan_.key);
}

void ListedRows::add(Batch rows) {
    if (rows.rows == 0) return;
    const std::scoped_lock lock(mutex_);
    auto positions = std::make_shared<Values>(sizeof rows_);
    while (positions->size() < rows.rows) positions->push(rows_++);
    rows.columns.push_back(std::move(positions));
    waiting_.push_back(std::move(rows));
    if (waiting_.size() == 100 || count_rows(waiting_) >= 5000) flush();
}

void ListedRows::flush() {
    if (!waiting_.empty()) writer_->write(std::exchange(waiting_, {}));
}

void ListedRows::spare_staged() {
    flush();
    rows_ -= target_.execute(
        dialect_.delete_matching({.name = names_[0]}, plan_.staging_table, plan_.key, ""));
}

void ListedRows::finish() {
    flush();
    target_.execute(formatted("INSERT INTO {} SELECT * FROM {}", dialect_.qualified(names_[1]),
                              dialect_.qualified(names_[0])));
    if (dialect_.can.transactional_ddl) index();
}

void ListedRows::drop() {
    for (const TableName& name : names_) target_.execute(dialect_.drop_temporary(name));
}

std::string ListedRows::name_for(const std::string& row) const {
    return dialect_.qualified(names_.at(row == "_c" ? 1 : 0));
}

std::string ListedRows::has_key_of(const std::string& row) const {
    return dialect_.is_among(
        row, plan_.key, formatted("SELECT {} FROM {}", dialect_.list(plan_.key), name_for(row)));
}

}  // namespace rowhaul
