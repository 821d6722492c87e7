"""Data that is hard on a loader, from PostgreSQL to PostgreSQL, where every peer has the route."""

from functools import cache

from bench import tables
from bench.databases import Contents
from bench.lab import Lab
from bench.peers.peer import Job
from bench.race import Expected, judged, race_goals, tools
from bench.trial import Trial

# Only the best peer counts here, so the others need not finish.
PATIENCE = 3


def shape(lab: Lab, job: Job, fill: Expected) -> Trial:
    contenders = [judged(tool, job, fill) for tool in tools(lab, job, fill)]
    return Trial(contenders, race_goals(job), patience=PATIENCE)


def one_table(lab: Lab, table: tables.Table) -> Trial:
    job = Job(lab.source(table), lab.postgres("target"), (table,))
    return shape(lab, job, lambda: [lab.fill(table)])


def many_tables(lab: Lab) -> Trial:
    source, small = lab.postgres("many"), tables.small_tables(min(1000, lab.rows // 500))

    @cache
    def fill() -> list[Contents]:
        source.create()
        steps = (f"{t.create(with_key=True)}; INSERT INTO {t.name} {t.generate()}" for t in small)
        source.execute(";".join(steps))
        source.execute("VACUUM (FREEZE, ANALYZE)")
        return source.contents_of(small)

    return shape(lab, Job(source, lab.postgres("target"), small), fill)


def many_columns(lab: Lab) -> Trial:
    return one_table(lab, tables.many_columns(lab.rows // 20, 200))


def large_values(lab: Lab) -> Trial:
    return one_table(lab, tables.large_values(max(lab.rows // 5000, 4)))


def skewed_keys(lab: Lab) -> Trial:
    return one_table(lab, tables.skewed_keys(lab.rows // 2))


def uuid_keys(lab: Lab) -> Trial:
    return one_table(lab, tables.uuid_keys(lab.rows // 2))
