#include "connectors/postgres/row_encoder.hpp"

#include "connectors/postgres/numeric.hpp"
#include "connectors/postgres/types.hpp"
#include "data/codecs/calendar.hpp"

namespace rowhaul::postgres {
namespace {

template <class T>
char* store_field(char* at, T value) {
    store(at, std::byteswap(std::int32_t{sizeof value}));
    store(at + 4, std::byteswap(value));
    return at + 4 + sizeof value;
}

}  // namespace

RowEncoder::RowEncoder(std::span<const Type> fields, std::size_t undecoded)
    : field_count_(static_cast<std::int16_t>(fields.size())) {
    if (undecoded > 0) {
        lanes_.push_back(
            {{}, Form::fields, [](const Type&, const Values& rows, std::size_t row, Bytes& out) {
                 out.append(rows.bytes(row));
             }});
    }
    for (const Type& type : fields.subspan(undecoded))
        lanes_.push_back({type, form_of(type), encoder_for(type)});
}

RowEncoder::Form RowEncoder::form_of(const Type& type) {
    if (encoder_for(type) == encoder_for({.kind = Kind::opaque})) return Form::bytes;
    switch (type.wire) {
    case int4: return Form::int32;
    case int8:
    case float8: return Form::int64;
    case date: return Form::date;
    case numeric: return is_packed_decimal(type) ? Form::numeric : Form::other;
    default: return Form::other;
    }
}

void RowEncoder::encode_apart(const Batch& batch, std::size_t row, Bytes& out,
                              const std::function<void(std::string_view)>& send) const {
    out.put_big_endian(field_count_);
    for (std::size_t column = 0; column < lanes_.size(); ++column) {
        const Lane& lane = lanes_[column];
        const Values& values = batch[column];
        const bool is_jsonb = lane.form == Form::other && lane.type.wire == jsonb;
        const bool is_plain = lane.form == Form::bytes || lane.form == Form::fields || is_jsonb;
        if (values.is_null(row)) {
            out.put(std::int32_t{-1});
        } else if (!is_plain || values.bytes(row).size() < 32 * kibibyte) {
            lane.encode(lane.type, values, row, out);
        } else {
            if (lane.form != Form::fields)
                put_length(values.bytes(row).size() + (is_jsonb ? 1 : 0), out);
            if (is_jsonb) out.put('\1');
            send(values.bytes(row));
        }
    }
}

std::size_t RowEncoder::encode(const Batch& batch, std::size_t row, Bytes& out,
                               std::size_t enough) const {
    // No field that is written in place takes more than a length and a short copy.
    const std::size_t row_room = 2 + lanes_.size() * (4 + Bytes::short_copy);
    const std::span lanes(lanes_);
    const std::span columns(batch.columns);
    for (; row < batch.rows && out.size() < enough; ++row) {
        char* at = out.room(row_room);
        store(at, std::byteswap(field_count_));
        at += 2;
        for (std::size_t column = 0; column < lanes.size(); ++column) {
            const Lane& lane = lanes[column];
            const Values& values = *columns[column];
            if (values.is_null(row)) {
                store(at, std::int32_t{-1});
                at += 4;
                continue;
            }
            switch (lane.form) {
            case Form::int32:
                at = store_field(at, static_cast<std::int32_t>(values.at<std::int64_t>(row)));
                continue;
            case Form::int64: at = store_field(at, values.at<std::int64_t>(row)); continue;
            case Form::date: {
                const auto day = values.at<std::int32_t>(row);
                at = store_field<std::int32_t>(at, is_infinite(day) ? day : day - epoch_days);
                continue;
            }
            case Form::numeric: {
                const auto number = values.at<Int128>(row);
                if (!is_small_numeric(number)) break;
                at = store_small_numeric(at, static_cast<std::int64_t>(number), lane.type.scale);
                continue;
            }
            case Form::bytes: {
                const auto bytes = values.bytes(row);
                if (bytes.size() > Bytes::short_copy) break;
                store(at, std::byteswap(static_cast<std::int32_t>(bytes.size())));
                at = Bytes::copy_short(at + 4, bytes);
                continue;
            }
            default: break;
            }
            out.end_at(at);
            lane.encode(lane.type, values, row, out);
            at = out.room(row_room);
        }
        out.end_at(at);
    }
    return row;
}

}  // namespace rowhaul::postgres
