"""Ten times the rows: how rowhaul's time grows beside the pipe's, and its memory."""

from dataclasses import replace

from bench import pipes
from bench.cases.memory import LIMIT_MIB
from bench.contenders import fresh_load, rowhaul_copy
from bench.lab import Lab
from bench.tables import lineitem
from bench.trial import Goal, Summary, Trial, memory_at_most


def relative_growth(ours: Summary, pipe: Summary, ours_10x: Summary, pipe_10x: Summary) -> float:
    return (ours_10x.seconds / ours.seconds) / (pipe_10x.seconds / pipe.seconds)


def growth(lab: Lab) -> Trial:
    target, contenders = lab.postgres("target"), []
    for size, table in {"": lineitem(lab.rows // 2), "-10x": lineitem(lab.rows // 2 * 10)}.items():
        for name, load in {"rowhaul": rowhaul_copy, "pipe": pipes.pg_pg}.items():
            command = load(lab.source(table), target, table)
            contender = fresh_load(lab, name + size, command, target, table)
            contenders.append(replace(contender, once=bool(size)))
    names = tuple(contender.name for contender in contenders)
    time = Goal("growth of time, rowhaul / pipe", names, relative_growth, 1.2)
    return Trial(contenders, [time, memory_at_most(LIMIT_MIB, "rowhaul-10x")])
