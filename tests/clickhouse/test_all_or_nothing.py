"""Runs that fail or are stopped half way. These tests bring a fixture that applies to a module."""

from clickhouse.borrowing import borrow

borrow(
    globals(),
    "conformance.test_all_or_nothing",
    "a_bad_row_in_one_table_leaves_none_of_the_others",
    "a_retry_after_a_dropped_source_doubles_nothing",
    "a_killed_run_leaves_nothing_in_the_way_of_the_next",
)
