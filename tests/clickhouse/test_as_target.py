"""A part of the suites of conformance, loading and verifying, with ClickHouse as the target."""

import pytest

from clickhouse.borrowing import borrow
from harness.matrix import routes
from loading.conftest import load, session  # noqa: F401
from verify.conftest import verify  # noqa: F401
from verify.test_repair import FULL_REPAIR, make_items, spoil

BORROWED = {
    "conformance.test_values": """
        values_arrive_exactly
        values_fill_a_table_made_by_an_earlier_copy""",
    "conformance.test_guarantees": "a_database_declares_its_guarantees",
    "conformance.test_names": "awkward_names",
    "conformance.test_existing_columns": """
        values_that_fit_narrower_or_other_types_arrive
        null_is_refused_by_a_not_null_column_with_a_default""",
    "conformance.test_existing_tables": """
        columns_are_matched_by_name_and_extra_ones_get_their_defaults
        a_table_that_has_rows_is_refused""",
    "loading.test_add_columns": "a_column_added_between_incremental_runs_is_filled_for_old_rows",
    "loading.test_busy": "the_second_load_does_nothing a_killed_load_frees_the_table",
    "loading.test_checks": "each_broken_check_is_counted_and_a_few_rows_named",
    "loading.test_cursors": """
        later_runs_read_only_what_is_recent
        a_keyless_table_gets_as_many_equal_rows_as_the_source_has
        a_dropped_or_emptied_table_is_loaded_from_the_start
        rows_and_cursor_commit_together""",
    "loading.test_deletes": """
        a_marked_row_keeps_its_values_and_time_until_it_comes_back
        keys_of_text_dates_and_decimals""",
    "loading.test_duplicates": "one_row_of_each_key_wins a_repeated_key_is_an_error_by_default",
    "loading.test_history": "only_a_changed_row_gets_a_version",
    "loading.test_modes": """
        append_skip_upsert_and_replace_in_turn
        values_of_every_kind_are_compared_exactly
        a_dry_run_changes_nothing""",
    "loading.test_rejects": """
        later_duplicates_and_null_keys_are_rejected
        a_replace_keeps_the_old_version_of_a_rejected_row""",
    "loading.test_replace": "a_polling_reader_sees_only_whole_tables",
    "loading.test_replace_where": "other_days_stay",
    "loading.test_schema_changes": "a_cursor_load_follows",
    "verify.test_values": "the_smallest_change_in_each_kind_of_column",
    "verify.test_repair": "a_table_without_a_key_gets_the_right_number_of_each_row",
}
for module, names in BORROWED.items():
    borrow(globals(), module, *names.split())


@routes([("postgres", "clickhouse")])
def test_names_that_differ_only_in_case_stay_apart(copy, source, target):
    source.create("Items", '"Code" integer, code integer', [(1, 2)])
    source.create("items", "id integer PRIMARY KEY", [(3,)])
    copy.ok()
    assert (target.rows("Items"), target.rows("items")) == ([(1, 2)], [(3,)])


@routes([("sqlite", "clickhouse")])
@pytest.mark.parametrize("point", ["staged", "table-applied"])
def test_a_killed_repair_changes_no_row(copy, verify, rowhaul, source, target, point):  # noqa: F811
    make_items(source)
    copy.ok()
    spoil(target)
    before = target.rows("items")
    rowhaul.environment["ROWHAUL_FAIL_AT"] = f"{point}:1:kill"
    assert verify.attempt(*FULL_REPAIR).code == -9
    assert target.rows("items") == before
    del rowhaul.environment["ROWHAUL_FAIL_AT"]
    verify.ok(*FULL_REPAIR)
    assert target.rows("items") == source.rows("items")
    assert target.tables() == ["items"]
