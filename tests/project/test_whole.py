"""One project with every kind of part, from PostgreSQL to SQLite and an API."""

import pytest

from exports.api import Api
from harness.databases import database_on
from harness.servers import Postgres
from project.conftest import statuses
from project.example import PROJECT

TRANSFORM = """
export function transform(rows, ctx) {
  const notes = rows.map(row => [row.id, ctx.settings.region]);
  ctx.execute("warehouse", ctx.sql`INSERT INTO audit (id, note) VALUES ${ctx.values(notes)}`);
  return rows.filter(row => row.amount !== null);
}
"""


@pytest.fixture(scope="module")
def logical():
    with Postgres({"fsync": "off", "wal_level": "logical"}) as server:
        yield server


@pytest.fixture
def shop(logical, project, rowhaul, target):
    shop = database_on(logical)
    rows = [(1, "EU", 10), (2, "US", 20), (3, "EU", 0), (4, "EU", None)]
    shop.create("orders", "id integer PRIMARY KEY, region text, total bigint", rows)
    shop.create("products", "id integer PRIMARY KEY", [(7,)])
    shop.create("events", "id integer PRIMARY KEY", [(1,)])
    target.create("audit", "id integer, note text")
    project.write_whole(PROJECT)
    (rowhaul.folder / "transforms").mkdir()
    (rowhaul.folder / "transforms/orders.js").write_text(TRANSFORM)
    rowhaul.environment |= {"SHOP_URL": shop.url, "WAREHOUSE_URL": target.url}
    yield shop
    shop.connection.close()


@pytest.fixture
def api(rowhaul):
    with Api() as api:
        rowhaul.environment |= {"PRICING_URL": api.url, "PRICING_TOKEN": "t0ken"}
        yield api


def test_a_script_of_every_kind_of_load(project, shop, api, target):
    result = project.run("nightly").ok()
    assert statuses(result.report) == [["ok", "ok"], "ok", "ok", "ok"]
    assert target.rows("orders", "id", "order_total", "origin") == [(1, 10, "shop")]
    assert target.rows("audit") == [(1, "EU"), (3, "EU"), (4, "EU")]
    assert api.ids() == [7]
    assert api.requests[0].headers["Authorization"] == "Bearer t0ken"
    assert api.url not in result.stdout


def test_a_broken_transform_stops_the_steps_before_it(project, rowhaul, shop, api):
    (rowhaul.folder / "transforms/orders.js").write_text("\nexport function transform( {")
    project.run("nightly").misused("rowhaul.yaml:", "orders.js:2")
    assert api.requests == []


def test_a_sync_as_a_step_and_by_itself(project, shop, target):
    first = project.run("catch_up").ok().tables
    assert (first["events"]["write"], first["events"]["cdc_write"]) == ("batch", "bulk")
    assert (first["products"]["write"], first["products"]["cdc_write"]) == ("bulk", "batch")
    shop.insert("events", [(2,)])
    project.run("live", "--until-caught-up").ok()
    assert target.rows("events") == [(1,), (2,)]
    target.run("DELETE FROM products")
    project.run("live", "--until-caught-up", "--recopy", "products").ok()
    assert target.rows("products") == [(7,)]
    project.run("live", "--timeout", "1s").failed(code=5, status="timeout")
    project.run("live", "--finish").ok()
    assert shop.query("SELECT * FROM pg_replication_slots") == []
