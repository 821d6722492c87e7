"""A part of the suites of conformance, loading and verifying, read back by pyiceberg."""

from harness.matrix import routes
from lake.borrowing import borrow
from verify.conftest import verify  # noqa: F401

BORROWED = {
    "conformance.test_values": """
        values_fill_a_table_made_by_an_earlier_copy
        new_columns_get_the_closest_type""",
    "conformance.test_guarantees": "a_database_declares_its_guarantees",
    "conformance.test_existing_columns": "values_that_fit_narrower_or_other_types_arrive",
    "loading.test_add_columns": """
        columns_are_added_and_filled
        a_column_added_between_incremental_runs_is_filled_for_old_rows""",
    "loading.test_busy": "the_second_load_does_nothing a_killed_load_frees_the_table",
    "loading.test_checks": "each_broken_check_is_counted_and_a_few_rows_named",
    "loading.test_cursors": """
        later_runs_read_only_what_is_recent
        a_keyless_table_gets_as_many_equal_rows_as_the_source_has
        a_dropped_or_emptied_table_is_loaded_from_the_start
        rows_and_cursor_commit_together
        the_state_is_not_copied_onwards""",
    "loading.test_cursors_command": "a_reset_of_all",
    "loading.test_deletes": """
        a_marked_row_keeps_its_values_and_time_until_it_comes_back
        keys_of_text_dates_and_decimals""",
    "loading.test_duplicates": "one_row_of_each_key_wins a_repeated_key_is_an_error_by_default",
    "loading.test_history": "against_a_model the_runs_columns_change_only_with_the_row",
    "loading.test_modes": "values_of_every_kind_are_compared_exactly a_dry_run_changes_nothing",
    "loading.test_rejects": "later_duplicates_and_null_keys_are_rejected",
    "loading.test_replace_where": "other_days_stay a_row_of_another_day_is_refused",
    "loading.test_schema_changes": "a_cursor_load_follows",
    "verify.test_values": "the_smallest_change_in_each_kind_of_column",
    "verify.test_repair": """
        a_table_without_a_key_gets_the_right_number_of_each_row
        a_query_is_repaired_in_many_batches""",
}
for module, names in BORROWED.items():
    borrow(globals(), module, *names.split())


@routes([("postgres", "iceberg")])
def test_the_last_dates_are_verified(copy, rowhaul, source, target):
    source.create("t", "id int PRIMARY KEY, d date", [(1, "5874897-12-31")])
    copy.ok()
    rowhaul.run("verify", source, target, "--json").ok_verified()
    source.run("UPDATE t SET d = d - 1")
    assert rowhaul.run("verify", source, target, "--json").tables["t"]["changed"] == 1
