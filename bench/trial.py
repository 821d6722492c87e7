"""What a case is made of: contenders, and goals for their results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bench.databases import Contents, Database
from bench.measure import Failure
from bench.tables import Table


@dataclass(frozen=True)
class Contender:
    """Only `command` is timed. Costly set-up belongs in `prepare`, which runs only if chosen."""

    name: str
    command: Sequence[str]
    rows: int
    prepare: Callable[[], object]  # before each round
    check: Callable[[], object]  # after each round; raises Failure
    tidy: Callable[[], object] = lambda: None  # after each round, failed or not
    exit_code: int = 0


@dataclass(frozen=True)
class Summary:
    rows: int
    seconds: float
    cpu_seconds: float
    peak_mib: float

    @property
    def rate(self) -> float:
        return self.rows / self.seconds


@dataclass(frozen=True)
class Goal:
    label: str
    contenders: tuple[str, ...]
    figure: Callable[..., float]  # takes the contenders' summaries
    limit: float
    at_least: bool = False

    def value(self, summaries: Mapping[str, Summary]) -> float | None:
        if not all(name in summaries for name in self.contenders):
            return None
        return self.figure(*(summaries[name] for name in self.contenders))

    def met(self, value: float) -> bool:
        return value >= self.limit if self.at_least else value <= self.limit


@dataclass(frozen=True)
class Trial:
    contenders: Sequence[Contender]
    goals: Sequence[Goal]
    rounds: int = 3


def time_at_most(limit: float, name: str, peer: str) -> Goal:
    return Goal(f"time, {name} / {peer}", (name, peer), lambda a, b: a.seconds / b.seconds, limit)


def rate_at_least(limit: float, name: str, peer: str) -> Goal:
    label = f"rate, {name} / {peer}"
    return Goal(label, (name, peer), lambda a, b: a.rate / b.rate, limit, at_least=True)


def memory_at_most(mib: float, name: str) -> Goal:
    return Goal(f"peak MiB, {name}", (name,), lambda a: a.peak_mib, mib)


def check_table(target: Database, table: Table, expected: Contents) -> None:
    if (found := target.contents(table)) != expected:
        raise Failure(f"the target has {found}, not {expected}")
    if (key := target.primary_key(table)) != table.key:
        raise Failure(f"the target's primary key is {key}, not {table.key}")
