#pragma once

#include "pipeline/script/rows.hpp"
#include "pipeline/script/script.hpp"

namespace rowhaul::js {

/// Takes the rows that a script returns into its output.
class Collector {
public:
    Collector(Sandbox& sandbox, RowObjects& rows, FromJs& from_js,
              const Surroundings& surroundings);
    Collector(const Collector&) = delete;
    ~Collector();

    /// `batch` is the one that the script was given.
    void add(JSValue array, const Batch& batch);
    const std::shared_ptr<Output>& output() const { return output_; }

private:
    struct Member {
        std::size_t column;
        bool deleted;
        Scalar value;
    };

    /// Nothing for a symbol.
    std::optional<std::size_t> column_of(JSAtom name);
    void read_member(JSAtom name, JSValue value);
    void read_changes(const Row& row);
    void read_properties(JSValue object);
    void add_row(JSValue object);
    void reject(JSValue object);
    void note_present(std::size_t column);

    Sandbox& sandbox_;
    RowObjects& rows_;
    FromJs& from_js_;
    const Surroundings& surroundings_;
    std::shared_ptr<Output> output_ = std::make_shared<Output>();
    std::unordered_map<JSAtom, std::size_t> places_;
    std::vector<bool> present_;
    /// Those of the given columns that no returned row has had.
    std::vector<std::size_t> unseen_;
    std::uint64_t position_ = 0;
    std::vector<std::optional<std::size_t>> origins_;
    /// The first `used_` are those of the row in hand; the others only keep their memory.
    std::vector<Member> members_;
    std::size_t used_ = 0;
    std::optional<Error> value_error_;
};

}  // namespace rowhaul::js
