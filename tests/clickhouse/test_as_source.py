"""A part of the suites of conformance, loading and verifying, with ClickHouse as the source."""

from clickhouse.borrowing import borrow_as_source
from loading.conftest import load  # noqa: F401
from verify.conftest import verify  # noqa: F401

BORROWED = {
    "conformance.test_values": "values_arrive_exactly",
    "conformance.test_names": "awkward_names",
    "conformance.test_new_tables": "defaults generated_columns",
    "loading.test_cursors": """
        later_runs_read_only_what_is_recent
        a_query_and_each_of_its_parameters_has_its_own_cursor""",
    "verify.test_values": "the_smallest_change_in_each_kind_of_column",
    "verify.test_differences": "many_chunks_in_little_memory",
}
for module, names in BORROWED.items():
    borrow_as_source(globals(), module, *names.split())
