#include "data/batch.hpp"

#include <numeric>

namespace rowhaul {

std::size_t width_of(const Type& type) {
    switch (type.kind) {
    case Kind::boolean: return 1;
    case Kind::float32:
    case Kind::date: return 4;
    case Kind::integer:
    case Kind::float64:
    case Kind::time:
    case Kind::timestamp:
    case Kind::instant: return 8;
    default: return is_packed_decimal(type) ? 16 : 0;
    }
}

Values::Values(std::size_t width) : width_(width) {
    if (width_ != 0) return;
    offsets_.put(std::int64_t{0});
    // Even an empty value is then a piece of a buffer.
    data_.room(0);
}

std::size_t Values::longest() const {
    std::size_t most = 0;
    for (std::size_t row = 0; row < size_; ++row) most = std::max(most, bytes(row).size());
    return most;
}

Values Values::like(const Values& model) {
    // One huge value says little about the next batch.
    constexpr std::size_t most_reserved = 4 << 20;
    Values values(model.width_);
    values.reserve(model.size_, std::min(model.data_.size() * 17 / 16, most_reserved));
    return values;
}

void Values::reserve(std::size_t rows, std::size_t varying_bytes) {
    data_.room(width_ == 0 ? varying_bytes : rows * width_);
    if (width_ == 0) offsets_.room(rows * 8);
}

void Values::push_null() {
    validity_.fill(size_ / 8 + 1 - validity_.size(), '\xff');
    validity_.data()[size_ / 8] &= static_cast<char>(~(1 << (size_ % 8)));
    if (width_ == 0) {
        end_value();
    } else {
        data_.fill(width_, 0);
        ++size_;
    }
}

void Values::push_from(const Values& other, std::size_t row) {
    if (other.is_null(row)) {
        push_null();
    } else if (width_ == 0) {
        data_.append_piece(other.bytes(row));
        end_value();
    } else {
        data_.append(other.raw(row));
        ++size_;
    }
}

std::size_t Batch::memory() const {
    std::size_t total = 0;
    for (const auto& column : columns) total += column->memory();
    return total;
}

Batch Batch::take(std::span<const std::size_t> chosen_rows) const {
    Batch taken{.rows = chosen_rows.size()};
    for (const auto& column : columns) {
        auto values = std::make_shared<Values>(column->width());
        for (const std::size_t row : chosen_rows) values->push_from(*column, row);
        taken.columns.push_back(std::move(values));
    }
    return taken;
}

Batch Batch::slice(std::size_t first, std::size_t count) const {
    std::vector<std::size_t> chosen(count);
    std::iota(chosen.begin(), chosen.end(), first);
    return take(chosen);
}

std::vector<Batch> slice(std::span<const Batch> batches, std::uint64_t first, std::uint64_t count) {
    std::vector<Batch> chosen;
    for (const Batch& batch : batches) {
        const std::uint64_t passed = std::min(first, batch.rows);
        const std::uint64_t taken = std::min(count, batch.rows - passed);
        if (taken > 0) chosen.push_back(taken == batch.rows ? batch : batch.slice(passed, taken));
        first -= passed;
        count -= taken;
    }
    return chosen;
}

std::uint64_t count_rows(std::span<const Batch> batches) {
    std::uint64_t rows = 0;
    for (const Batch& batch : batches) rows += batch.rows;
    return rows;
}

BatchBuilder::BatchBuilder(std::span<const Type> types, BatchLimits limits)
    : columns_(types.begin(), types.end()), limits_(limits), least_row_bytes_(types.size() * 8) {}

Batch BatchBuilder::finish() {
    Batch batch{.rows = std::exchange(rows_, 0)};
    bytes_ = 0;
    for (auto& column : columns_) {
        batch.columns.push_back(std::make_shared<Values>(std::move(column)));
        column = Values::like(*batch.columns.back());
    }
    return batch;
}

}  // namespace rowhaul
