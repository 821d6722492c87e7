"""Gives rowhaul and the peers one job, and judges what each leaves in the target."""

import shlex
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace

from bench.contenders import ROWHAUL
from bench.databases import Contents, CsvFile
from bench.lab import Lab
from bench.layout import Layout, as_declared, changed_types, read_layouts
from bench.measure import Failure
from bench.peers import PEERS
from bench.peers.peer import Job, Peer
from bench.trial import Contender, Goal, fastest_of, leanest_of

type Expected = Callable[[], Sequence[Contents]]


def race_goals(job: Job) -> list[Goal]:
    names = [peer.name for peer in PEERS if job.route in peer.routes]
    return [fastest_of("rowhaul", names), leanest_of("rowhaul", names)]


def tools(lab: Lab, job: Job, fill_source: Callable[[], object]) -> list[Contender]:
    """rowhaul, and then each peer that has the route. The caller adds the checks."""

    def prepare() -> None:
        fill_source()
        job.target.create()

    command = [ROWHAUL, "copy", job.source.url, job.target.url, "--json"]
    if isinstance(job.source, CsvFile):
        command += ["--into", job.tables[0].name, "--key", ",".join(job.tables[0].key)]
    ours = Contender("rowhaul", command, job.rows, prepare, lambda: None, job.target.drop)
    return [ours, *(as_peer(lab, ours, peer, job) for peer in PEERS if job.route in peer.routes)]


def as_peer(lab: Lab, ours: Contender, peer: Peer, job: Job) -> Contender:
    folder = lab.folder / peer.name
    script = folder / "run.sh"

    def prepare() -> None:
        peer.environment.install()
        ours.prepare()
        # No state survives from an earlier round, and no check for updates leaves the machine.
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        confinement = [
            f"cd {shlex.quote(str(folder))}",
            'export HOME="$PWD" TMPDIR="$PWD" NO_PROXY= no_proxy=',
            f"export {{HTTP_PROXY,HTTPS_PROXY,http_proxy,https_proxy}}=http://{lab.dead_end}",
        ]
        script.write_text("\n".join([*confinement, *peer.steps(job, folder)]))

    command = ["bash", "-e", str(script)]
    return replace(ours, name=peer.name, command=command, prepare=prepare, peer=True)


def judged(contender: Contender, job: Job, expected: Expected) -> Contender:
    """Missing rows or keys fail anyone. Bent values fail rowhaul, and are noted of a peer."""

    def notes() -> list[str]:
        layouts = read_layouts(job.target)
        check_layouts(job, layouts)
        tables = [as_declared(t, layouts[t.name]) if contender.peer else t for t in job.tables]
        found = job.target.contents_of(tables)
        for table, has, wanted in zip(job.tables, found, expected(), strict=True):
            if has.rows != wanted.rows or (has != wanted and not contender.peer):
                raise Failure(f"{table.name} has {has}, not {wanted}")
        types = {note for table in job.tables for note in changed_types(table, layouts[table.name])}
        return ([] if found == list(expected()) else ["values differ"]) + sorted(types)

    return replace(contender, notes=notes)


def check_layouts(job: Job, layouts: dict[str, Layout]) -> None:
    for table in job.tables:
        layout = layouts[table.name]
        if missing := [column.name for column in table.columns if column.name not in layout.types]:
            raise Failure(f"the target has no {table.name}.{missing[0]}")
        if layout.key != set(table.key):
            raise Failure(f"the key of {table.name} is {sorted(layout.key)}, not {table.key}")
        if not layout.durable:
            raise Failure(f"{table.name} is unlogged, so a crash would empty it")
