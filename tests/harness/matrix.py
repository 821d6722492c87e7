"""Decorators that run a test over engines and write strategies."""

import itertools
from collections.abc import Iterable, Sequence

import pytest

POSTGRES = ("postgres",)
MYSQLS = ("mysql", "mariadb")
SQLITE = ("sqlite",)
SERVERS = POSTGRES + MYSQLS
ENGINES = SERVERS + SQLITE


def routes(chosen: Iterable[tuple[str, str]]) -> pytest.MarkDecorator:
    """Sets the fixtures `source` and `target`, which are otherwise SQLite."""
    return pytest.mark.parametrize(("source", "target"), list(chosen), indirect=True)


def pairs(
    sources: Sequence[str] = ENGINES, targets: Sequence[str] = ENGINES
) -> pytest.MarkDecorator:
    return routes(itertools.product(sources, targets))


def sources(engines: Sequence[str] = ENGINES) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("source", engines, indirect=True)


def targets(engines: Sequence[str] = ENGINES) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("target", engines, indirect=True)


every_pair = pairs()
#: Each engine once as source and once as target, for what does not depend on the pairing.
ring = routes(
    [("postgres", "mysql"), ("mysql", "sqlite"), ("sqlite", "mariadb"), ("mariadb", "postgres")]
)
both_writes = pytest.mark.parametrize("write", ["batch", "bulk"])
