#include "connectors/clickhouse/settings.hpp"

namespace rowhaul::clickhouse {

std::span<const Setting> wanted_settings() {
    using enum Setting::Need;
    static constexpr Setting all[] = {
        // A limit fails the statement, and does not cut its result.
        {"limit", "0", reading},
        {"offset", "0", reading},
        {"result_overflow_mode", "throw", reading},
        {"read_overflow_mode", "throw", reading},
        {"read_overflow_mode_leaf", "throw", reading},
        {"timeout_overflow_mode", "throw", reading},
        {"timeout_overflow_mode_leaf", "throw", reading},
        {"set_overflow_mode", "throw", reading},
        {"join_overflow_mode", "throw", reading},
        {"group_by_overflow_mode", "throw", reading},
        {"sort_overflow_mode", "throw", reading},
        {"distinct_overflow_mode", "throw", reading},
        {"transfer_overflow_mode", "throw", reading},
        {"skip_unavailable_shards", "0", reading},
        {"apply_deleted_mask", "1", reading},
        {"use_query_cache", "0", reading},
        {"extremes", "0", reading},
        {"format_tsv_null_representation", "\\N", reading},
        {"output_format_tsv_crlf_end_of_line", "0", reading},
        {"output_format_native_encode_types_in_binary_format", "0", reading},

        {"print_pretty_type_names", "0", speed},
        {"http_write_exception_in_output_format", "0", speed},
        {"cancel_http_readonly_queries_on_client_close", "1", speed},

        // An insert is there once it is answered, as it was sent, whatever came before it.
        {"async_insert", "0", writing},
        {"insert_deduplicate", "0", writing},
        {"deduplicate_insert", "disable", writing},
        {"deduplicate_insert_select", "disable", writing},
        {"deduplicate_blocks_in_dependent_materialized_views", "0", writing},
        {"distributed_foreground_insert", "1", writing},
        {"materialized_views_ignore_errors", "0", writing},
        {"input_format_null_as_default", "0", writing},
        {"insert_null_as_default", "0", writing},
        {"insert_allow_materialized_columns", "1", writing},
        {"input_format_native_allow_types_conversion", "1", writing},
        {"input_format_native_decode_types_in_binary_format", "0", writing},
        {"max_partitions_per_insert_block", "0", writing},
        // So is any other change, on all replicas.
        {"mutations_sync", "2", writing},
        {"lightweight_deletes_sync", "2", writing},
        {"lightweight_delete_mode", "alter_update", writing},
        {"alter_sync", "2", writing},
        {"select_sequential_consistency", "1", writing},
        {"allow_nondeterministic_mutations", "1", writing},
        {"max_table_size_to_drop", "0", writing},
        {"max_partition_size_to_drop", "0", writing},
        {"final", "0", writing},
        {"join_use_nulls", "0", writing},
        {"transform_null_in", "0", writing},
        {"data_type_default_nullable", "0", writing},
        {"aggregate_functions_null_for_empty", "0", writing},
        {"empty_result_for_aggregation_by_empty_set", "0", writing},
        {"allow_suspicious_low_cardinality_types", "1", writing},
    };
    return all;
}

}  // namespace rowhaul::clickhouse
