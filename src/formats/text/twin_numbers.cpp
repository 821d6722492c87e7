#include "formats/text/twin_numbers.hpp"

#include <unordered_map>

#include "base/format.hpp"

namespace rowhaul::files {
namespace {

/// About 40 MiB.
constexpr std::size_t most_remembered = 1'000'000;

class TwinFinder {
public:
    TwinFinder(std::size_t column, Verdict& verdict) : column_(column), verdict_(&verdict) {}

    std::size_t column() const { return column_; }
    std::size_t remembered() const { return scales_.size(); }
    bool is_settled() const { return verdict_->type.kind == Kind::text; }

    void add(const Field& field, std::uint64_t line, const std::string& file) {
        const auto number = respell_number(trim(field.text), verdict_->spelling.mark, scratch_);
        if (!number || !number->has_mark) return;
        const std::string_view text = number->standard;
        const std::string_view shortest = text.substr(0, text.find_last_not_of('0') + 1);
        const std::size_t whole = text.find('.') + 1;
        if (text.find_first_of("eE") != std::string_view::npos ||
            std::cmp_greater_equal(shortest.size() - whole, verdict_->padded_scale))
            return;
        const std::size_t scale = text.size() - whole;
        if (scales_.try_emplace(hash_of(shortest), scale).first->second != scale) {
            make_text(formatted("{} differs from an earlier value only in trailing zeros",
                                sighting(field.text, line, file)));
        }
    }

    void make_text(const std::string& reason) {
        verdict_->type = plain_text_type();
        verdict_->remark = reason + "; if they are amounts, --cast it to a decimal";
    }

private:
    std::size_t column_;
    Verdict* verdict_;
    /// By the hash of a number without its trailing zeros, the digits of its fraction as written.
    std::unordered_map<std::uint64_t, std::size_t> scales_;
    Bytes scratch_;
};

void add_record(std::vector<TwinFinder>& finders, const std::vector<std::size_t>& places,
                const Record& record, const std::string& file) {
    std::size_t remembered = 0;
    for (TwinFinder& finder : finders) {
        if (const std::size_t place = places[finder.column()]; place < record.fields.size())
            finder.add(record.fields[place], record.line, file);
        remembered += finder.remembered();
    }
    if (remembered > most_remembered) {
        std::ranges::max_element(finders, {}, &TwinFinder::remembered)
            ->make_text(
                "its values are too many to tell whether two differ only in trailing zeros");
    }
    std::erase_if(finders, std::mem_fn(&TwinFinder::is_settled));
}

}  // namespace

void keep_twins_apart(const FileSet& set, const std::vector<std::vector<std::size_t>>& places,
                      std::span<Verdict> verdicts) {
    std::vector<TwinFinder> finders;
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
        if (verdicts[i].padded_scale > 0 && is_number(verdicts[i].type))
            finders.emplace_back(i, verdicts[i]);
    }
    for (std::size_t file = 0; file < set.files.size() && !finders.empty(); ++file) {
        const auto records = open_records(set, file, false);
        for (const Record* record = nullptr;
             !finders.empty() && (record = records->next()) != nullptr;) {
            if (record->fault.empty())
                add_record(finders, places[file], *record, set.files[file].name());
        }
    }
}

}  // namespace rowhaul::files
