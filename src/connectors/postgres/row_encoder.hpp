#pragma once

#include <functional>

#include "connectors/postgres/codec.hpp"

namespace rowhaul::postgres {

/// Writes rows of binary COPY. The commonest types are written here, without a call for each value;
/// the bytes are those of their encoders.
class RowEncoder {
public:
    /// A batch's first column holds the first `undecoded` fields, if any.
    RowEncoder(std::span<const Type> fields, std::size_t undecoded);

    /// From `row` on, until `out` has `enough` bytes. Returns the next row.
    std::size_t encode(const Batch& batch, std::size_t row, Bytes& out, std::size_t enough) const;

    /// One row, whose long values go to `send` as they are, each after what is in `out`.
    void encode_apart(const Batch& batch, std::size_t row, Bytes& out,
                      const std::function<void(std::string_view)>& send) const;

private:
    enum class Form { int32, int64, date, numeric, bytes, fields, other };
    struct Lane {
        Type type;
        Form form;
        Encoder encode;
    };

    static Form form_of(const Type& type);

    std::int16_t field_count_;
    std::vector<Lane> lanes_;
};

}  // namespace rowhaul::postgres
