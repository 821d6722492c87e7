"""Both servers 10 ms away, against the same proxies with no delay."""

from functools import cache, partial

from bench.contenders import ROWHAUL, fresh_load
from bench.delay import DelayingProxy
from bench.lab import Lab
from bench.peers.peer import Target
from bench.tables import lineitem
from bench.trial import Trial, time_at_most

WAYS = ("bulk", "batch")


def distant(lab: Lab, source: Target, target: Target) -> Trial:
    table = lineitem(lab.rows)
    fill_source = cache(partial(lab.mirror, table, source))

    def through_proxy(database: Target, milliseconds: int) -> str:
        proxy = lab.keep(DelayingProxy(database.server.port, milliseconds / 1000))
        return proxy.in_place_of(database.url)

    contenders = []
    for way in WAYS:
        for delay in (0, 10):
            ends = [through_proxy(source, delay), through_proxy(target, delay)]
            command = [ROWHAUL, "copy", *ends, "-t", table.name, "--json", "--write", way]
            name = f"rowhaul-{way}-{delay}ms"
            contenders.append(fresh_load(lab, name, command, target, table, fill_source))
    goals = [time_at_most(1.3, f"rowhaul-{way}-10ms", f"rowhaul-{way}-0ms") for way in WAYS]
    return Trial(contenders, goals)


def pg_pg(lab: Lab) -> Trial:
    return distant(lab, lab.source(lineitem(lab.rows)), lab.postgres("target"))


def pg_mariadb(lab: Lab) -> Trial:
    return distant(lab, lab.source(lineitem(lab.rows)), lab.mariadb("target"))
