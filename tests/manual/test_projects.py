"""The pages on projects, the server, maps and transforms."""

import json
import urllib.request
from datetime import datetime
from zoneinfo import ZoneInfo

from harness.duckdb_file import staging_in
from harness.runner import wait_until
from harness.servers import PASSWORD, free_port
from manual.page import follows

CONNECTIONS = """\
connections:
  shop: ${SHOP}
  warehouse: ${WAREHOUSE}
"""
LOADS = """\
settings: {region: EU}
loads:
  raw_orders: {from: shop, to: staging, tables: [orders], into: raw_orders, mode: replace}
  orders: {from: staging, to: warehouse, tables: [raw_orders], into: orders, mode: upsert}
  products: {from: shop, to: warehouse, tables: [products], mode: upsert}
syncs:
  live: {from: shop, to: warehouse, tables: [events]}
"""


def orders_in(page, region):
    return [row for row in page.shop.rows("orders", "id", "region") if row[1] == region]


@follows("docs/projects.md")
def test_projects(page):
    page.run("init")
    project = page.save("connections:", "rowhaul.yaml")
    page.environment |= {"SHOP_URL": page.shop.url, "PASSWORD": PASSWORD}
    page.run("check")
    page.run("run nightly")
    staged = staging_in(page.folder).rows("raw_orders", "id")
    assert staged == [(key,) for key, _ in orders_in(page, "US")]
    page.shell("rowhaul run live --until-caught-up")
    assert page.arrived("customers", "events", "products")

    project.write_text(project.read_text().replace("mode: upsert", "on_duplicat: skip"))
    page.text("on_duplicat", page.again("run nightly", code=2).error)


@follows("docs/scripts.md")
def test_scripts(page):
    page.save("scripts:", "rowhaul.yaml", after=CONNECTIONS + LOADS)
    page.shell("rowhaul run everything")
    assert page.arrived("products", "events")
    assert page.warehouse.rows("orders", "id", "region") == orders_in(page, "EU")
    assert staging_in(page.folder).rows("raw_orders") == []

    page.warehouse.run("ALTER TABLE orders ADD CHECK (region = 'EU')")
    page.json("steps", page.shell("rowhaul run nightly --json", code=1).report)


@follows("docs/serve.md")
def test_serve(page):
    loads = """\
loads:
  orders: {from: shop, to: warehouse, tables: [orders]}
  all: {from: shop, to: warehouse}
"""
    page.save("time_zone", "shop/rowhaul.yaml", before=CONNECTIONS + loads)
    page.save('"made"', "shop/rowhaul.saved.json")
    page.shell("cd shop")
    port = free_port()
    page.stand_ins = {"rowhaul serve": f"rowhaul serve --port {port}", ":8750": f":{port}"}
    server = page.start("serve")
    wait_until(lambda: "#token=" in page.output_of(server) or server.poll() is not None)
    token = page.environment["TOKEN"] = page.output_of(server).split("#token=")[1].split()[0]

    def get(path):
        headers = {"Authorization": f"Bearer {token}"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/api/{path}", headers=headers)
        with urllib.request.urlopen(request) as answer:
            return json.load(answer)

    page.run("curl")
    wait_until(lambda: get("runs/1")["status"] == "ok")
    assert page.arrived("orders")
    [due] = [each["next_run"] for each in get("project")["runnables"] if each["name"] == "nightly"]
    local = datetime.fromisoformat(due).astimezone(ZoneInfo("Europe/Berlin"))
    assert f"{local:%H:%M}" in ("02:30", "03:00")  # The second on the night that skips 02:30.
    page.stop(server, 0)

    orders = page.shell("rowhaul run all --json").tables["orders"]
    assert (orders["write"], orders["skipped"]) == ("bulk", 1000)
    page.warehouse.run("DROP TABLE events")
    page.shell("rowhaul run events")
    assert page.arrived("events")


@follows("docs/maps.md")
def test_maps(page):
    totals = [(*row, "shop") for row in page.shop.rows("orders", "id", "total")]
    page.save("map:", "rowhaul.yaml", before=CONNECTIONS)
    page.shell("rowhaul run orders")
    assert page.warehouse.rows("orders", "id", "amount", "origin") == totals
    columns = {name: column.type for name, column in page.warehouse.columns("orders").items()}
    assert not {"total", "card_number", "note"} & columns.keys()
    assert (columns["weight"], columns["remark"]) == ("numeric(8,3)", "character varying(200)")

    page.empty_warehouse()
    page.run("--map")
    assert page.warehouse.rows("orders", "id", "amount", "origin") == totals


@follows("docs/transforms.md")
def test_transforms(page):
    page.warehouse.create("audit", "id int, note text")
    page.save("export function", "orders.js")
    page.run("--transform")
    assert page.warehouse.rows("audit") == page.shop.rows("orders", "id", "note")
    kept = [
        (key, "web") for key, status in page.shop.rows("orders", "id", "status") if status != "open"
    ]
    assert page.warehouse.rows("orders", "id", "channel") == kept
