"""Runs `rowhaul verify`, and a table to run it on."""

from dataclasses import dataclass

from harness.databases import Database
from harness.runner import Result, Rowhaul, wait_until

KINDS = ("missing", "extra", "changed")
COLUMNS = "id integer PRIMARY KEY, name varchar(20), amount integer"


@dataclass
class Verify:
    rowhaul: Rowhaul
    source: Database
    target: Database

    def attempt(self, *options: object) -> Result:
        return self.rowhaul.run("verify", self.source, self.target, "--json", *options)

    def ending(self, code: int, status: str, options: tuple[object, ...]) -> Result:
        result = self.attempt(*options)
        assert result.code == code, f"exit {result.code}: {result.stdout[:1500]}"
        assert result.report["status"] == status
        # PostgreSQL drops temporary tables a moment after their session has ended.
        wait_until(lambda: self.target.leftovers() == [], 5)
        return result

    def ok(self, *options: object) -> Result:
        """Equal, or with --repair made so."""
        result = self.ending(0, "ok", options)
        for entry in result.report["tables"]:
            assert entry["remaining"] == 0
            assert "--repair" in options or counts(entry) == (0, 0, 0)
        return result

    def different(self, *options: object) -> Result:
        return self.ending(3, "different", options)


def counts(entry: dict) -> tuple[int, ...]:
    return tuple(entry[kind] for kind in KINDS)


def listed(entry: dict) -> list[tuple]:
    """Each difference as its kind, the values of its key, and its columns."""
    return sorted(
        (each["kind"], *each["key"].values(), each["columns"]) for each in entry["differences"]
    )


def make_items(database: Database, count: int = 20, columns: str = COLUMNS) -> None:
    database.create("items", columns, [(n, f"item {n}", n * 10) for n in range(1, count + 1)])


def spoil(target: Database) -> None:
    """Leaves one row missing, one extra and two changed."""
    target.run(
        "DELETE FROM items WHERE id = 3",
        "INSERT INTO items VALUES (99999, 'stray', 0)",
        "UPDATE items SET amount = 51 WHERE id = 5",
        "UPDATE items SET name = NULL, amount = 0 WHERE id = 8",
    )


SPOILT = [
    ("changed", 5, ["amount"]),
    ("changed", 8, ["name", "amount"]),
    ("extra", 99999, []),
    ("missing", 3, []),
]
