#pragma once

#include "api/source_parts.hpp"
#include "pipeline/inspector.hpp"
#include "pipeline/run.hpp"
#include "sql/store/diff_store.hpp"

namespace rowhaul {

/// Compares tables with their targets, in one snapshot of each side. A first pass finds which rows
/// may differ, and only those are then put on disk and paired up.
class Comparer {
public:
    /// Takes the target's snapshot. The rules of `asked` say which rows of a repeated key count.
    Comparer(Run& run, const JobSpec& asked);

    TableComparison compare_table(const TableRun& table, std::size_t max_listed);
    const Comparison& comparison(std::size_t table) const { return comparisons_.at(table); }
    /// Only for a table with differences.
    DiffStore& diff_store(std::size_t table) { return odd_.at(table); }
    /// Narrows a scan of one side to the rows that may differ, if it can.
    Scan narrowed(std::size_t table, Side side, const Scan& scan) const;
    /// Takes over what another has learnt of the same snapshot of the source.
    void continue_from(const Comparer& earlier) { source_sums_ = earlier.source_sums_; }

    bool reads_target() const { return !targets_.empty(); }
    Source& target_reader() const { return *targets_[0]; }
    void release_target() { targets_.clear(); }

private:
    struct Chunk {
        Side side;
        std::size_t number;
        Scan rows;
    };
    using Visit = std::function<void(const Chunk&, Source&)>;

    Comparison comparison_of(const TablePlan& table) const;
    DuplicateRule rule_of(const TableRun& table) const;
    std::vector<Chunk> chunks_of(const TableRun& table);
    void visit(const TableRun& table, std::span<const Chunk> chunks, const Visit& visit);
    bool starts_differ(const TableRun& table);
    bool locate_differences(const TableRun& table, std::span<const Chunk> chunks,
                            TableComparison& result);
    bool checksums_agree(const TableRun& table, std::span<const Chunk> chunks,
                         TableComparison& result);
    std::vector<bool> differing_buckets(const TableRun& table, std::span<const Chunk> chunks,
                                        TableComparison& result);
    void collect_differences(const TableRun& table, std::span<const Chunk> chunks,
                             const std::vector<bool>& buckets);

    Run& run_;

    const JobSpec& asked_;
    Sources targets_;
    std::shared_ptr<ScratchFile> scratch_;
    std::mutex mutex_;
    std::map<std::size_t, Comparison> comparisons_;
    std::map<std::size_t, DiffStore> odd_;
    std::map<std::size_t, Checksum> source_sums_;
    /// By side: those of the rows that the other lacks.
    std::map<std::size_t, std::array<std::vector<std::uint64_t>, 2>> locations_;
};

}  // namespace rowhaul
