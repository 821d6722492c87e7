#include "pipeline/encoded/sent_rows.hpp"

#include "base/temporary_file.hpp"
#include "data/codecs/calendar.hpp"
#include "data/digest.hpp"
#include "pipeline/cursors/number_gaps.hpp"
#include "pipeline/cursors/value.hpp"
#include "pipeline/encoded/former_hashes.hpp"

namespace rowhaul {
namespace {

/// One that is too high only keeps a row at hand that need not be.
std::int64_t reach_of(const std::optional<CursorValue>& cursor) {
    if (!cursor) return highest_value;
    const std::int64_t value = cursor->value;
    if (!cursor->is_time) return value;
    if (value < calendar_type(Kind::timestamp).min || value > highest_value - micros_per_day)
        return highest_value;
    // A date stands for all of its day, and a server may compare times less finely than it keeps
    // them.
    return value + (value % micros_per_day == 0 ? micros_per_day : micros_per_second);
}

}  // namespace

SentRows::SentRows(CursorFile earlier, bool earlier_is_time, std::size_t place, Column column,
                   const std::filesystem::path& archive)
    : floor_(earlier.floor),
      floor_is_time_(earlier_is_time),
      known_from_(earlier.known_from),
      hashes_(std::move(earlier.hashes)),
      recent_(hashes_),
      archive_(archive, earlier.archived),
      place_(place),
      column_(std::move(column)),
      folder_(archive.parent_path()) {}

std::FILE* SentRows::notes() {
    if (!notes_) notes_.reset(open_nameless_file(folder_));
    check_noted(notes_ != nullptr, folder_);
    return notes_.get();
}

Batch SentRows::unsent(const Batch& batch) {
    const auto hashes = row_hashes(batch);
    const auto known = carried_types_.empty() ? hashes : former_hashes(carried_types_, batch);
    std::vector<std::size_t> kept;
    const std::scoped_lock lock(mutex_);
    for (std::size_t row = 0; row < batch.rows; ++row) {
        const auto cursor = cursor_value(column_, batch[place_], row);
        const Note note{reach_of(cursor), hashes[row] >> 1, cursor && cursor->is_time};
        if (!note.is_read_from(known_from_, floor_is_time_)) continue;
        if (!recent_.take(known[row] >> 1)) {
            if (cursor && cursor->value < floor_ && archive_.take(known[row] >> 1)) continue;
            kept.push_back(row);
        }
        check_noted(std::fwrite(&note, sizeof note, 1, notes()) == 1, folder_);
    }
    return kept.size() == batch.rows ? batch : batch.take(kept);
}

void SentRows::close(std::int64_t start, bool is_time) {
    // No row from the floor on is in the archive, so the floor never falls.
    floor_ = is_time == floor_is_time_ ? std::max(floor_, start) : start;
    for (std::size_t i = 0; i < hashes_.size(); ++i) {
        if (!recent_.is_taken(i)) archive_.add(hashes_[i]);
    }
    hashes_.clear();
    check_noted(std::fseek(notes(), 0, SEEK_SET) == 0, folder_);
    for (Note note{}; std::fread(&note, sizeof note, 1, notes()) == 1;)
        note.is_read_from(floor_, is_time) ? hashes_.push_back(note.hash) : archive_.add(note.hash);
    check_noted(std::ferror(notes()) == 0, folder_);
    notes_.reset();
    archive_.close();
    std::ranges::sort(hashes_);
}

void SentRows::move_to(CursorFile& file) {
    file.floor = floor_;
    file.known_from = known_from_;
    file.archived = archive_.count();
    file.hashes = std::move(hashes_);
}

}  // namespace rowhaul
