#include "formats/text/survey_ahead.hpp"

namespace rowhaul::files {
namespace {

/// Past the next line feed, unless that is far off.
std::optional<std::uint64_t> next_line_start(const FileSet& set, const StoredFile& file,
                                             std::uint64_t from) {
    if (from >= file.size()) return file.size();
    const ByteSource read = file.bytes(set.stop, from, from + set.settings.piece_bytes);
    std::array<char, 4 * kibibyte> block{};
    while (const std::size_t count = read(block)) {
        const auto found = std::string_view(block.data(), count).find('\n');
        if (found != std::string_view::npos) return from + found + 1;
        from += count;
    }
    return std::nullopt;
}

}  // namespace

SurveyAhead::SurveyAhead(const FileSet& set, const StoredFile& file, Records& records,
                         const std::vector<ColumnGuess*>& guesses)
    : records_(records),
      guesses_(guesses),
      continuation_(records.continuation()),
      first_end_(continuation_ ? records.place().offset + set.settings.piece_bytes : UINT64_MAX) {
    auto start = continuation_ ? next_line_start(set, file, first_end_) : std::nullopt;
    if (!start || *start == file.size()) return;
    first_end_ = *start;
    known_ = collect(guesses, std::mem_fn(&ColumnGuess::without_counts));
    while (attempts_.size() + 1 < set.settings.threads && *start < file.size()) {
        const auto end = next_line_start(set, file, *start + set.settings.piece_bytes);
        if (!end) break;
        attempts_.push_back({*start, std::async(std::launch::async, &SurveyAhead::try_piece, this,
                                                TextWindow(file, {*start}, *end, set.stop))});
        start = end;
    }
}

bool SurveyAhead::is_as_known(const ColumnGuess& guess, std::size_t field) const {
    return field < known_.size() && guess.without_counts() == known_[field];
}

std::optional<SurveyAhead::Outcome> SurveyAhead::try_piece(TextWindow text) const {
    const std::string file = text.name();
    Outcome outcome{continuation_(std::move(text), false), known_};
    std::vector<ColumnGuess*> guesses;
    for (ColumnGuess& guess : outcome.guesses) guesses.push_back(&guess);
    Passed passed;
    while (const Record* record = outcome.records->next()) {
        if (!record->fault.empty() || record->fields.size() > guesses.size()) return std::nullopt;
        ColumnGuess::add(guesses, *record, file);
        ++passed.rows;
        passed.bytes += record->text.size();
    }
    for (std::size_t i = 0; i < guesses.size(); ++i) {
        if (!is_as_known(*guesses[i], i)) return std::nullopt;
    }
    outcome.passed = passed;
    return outcome;
}

std::optional<SurveyAhead::Passed> SurveyAhead::pass_over_next() {
    if (attempts_.empty() || attempts_.front().start != records_.place().offset)
        return std::nullopt;
    for (std::size_t i = 0; i < guesses_.size(); ++i) {
        if (!is_as_known(*guesses_[i], i)) return std::nullopt;
    }
    const auto outcome = attempts_.front().outcome.get();
    attempts_.pop_front();
    if (!outcome) return std::nullopt;
    for (std::size_t i = 0; i < guesses_.size(); ++i) guesses_[i]->add_counts(outcome->guesses[i]);
    records_.pass_over(*outcome->records);
    return outcome->passed;
}

}  // namespace rowhaul::files
