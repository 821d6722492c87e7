"""rowhaul.spark.copy against Spark's JDBC read and write, in one session of one cluster."""

import functools
import os
import shlex
import sys
from dataclasses import replace

from bench.cases.frames import PACKAGE_FOLDER
from bench.contenders import fresh_load
from bench.databases import PostgresDatabase
from bench.environments import DebianEnvironment
from bench.lab import Lab
from bench.measure import measure
from bench.tables import Table, lineitem
from bench.trial import Contender, Trial, rate_at_least
from harness.servers import PASSWORD
from harness.spark import WORKERS, SparkCluster

JDBC = DebianEnvironment("jdbc", ("libpostgresql-jdbc-java",))
WARM_UP_ROWS = 100_000
# What is timed: it has the cluster's driver evaluate an expression, and waits for that.
CLIENT = """
import json, socket, sys
link = socket.socket(socket.AF_UNIX)
link.connect(sys.argv[1])
link.sendall(sys.argv[2].encode())
link.shutdown(socket.SHUT_WR)
sys.exit(json.load(link.makefile()).get("error"))
"""


def with_rowhaul(source: PostgresDatabase, target: PostgresDatabase, table: Table) -> str:
    return (
        f"rowhaul.spark.copy(spark, {source.url!r}, {target.url!r}, tables={table.name!r}).status"
    )


def jdbc_options(database: PostgresDatabase, table: Table) -> dict[str, str]:
    return {
        "url": f"jdbc:postgresql://{database.url.partition('@')[2]}",
        "driver": "org.postgresql.Driver",
        "user": "postgres",
        "password": PASSWORD,
        "dbtable": table.name,
    }


def with_jdbc(source: PostgresDatabase, target: PostgresDatabase, table: Table) -> str:
    """It is told the key's bounds and given the table, neither of which rowhaul is."""
    [(lowest, highest)] = source.execute(
        f"SELECT min({table.key[0]}), max({table.key[0]}) FROM {table.name}"
    )
    read = jdbc_options(source, table) | {
        "partitionColumn": table.key[0],
        "lowerBound": str(lowest),
        "upperBound": str(highest),
        "numPartitions": str(WORKERS * cores_of_a_worker()),
        "fetchsize": "10000",
    }
    write = jdbc_options(target, table) | {"batchsize": "10000", "reWriteBatchedInserts": "true"}
    rows = f"spark.read.format('jdbc').options(**{read!r}).load()"
    return f"{rows}.write.format('jdbc').options(**{write!r}).mode('append').save()"


def cores_of_a_worker() -> int:
    return max(1, len(os.sched_getaffinity(0)) // WORKERS)


def spark(lab: Lab) -> Trial:
    """The session is started and warmed up outside the time, and its CPU is not counted."""
    table, target = lineitem(lab.rows), lab.postgres("target")
    script = lab.folder / "spark-copy.sh"
    expressions = {"rowhaul": with_rowhaul, "jdbc": with_jdbc}

    def write_script(cluster: SparkCluster, name: str, table: Table) -> None:
        lab.fill(table)
        code = expressions[name](lab.source(table), target, table)
        lines = [shlex.join([sys.executable, "-ISc", CLIENT, str(cluster.socket), code])]
        if name == "jdbc":
            target.execute(table.create(with_key=False))
            lines.append(target.shell(table.add_key()))
        script.write_text("\n".join(lines))

    @functools.cache
    def warm_cluster() -> SparkCluster:
        JDBC.install()
        jars = f"{JDBC.folder}/usr/share/java/postgresql.jar"
        settings = {
            "spark.driver.extraClassPath": jars,
            "spark.executor.extraClassPath": jars,
            "spark.driver.memory": "1g",
            "spark.executor.memory": "2g",
        }
        environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(PACKAGE_FOLDER)}
        cluster = lab.keep(SparkCluster(environment, settings, cores_of_a_worker()))
        for name in expressions:
            target.create()
            write_script(cluster, name, lineitem(min(WARM_UP_ROWS, lab.rows)))
            measure(["bash", "-e", str(script)])
            target.drop()
        return cluster

    def contender(name: str) -> Contender:
        load = fresh_load(lab, name, ["bash", "-e", str(script)], target, table)

        def prepare() -> None:
            cluster = warm_cluster()
            load.prepare()
            write_script(cluster, name, table)

        return replace(load, prepare=prepare, peer=name != "rowhaul")

    return Trial([contender(name) for name in expressions], [rate_at_least(2, "rowhaul", "jdbc")])
