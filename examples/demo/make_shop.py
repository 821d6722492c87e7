"""Generates a small shop database in SQLite, the same on every run."""

import argparse
import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

CUSTOMERS = 5_000
PRODUCTS = 500
ORDERS = 50_000

GIVEN_NAMES = ["Amara", "Björn", "Chloé", "Dmitri", "Emeka", "Fatima", "José", "Mei", "さくら"]
FAMILY_NAMES = ["Costa", "Dvořák", "Haddad", "Müller", "Nguyễn", "O'Brien", "Okafor", "田中"]
CITIES = ["Kraków", "Lagos", "Montréal", "Oslo", "São Paulo", "東京", None]
MATERIALS = ["Bamboo", "Copper", "Enamel", "Glass", "Oak", "Steel"]
GOODS = ["bowl", "jug", "kettle", "lamp", "shelf", "tray"]

type Rows = Iterator[tuple[object, ...]]


def customers(rng: random.Random) -> Rows:
    for key in range(1, CUSTOMERS + 1):
        name = f"{rng.choice(GIVEN_NAMES)} {rng.choice(FAMILY_NAMES)}"
        yield key, name, f"customer{key}@example.com", rng.choice(CITIES), rng.random() < 0.3


def products(rng: random.Random) -> Rows:
    for key in range(1, PRODUCTS + 1):
        name = f"{rng.choice(MATERIALS)} {rng.choice(GOODS)}"
        yield key, name, rng.randrange(199, 25_000) / 100, rng.randbytes(256)


def orders(rng: random.Random) -> Rows:
    placed_at = datetime(2025, 1, 1)
    for key in range(1, ORDERS + 1):
        placed_at += timedelta(seconds=rng.randrange(1200))
        status = rng.choice(["open", "paid", "shipped"])
        yield key, rng.randint(1, CUSTOMERS), placed_at.isoformat(" "), status


def order_lines(rng: random.Random) -> Rows:
    for order in range(1, ORDERS + 1):
        for line in range(rng.randint(1, 5)):
            yield order, line + 1, rng.randint(1, PRODUCTS), rng.randint(1, 4)


def make_shop(path: Path) -> None:
    rng = random.Random(1)
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(Path(__file__).with_name("schema.sql").read_text())
        database.executemany("INSERT INTO customers VALUES (?, ?, ?, ?, ?)", customers(rng))
        database.executemany("INSERT INTO products VALUES (?, ?, ?, ?)", products(rng))
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", orders(rng))
        database.executemany("INSERT INTO order_lines VALUES (?, ?, ?, ?)", order_lines(rng))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="the SQLite file to create")
    path = parser.parse_args().path
    if path.exists():
        parser.error(f"{path} exists already")
    make_shop(path)
    print(f"Generated {path}")


if __name__ == "__main__":
    main()
