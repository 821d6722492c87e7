#pragma once

#include <atomic>

#include "formats/text/text_survey.hpp"

namespace rowhaul::files {

/// A table's files, and what is known of them.
struct Text {
    FileSet set;
    TextSurvey survey = survey_text(set);
    std::atomic<bool> skips_bad_lines = false;
};

/// The records of all files, one after the other.
class AllRecords {
public:
    explicit AllRecords(const Text& text) : text_(text) {}

    const Record* next() {
        for (; file_ < text_.set.files.size(); ++file_, records_.reset()) {
            if (!records_) records_ = open_records(text_.set, file_, text_.survey.bad_lines == 0);
            if (const Record* record = records_->next()) return record;
        }
        return nullptr;
    }
    std::size_t file() const { return file_; }
    const StoredFile& stored() const { return text_.set.files[file_]; }

private:
    const Text& text_;
    std::size_t file_ = 0;
    std::unique_ptr<Records> records_;
};

std::unique_ptr<Reader> read_text(std::shared_ptr<const Text> text, std::vector<Wanted> columns,
                                  BatchLimits limits);

}  // namespace rowhaul::files
