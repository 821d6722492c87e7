#pragma once

#include "data/check.hpp"
#include "pipeline/script/scalar.hpp"

namespace rowhaul::js {

/// One batch of a column: in the type that the column was read in, or else as text forms.
struct Piece {
    bool as_text = false;
    std::shared_ptr<const Values> values;
};

/// For each returned row, its place in the batch, if it is one of the batch's own objects.
using Origins = std::span<const std::optional<std::size_t>>;

/// A column of what a script returns. Its type is known only once all rows have been seen.
class OutputColumn {
public:
    /// `read_as` is nothing for a column that the script adds.
    OutputColumn(std::string name, std::optional<Type> read_as);

    const std::string& name() const { return name_; }
    bool has_nulls() const { return has_nulls_; }
    /// The script has set it in some row.
    bool is_changed() const { return changed_; }

    /// Throws a `bad_row` if it cannot take the value.
    void check(const Scalar& value) const;
    /// Rows come in ascending order.
    void set(std::size_t row, const Scalar& value);
    /// Ends a batch. Rows that were not set have their value in `read`, if any, or else NULL.
    Piece finish(Origins origins, bool in_order, const std::shared_ptr<const Values>& read,
                 const Handed& handed);
    /// Notes that rows before its first appearance have no value in it.
    void start_late() { has_nulls_ = true; }

    /// A type for all its values, or nothing if it keeps the one it was read in. `wanted` is the
    /// type of the target's column, if that is settled.
    std::optional<Type> new_type(const Type* wanted) const;
    /// A piece's values in the type that `new_type` gave.
    std::shared_ptr<const Values> converted(const Piece& piece,
                                            const std::optional<Type>& new_type) const;

private:
    struct Cell {
        std::size_t row;
        std::optional<Kind> kind;
        bool floating;
    };

    bool takes(Kind kind, std::string_view text, Values& trial) const;
    bool is_spelt_as_read(Kind kind, std::string_view text, Values& trial);
    bool means_as_read(Kind kind, std::string_view text, Values& trial) const;
    void note_misfit(Kind kind, std::string_view text, Values& trial);
    void push_dynamic(const Cell& cell, std::string_view text, const Handed& handed, Values& out);
    void push_text(const Values& values, std::size_t row, Values& out) const;
    std::shared_ptr<Values> as_text(const Values& values) const;
    std::optional<Type> new_dynamic_type() const;

    std::string name_;
    std::optional<Type> read_as_;
    bool decimals_as_numbers_;
    std::vector<Cell> cells_;
    Values texts_{0};
    Bytes scratch_;

    Kinds kinds_ = 0;
    Kinds handed_ = 0;
    bool has_nulls_ = false;
    bool changed_ = false;
    /// Some value is not one of the read type as that spells it; and all mean one.
    bool has_misfits_ = false;
    bool misfits_convert_ = true;
    bool strings_are_numbers_ = true;
    bool has_big_integers_ = false;
};

}  // namespace rowhaul::js
