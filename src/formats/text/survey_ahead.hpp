#pragma once

#include <deque>
#include <future>

#include "formats/file_table.hpp"
#include "formats/text/column_guess.hpp"

namespace rowhaul::files {

/// Surveys the pieces that follow the one being read, each on a thread of its own.
///
/// Nearly every piece of a large file tells nothing new. A thread shows that on a copy of the
/// guesses, and its piece is then passed over. Any other piece is left to be read in its turn: one
/// with a bad line, a new key or a wider value, and one that starts or ends within quotes. So the
/// outcome is that of reading from start to end.
class SurveyAhead {
public:
    struct Passed {
        std::uint64_t rows = 0;
        std::uint64_t bytes = 0;
    };

    /// `guesses` are by field.
    SurveyAhead(const FileSet& set, const StoredFile& file, Records& records,
                const std::vector<ColumnGuess*>& guesses);

    /// The caller reads `records` up to here itself.
    std::uint64_t first_end() const { return first_end_; }
    /// Moves `records` past the next piece, if that tells nothing new.
    std::optional<Passed> pass_over_next();

private:
    struct Outcome {
        std::unique_ptr<Records> records;
        std::vector<ColumnGuess> guesses;
        Passed passed;
    };
    struct Attempt {
        std::uint64_t start;
        std::future<std::optional<Outcome>> outcome;
    };

    std::optional<Outcome> try_piece(TextWindow text) const;
    bool is_as_known(const ColumnGuess& guess, std::size_t field) const;

    Records& records_;
    const std::vector<ColumnGuess*>& guesses_;
    const Continuation continuation_;
    /// The guesses when this began.
    std::vector<ColumnGuess> known_;
    std::uint64_t first_end_;
    /// Last, since their threads use the members above.
    std::deque<Attempt> attempts_;
};

}  // namespace rowhaul::files
