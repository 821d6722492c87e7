"""Maps and transforms in a project file."""

from decimal import Decimal

from harness.matrix import routes
from project.example import PROJECT

TRANSFORM = """
export function transform(rows, ctx) {
  const affected = ctx.execute("warehouse",
    ctx.sql`INSERT INTO audit (id, note) VALUES ${ctx.values(rows.map(r => [r.id, r.note]))}`);
  const note = `${affected} in ${ctx.settings.region}`;
  ctx.execute("shop", ctx.sql`INSERT INTO audit VALUES (0, ${note})`);
  ctx.execute("staging", "DELETE FROM raw_orders");
  return rows.filter(r => r.amount !== null);
}
"""


@routes([("mariadb", "postgres")])
def test_through_staging_with_a_map_and_a_transform(rowhaul, source, target, tmp_path):
    rows = [(1, "12.50", "EU"), (2, None, "EU"), (3, 1, "US")]
    source.create("orders", "id integer, total decimal(10,2), region text", rows)
    for database in (source, target):
        database.create("audit", "id integer, note text")
    (tmp_path / "etl/transforms").mkdir(parents=True)
    (tmp_path / "etl/rowhaul.yaml").write_text(PROJECT)
    (tmp_path / "etl/transforms/orders.js").write_text(TRANSFORM)
    rowhaul.environment |= {"SHOP_URL": source.url, "WAREHOUSE_URL": target.url}

    def run(name):
        return rowhaul.run("run", name, "-f", "etl/rowhaul.yaml", "--json").ok()

    run("raw_orders")
    assert run("sums").tables["sums"]["write"] == "database"
    run("orders")
    assert target.rows("orders", "id", "order_total", "origin") == [(1, Decimal("12.50"), "shop")]
    assert target.rows("audit") == [(1, None), (2, None)]
    assert source.rows("audit") == [(0, "2 in EU")]
