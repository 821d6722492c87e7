"""Seeded mixes of writes and maintenance. After each run, the target has every row of the source
as it is now, or the run has failed. CURSOR_SEEDS sets how many seeds are tried."""

import itertools
import os
import random
from collections import Counter

import pytest

from exports.support import json_lines
from harness.matrix import needs, sources
from loading.cursor_support import publish_statistics, restart, stamp_in_zone
from loading.support import APPEND, stamp_type

SEEDS = int(os.environ.get("CURSOR_SEEDS", "1"))
LOOKBACK = 5


class Workload:
    """Each public method is one thing that happens to the source."""

    def __init__(self, source, session, cursor, way, chance):
        self.source, self.chance = source, chance
        self.appends_by_key = way == "append"
        self.updates = cursor == "stamp" and not self.appends_by_key
        self.is_postgres = source.engine == "postgres"
        self.is_server = source.engine != "sqlite"
        self.idle, self.slow = session(source), session(source)
        self.is_open = False
        self.names = itertools.count()
        self.is_partitioned = self.is_server and chance.random() < 0.5
        number = source.pick(postgres="serial", mysql="integer AUTO_INCREMENT", sqlite="integer")
        columns = f"id {number} PRIMARY KEY, name varchar(20), stamp {stamp_type(source)}"
        partitions = source.pick(
            postgres="""PARTITION BY RANGE (id);
                        CREATE TABLE low PARTITION OF items FOR VALUES FROM (0) TO (30);
                        CREATE TABLE high PARTITION OF items DEFAULT""",
            default="""PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (30),
                                                PARTITION high VALUES LESS THAN MAXVALUE)""",
        )
        source.run(f"CREATE TABLE items ({columns}) {partitions if self.is_partitioned else ''}")
        if self.is_postgres:
            source.run(f"ALTER SEQUENCE items_id_seq CACHE {chance.choice((1, 20))}")

    def _stamp(self):
        return stamp_in_zone(self.source, self.chance.choice((0, 0, -5, -11, 9)))

    def _add(self, session, count):
        rows = [f"('row {next(self.names)}', {self._stamp()})" for _ in range(count)]
        session.run(f"INSERT INTO items (name, stamp) VALUES {', '.join(rows)}")

    def insert(self):
        self._add(self.source, self.chance.randint(1, 40))

    def insert_from_an_idle_session(self):
        self._add(self.idle, 1)

    def insert_an_outlier(self):
        top = self.source.value("SELECT coalesce(max(id), 0) FROM items")
        values = f"{top + 500_000}, 'row {next(self.names)}', {self._stamp()}"
        self.commit()
        self.source.run(f"INSERT INTO items (id, name, stamp) VALUES ({values})")

    def begin(self):
        if self.is_server and not self.is_open:
            self.slow.run("BEGIN")
            self._add(self.slow, 2)
            self.is_open = True

    def commit(self):
        if self.is_open:
            self.slow.run("COMMIT")
        self.is_open = False

    def _change_some(self, statement):
        numbers = [str(n) for (n,) in self.source.query("SELECT id FROM items ORDER BY id")]
        # SQLite gives the last row's number to the next, which an append takes for an update.
        numbers = numbers[:-1] if self.appends_by_key else numbers
        for number in self.chance.sample(numbers, min(len(numbers), 3)):
            self.source.run(f"{statement} WHERE id = {number}")

    def update(self):
        if self.updates:
            values = f"name = 'row {next(self.names)}', stamp = {self._stamp()}"
            self._change_some(f"UPDATE items SET {values}")

    def delete(self):
        self._change_some("DELETE FROM items")

    def truncate(self):
        self.commit()
        restart(self.source)

    def add_a_column(self):
        self.commit()
        self.source.run(f"ALTER TABLE items ADD COLUMN c{next(self.names)} integer")

    def rewrite(self):
        self.commit()
        postgres = [
            "VACUUM FULL items",
            "ALTER TABLE items ALTER name TYPE varchar(20) USING name || ''",
        ]
        choices = self.source.pick(
            postgres=postgres, mysql=["ALTER TABLE items FORCE"], sqlite=["VACUUM"]
        )
        self.source.run(self.chance.choice(choices))

    def maintain_partitions(self):
        if not self.is_partitioned:
            return
        self.commit()
        postgres = [
            "TRUNCATE low",
            """ALTER TABLE items DETACH PARTITION low; DELETE FROM low WHERE id % 3 = 0;
               ALTER TABLE items ATTACH PARTITION low FOR VALUES FROM (0) TO (30)""",
        ]
        mysql = [f"ALTER TABLE items {verb} PARTITION low" for verb in ("TRUNCATE", "REBUILD")]
        self.source.run(self.chance.choice(postgres if self.is_postgres else mysql))

    def step(self):
        names = [name for name in vars(Workload) if name[0] != "_" and name != "step"]
        name = self.chance.choice([*names, "insert", "insert", "begin"])
        print(name)
        getattr(self, name)()
        publish_statistics(self.source)


@sources()
@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("cursor", ["id", "stamp"])
@pytest.mark.parametrize("way", ["upsert", "append", "keyless", "file"])
@needs(source="sharing")
def test_equal_or_loud(rowhaul, source, target, session, tmp_path, seed, cursor, way):
    chance = random.Random(f"{seed} {source.engine} {cursor} {way}")
    workload = Workload(source, session, cursor, way, chance)
    file = tmp_path / "items.jsonl"
    options = ["--cursor", cursor, *(("--lookback", LOOKBACK) if cursor == "id" else ())]
    if way in ("keyless", "file"):
        options += (
            ["--query", "SELECT id, name, stamp FROM items", "--into", "items"]
            if way == "keyless" or chance.random() < 0.5
            else ["-t", "items", "--columns", "id,name,stamp"]
        )
    else:
        options += ["-t", "items", "--add-columns"]
    if way == "keyless":
        target.create("items", "id integer, name text, stamp DATETIME")
    if way in ("append", "keyless"):
        options += APPEND

    workload.insert()
    for _ in range(8):
        for _ in range(chance.randint(1, 4)):
            workload.step()
        result = rowhaul.copy(source, file if way == "file" else target, *options)
        print(result.stdout)
        if result.code != 0:
            # Only an append by key cannot hold two rows under one number.
            assert way == "append", result.stderr
            result.failed("items")
            target.run("DELETE FROM items")
            continue
        if way == "file":
            loaded = Counter((row["id"], row["name"]) for row in json_lines(file.read_text()))
        else:
            loaded = Counter(target.rows("items", "id", "name"))
        assert set(source.rows("items", "id", "name")) <= set(loaded)
        assert set(loaded.values()) <= {1}
