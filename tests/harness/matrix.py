"""Decorators that run a test over engines and write strategies."""

import itertools
import re
import string
import zlib
from collections.abc import Iterable, Sequence

import pytest

POSTGRES = ("postgres",)
MYSQLS = ("mysql", "mariadb")
SQLITE = ("sqlite",)
DUCKDB = ("duckdb",)
SERVERS = POSTGRES + MYSQLS
ENGINES = SERVERS + SQLITE + DUCKDB
#: Each has an environment of that name in the toolchain.
OTHER_POSTGRES = ("postgres13", "postgres14", "postgres16", "postgres17")
OTHER_MYSQLS = ("mysql57", "mysql80", "mysql9")

#: What each target declares in a dry run's report. A test holds the two together.
GUARANTEES = {
    "postgres": {"atomicity": "run", "matches_keys": True, "resumes": True},
    "mysql": {"atomicity": "table", "matches_keys": True, "resumes": True},
    "mariadb": {"atomicity": "table", "matches_keys": True, "resumes": True},
    "sqlite": {"atomicity": "run", "matches_keys": True, "resumes": True},
    "duckdb": {"atomicity": "run", "matches_keys": True, "resumes": True},
    "iceberg": {"atomicity": "table", "matches_keys": True, "resumes": False},
    "clickhouse": {"atomicity": "table", "matches_keys": True, "resumes": True},
}
#: These write batches as they write bulk, so the tests with them take only the latter.
ONE_WRITE = DUCKDB
ENDS = ("source", "target")
#: What an engine itself lacks, of the things that tests use.
LACKS = {
    "duckdb": {
        # Another process, such as the test, can use it during a run.
        "sharing",
        # They can be added to a filled table, have actions, and be checked late.
        "foreign_keys",
        "identities",
        "lengths",
        "plain_indexes",
        "triggers",
    },
    "clickhouse": {"foreign_keys", "identities", "lengths", "plain_indexes", "triggers"},
    "iceberg": {"foreign_keys", "identities", "lengths", "plain_indexes", "triggers"},
}


def needs(**abilities: str) -> pytest.MarkDecorator:
    """Keeps a test to engines with a guarantee or an ability, as in `needs(target="resumes")`."""
    return pytest.mark.needs(**abilities)


def has(engine: str, ability: str) -> bool:
    declared = GUARANTEES.get(engine.rstrip(string.digits), GUARANTEES["postgres"])
    declared = declared | {
        "atomic_run": declared["atomicity"] == "run",
        "atomic_table": declared["atomicity"] != "none",
    }
    assert ability in declared or any(ability in lacking for lacking in LACKS.values()), ability
    return bool(declared.get(ability, ability not in LACKS.get(engine, ())))


def is_able(test: pytest.Item) -> bool:
    given = test.callspec.params if hasattr(test, "callspec") else {}
    if given.get("write") == "batch" and any(given.get(end) in ONE_WRITE for end in ENDS):
        return False
    return all(
        has(given[side], ability)
        for mark in test.iter_markers("needs")
        for side, abilities in mark.kwargs.items()
        for ability in abilities.split()
        if isinstance(given.get(side), str)
    )


#: The parameters that make a case's route.
ROUTE = (*ENDS, "write", "cdc_write")
#: Tests whose subject is the route itself, by their files or their names.
ON_EVERY_ROUTE = re.compile("values|test_existing_columns|/versions/|/upgrade/")


def coverage_of(test: pytest.Item) -> set[tuple[object, ...]]:
    """What some case of its file must have too, if this one is to be left out."""
    name = test.nodeid.partition("[")[0]
    given = test.callspec.params if hasattr(test, "callspec") else {}
    route = {key: given[key] for key in ROUTE if isinstance(given.get(key), str)}
    if not route or ON_EVERY_ROUTE.search(name):
        return {(test.nodeid,)}
    others = repr([value for key, value in given.items() if key not in route])
    return {
        (name, others),
        *((name, key, route[key]) for key in route if key not in ENDS),
        *((end, route.get(end), route.get("write")) for end in ENDS),
        (route.get("target"), given.get("point")),
    }


def on_fewer_routes(tests: Sequence[pytest.Item]) -> list[pytest.Item]:
    """Few of one file's cases that cover what all do. Names settle ties, so the routes vary."""
    shuffled = sorted(tests, key=lambda test: zlib.crc32(test.nodeid.encode()))
    uncovered = {test: coverage_of(test) for test in shuffled}
    chosen = set()
    while uncovered:
        best = max(uncovered, key=lambda test: len(uncovered[test]))
        chosen.add(best)
        covered = uncovered[best]
        uncovered = {test: rest for test, own in uncovered.items() if (rest := own - covered)}
    return [test for test in tests if test in chosen]


def routes(chosen: Iterable[tuple[str, str]]) -> pytest.MarkDecorator:
    """Sets the fixtures `source` and `target`, which are otherwise SQLite."""
    return pytest.mark.parametrize(("source", "target"), list(chosen), indirect=True)


def pairs(
    sources: Sequence[str] = ENGINES, targets: Sequence[str] = ENGINES
) -> pytest.MarkDecorator:
    """An engine beyond the first four meets only itself, and one other at each end."""

    def is_tested(pair: tuple[str, str]) -> bool:
        source, target = pair
        is_first = (source in SERVERS + SQLITE, target in SERVERS + SQLITE)
        partners = {(True, False): source == sources[0], (False, True): target == targets[0]}
        return all(is_first) or partners.get(is_first, source == target)

    return routes(filter(is_tested, itertools.product(sources, targets)))


def sources(engines: Sequence[str] = ENGINES) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("source", engines, indirect=True)


def targets(engines: Sequence[str] = ENGINES) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("target", engines, indirect=True)


#: Each engine once as source and once as target, for what does not depend on the pairing.
RING = ("postgres", "mysql", "sqlite", "mariadb")
ring = routes(
    [*itertools.pairwise(RING + RING[:1])]
    + [(RING[0], engine) for engine in ENGINES if engine not in RING]
    + [(engine, "sqlite") for engine in ENGINES if engine not in RING]
)
#: The ring, and each engine into itself. Only tests of values need all `pairs`.
main_pairs = routes([*ring.args[1], *((engine, engine) for engine in ENGINES)])
both_writes = pytest.mark.parametrize("write", ["batch", "bulk"])
