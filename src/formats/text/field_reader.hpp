#pragma once

#include "data/text_form.hpp"
#include "formats/text/column_guess.hpp"

namespace rowhaul::files {

/// Marks, in `Type::wire`, a type that was told from text.
enum Origin : std::uint32_t { of_csv = 1, of_json };

/// See Dialect::reading_type. A column whose values are not all of the wanted kind is read as text,
/// with that kind as its `element`. Each value that is of the kind is then put in its text form,
/// and the target refuses the others one by one.
Type reading_type(const Type& inferred, const Type& column);
/// The text in which `verify` compares a column that is read as `kind`.
Type printed_text_type(Kind kind);

/// Turns one column's fields into values.
class FieldReader {
public:
    /// Fails if the type needs a spelling that is in doubt.
    FieldReader(Type type, const Spelling& spelling);

    /// False if the field is not of the type that was told from it before.
    bool push(const Field& field, Values& out);

private:
    bool push_plain(const Field& field, Values& out) const;
    /// Nothing for a field that is empty.
    std::optional<std::string_view> respelt(const Field& field);

    Type type_;
    /// What the text stands for.
    Kind kind_;
    Parser parse_;
    char mark_;
    DateOrder order_;
    Bytes scratch_;
};

}  // namespace rowhaul::files
