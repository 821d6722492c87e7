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
    notes: Callable[[], Sequence[str]] = list  # after `check`: what the result bends or lacks
    peer: bool = False  # another maker's tool, which may be cut short if it is far behind
    once: bool = False  # too long to repeat


@dataclass(frozen=True)
class Summary:
    rows: int
    seconds: float
    cpu_seconds: float
    peak_mib: float
    server_cpu_seconds: float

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
    rivals: tuple[str, ...] = ()  # `figure` also takes those that finished; one must have

    def value(self, summaries: Mapping[str, Summary]) -> float | None:
        rivals = [name for name in self.rivals if name in summaries]
        if not all(name in summaries for name in self.contenders) or (self.rivals and not rivals):
            return None
        return self.figure(*(summaries[name] for name in (*self.contenders, *rivals)))

    def met(self, value: float) -> bool:
        return value >= self.limit if self.at_least else value <= self.limit


@dataclass(frozen=True)
class Trial:
    contenders: Sequence[Contender]
    goals: Sequence[Goal]
    rounds: int = 3
    patience: float | None = None  # a peer is stopped at this many times the fastest run so far
    timed: bool = True


def time_at_most(limit: float, name: str, peer: str) -> Goal:
    return Goal(f"time, {name} / {peer}", (name, peer), lambda a, b: a.seconds / b.seconds, limit)


def rate_at_least(limit: float, name: str, peer: str) -> Goal:
    label = f"rate, {name} / {peer}"
    return Goal(label, (name, peer), lambda a, b: a.rate / b.rate, limit, at_least=True)


def fastest_of(name: str, peers: Sequence[str]) -> Goal:
    def ratio(ours: Summary, *theirs: Summary) -> float:
        return ours.seconds / min(peer.seconds for peer in theirs)

    return Goal(f"time, {name} / best peer", (name,), ratio, 1, rivals=tuple(peers))


def leanest_of(name: str, peers: Sequence[str]) -> Goal:
    def ratio(ours: Summary, *theirs: Summary) -> float:
        return ours.cpu_seconds / min(peer.cpu_seconds for peer in theirs)

    return Goal(f"client CPU, {name} / best peer", (name,), ratio, 1, rivals=tuple(peers))


def memory_at_most(mib: float, name: str) -> Goal:
    return Goal(f"peak MiB, {name}", (name,), lambda a: a.peak_mib, mib)


def check_table(target: Database, table: Table, expected: Contents) -> None:
    if (found := target.contents(table)) != expected:
        raise Failure(f"the target has {found}, not {expected}")
    if (key := target.primary_key(table)) != table.key:
        raise Failure(f"the target's primary key is {key}, not {table.key}")
