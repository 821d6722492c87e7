#pragma once

#include <unordered_map>

#include "data/schema.hpp"
#include "pipeline/script/js_values.hpp"

namespace rowhaul::js {

class RowObjects;

/// What is behind a row object. Its values stay in the batch until a script reads them.
struct Row {
    struct Change {
        JSAtom name;
        /// JS_UNINITIALIZED once it is deleted.
        JSValue value;
    };

    RowObjects* owner;
    /// Its place in the batch. A row that outlives its batch has none, and all its values here.
    std::optional<std::size_t> place;
    std::pmr::vector<Change> changes;

    Change* change(JSAtom name);
};

/// Makes the row objects of each batch. They act as plain objects do.
class RowObjects {
public:
    /// `aliases` are further names by which columns can be read.
    RowObjects(Sandbox& sandbox, std::span<const Column> columns,
               const std::map<std::string, std::size_t>& aliases);
    RowObjects(const RowObjects&) = delete;
    ~RowObjects();

    /// An array of the batch's rows.
    Value open(const Batch& batch);
    /// Gives the rows that the script has kept their own values.
    void close();

    /// Null for any other object.
    static Row* row_of(JSValue object);
    std::span<const JSAtom> names() const { return names_; }
    Handed& handed(std::size_t column) { return makers_[column].handed(); }

private:
    friend struct RowClass;

    Sandbox& sandbox_;
    std::vector<JSAtom> names_;
    std::unordered_map<JSAtom, std::size_t> columns_;
    std::vector<ColumnToJs> makers_;
    Batch batch_;
    /// Null once its object is gone.
    std::vector<Row*> live_;
};

}  // namespace rowhaul::js
