"""A part of the shards' suite, into Iceberg."""

from lake.borrowing import borrow, into_iceberg
from shards.conftest import items, shards  # noqa: F401

borrow(
    globals(),
    "shards.test_results",
    "an_existing_table_changes_only_at_the_finish",
    "options_reach_every_shard",
)
borrow(
    globals(),
    "shards.test_faults",
    "a_shard_that_runs_twice_at_once_loads_each_row_once",
    "a_killed_shard_is_missed_and_can_run_again",
    "a_source_that_was_not_at_rest_is_not_published",
)


@into_iceberg
def test_a_shard_reports_that_it_writes_parquet(shards, items):  # noqa: F811
    shards.plan("--at-rest").ok()
    assert shards.run(0).ok().tables["items"]["write"] == "parquet"
