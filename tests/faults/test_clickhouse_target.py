"""A part of this suite, with ClickHouse as the target."""

from clickhouse.borrowing import borrow

BORROWED = {
    "faults.test_resume": """
        kills_at_random_moments_while_the_source_changes
        a_work_table_that_lost_rows_is_not_trusted""",
    "faults.test_network": "the_target_is_cut_at_random_bytes",
    "faults.test_leftovers": "a_live_run_is_left_alone",
}
for module, names in BORROWED.items():
    borrow(globals(), module, *names.split())
