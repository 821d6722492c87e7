"""A project with every kind of load, sync and step."""

PROJECT = """
connections:
  shop: ${SHOP_URL}
  warehouse: {url: "${WAREHOUSE_URL}", write_batch_rows: 5000}
  unused: ${UNSET}
settings:
  region: EU
loads:
  raw_orders:
    from: shop
    to: staging
    query: SELECT id, total AS amount FROM orders WHERE region = :region
    into: raw_orders
    mode: replace
  sums:
    from: staging
    to: staging
    query: SELECT count(*) AS orders, :region AS region FROM raw_orders
    into: sums
  orders:
    from: staging
    to: warehouse
    tables: [raw_orders]
    into: orders
    mode: upsert
    key: [id]
    map: {order_total: amount, origin: {value: shop}}
    transform: transforms/orders.js
  products:
    from: shop
    to: ${PRICING_URL}
    tables: [products]
    headers: {Authorization: "Bearer ${PRICING_TOKEN}"}
syncs:
  live:
    from: shop
    to: warehouse
    tables: [products, {name: events, write: batch, cdc_write: bulk, on_duplicate: skip}]
scripts:
  nightly:
    steps:
      - parallel: [{load: raw_orders}, {load: products}]
      - load: orders
      - {sql: "DELETE FROM orders WHERE order_total = 0", connection: warehouse}
      - {clear: raw_orders, connection: staging}
  catch_up: [{sync: live}]
"""
