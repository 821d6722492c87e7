#include "pipeline/script/output.hpp"

namespace rowhaul::js {
namespace {

class OutputReader : public Reader {
public:
    OutputReader(std::shared_ptr<const Output> output, std::vector<OutputChoice> choices)
        : output_(std::move(output)),
          choices_(std::move(choices)),
          columns_(collect(choices_, &OutputChoice::column)) {}

    std::optional<Batch> next() override {
        auto entry = output_->spool.read(offset_, columns_);
        if (!entry) return std::nullopt;
        Batch batch{.rows = entry->rows};
        for (std::size_t i = 0; i < choices_.size(); ++i) {
            Piece& piece = entry->pieces[i];
            if (!piece.values) {
                auto nulls = std::make_shared<Values>(0);
                while (nulls->size() < batch.rows) nulls->push_null();
                piece = {true, std::move(nulls)};
            }
            batch.columns.push_back(
                output_->columns[columns_[i]].converted(piece, choices_[i].new_type));
        }
        return batch;
    }

private:
    std::shared_ptr<const Output> output_;
    std::vector<OutputChoice> choices_;
    std::vector<std::size_t> columns_;
    std::uint64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_reader(std::shared_ptr<const Output> output,
                                    std::vector<OutputChoice> choices) {
    return std::make_unique<OutputReader>(std::move(output), std::move(choices));
}

}  // namespace rowhaul::js
