"""Each target declares what the tests take it to guarantee."""

import pytest

from harness.matrix import GUARANTEES, targets


@targets()
def test_a_database_declares_its_guarantees(copy, source, target):
    source.create("items", "id integer PRIMARY KEY", [(1,)])
    assert copy.ok("--dry-run").report["guarantees"] == GUARANTEES[target.engine]


@pytest.mark.parametrize(
    ("address", "atomicity"), [("items.csv", "run"), ("http://127.0.0.1:{}/items", "none")]
)
def test_other_targets_match_no_keys(rowhaul, source, dead_port, address, atomicity):
    source.create("items", "id integer PRIMARY KEY", [(1,)])
    address = address.format(dead_port)
    declared = rowhaul.copy(source, address, "--dry-run").ok().report["guarantees"]
    assert declared == {"atomicity": atomicity, "matches_keys": False, "resumes": False}
    rowhaul.copy(source, address, "--mode", "upsert").misused("--mode upsert")
