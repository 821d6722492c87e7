"""Spark reads what rowhaul writes and the reverse, and another catalog takes it.

The scenarios with Spark are subtests of one test, so that only one pytest process starts it.
"""

from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

import pytest

from conformance.portable import EVERYTHING
from conformance.samples import load as load_samples
from harness.runner import Copy
from harness.servers import PASSWORD
from harness.stores import REGION
from harness.values import same
from loading.support import APPEND, ITEMS, REPLACE, UPSERT, numbered

SALES = "shop text, n bigint, sold timestamp, price numeric(9,2), note text, PRIMARY KEY (shop, n)"


def sales(numbers, note):
    shops = ["Köln", "a/b=c", "", "long name of a shop"]
    return [
        (shops[n % 4], n, datetime(1969 + n % 3, 1 + n % 12, 28, n % 24), Decimal(n) / 4, note)
        for n in numbers
    ]


def assert_both_read(spark, copy, table="sales"):
    meant = sorted(copy.source.rows(table))
    assert sorted(spark.sql(f"SELECT * FROM lake.{copy.target.namespace}.{table}")) == meant
    assert sorted(copy.target.rows(table)) == meant


def values_are_exact(spark, copy):
    rows = load_samples(copy.source, EVERYTHING)
    copy.ok()
    found = spark.sql(f"SELECT * FROM lake.{copy.target.namespace}.samples ORDER BY id")
    for meant_row, row in zip(rows, found, strict=True):
        for meant, value in zip(meant_row, row, strict=True):
            assert same(meant, value, "iceberg")


def modes_in_turn_with_position_deletes(spark, copy):
    copy.source.create("sales", SALES, sales(range(100), "first"))
    copy.ok()
    copy.source.run("UPDATE sales SET note = 'b' WHERE n % 7 = 0", "DELETE FROM sales WHERE n = 3")
    copy.ok(*UPSERT, "--deletes", "delete")
    assert_both_read(spark, copy)
    kinds = spark.sql(f"SELECT DISTINCT content FROM lake.{copy.target.namespace}.sales.files")
    assert sorted(kinds) == [(0,), (1,)]
    copy.source.run("DELETE FROM sales WHERE n > 50")
    copy.ok(*REPLACE)
    assert_both_read(spark, copy)


def partitions_are_those_that_spark_computes(spark, copy):
    name = f"lake.{copy.target.namespace}.sales"
    spark.sql(
        f"CREATE TABLE {name} (shop string NOT NULL, n bigint NOT NULL, sold timestamp_ntz,"
        " price decimal(9,2), note string) USING iceberg PARTITIONED BY"
        " (bucket(2, n), truncate(3, shop), year(sold), bucket(2, price))"
        " TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')"
    )
    copy.source.create("sales", SALES, sales(range(60), "first"))
    copy.ok(*APPEND)
    computed = (
        "lake.system.bucket(2, n), lake.system.truncate(3, shop), lake.system.years(sold),"
        " lake.system.bucket(2, price)"
    )
    for stored, *meant in spark.sql(f"SELECT _partition, {computed} FROM {name}"):
        assert stored == tuple(meant)
    # A reader passes over files by their partitions and bounds.
    condition = "shop = 'Köln' AND n > 30 AND price < 12.5 AND sold > '1970-01-01'"
    assert sorted(spark.sql(f"SELECT n FROM {name} WHERE {condition}")) == [(32,), (40,), (44,)]

    spark.sql(f"DELETE FROM {name} WHERE n % 5 = 0")
    spark.sql(f"INSERT INTO {name} VALUES ('Köln', 0, NULL, 1, 'of Spark')")
    copy.source.run("UPDATE sales SET sold = '2001-02-03', note = 'moved' WHERE n % 7 = 0")
    copy.ok(*UPSERT)
    assert_both_read(spark, copy)


def a_filter_finds_each_uuid(spark, copy):
    ids = [str(UUID(int=n)) for n in (0, 1, 2**127, 2**128 - 1)]
    for table, options in (("plain", ()), ("parted", ("--partition-by", "u"))):
        copy.source.create(table, "n int, u uuid", list(enumerate(ids)))
        copy.ok("-t", table, *options)
        query = f"SELECT n FROM lake.{copy.target.namespace}.{table} WHERE u = "
        assert [spark.sql(f"{query}'{each}'") for each in ids] == [[(0,)], [(1,)], [(2,)], [(3,)]]


def a_cursor_outlasts_a_compaction(spark, copy):
    copy.source.create("sales", SALES, sales(range(40), "first"))
    options = (*UPSERT, "--cursor", "n", "--partition-by", "shop,month(sold)")
    copy.ok(*options)
    copy.source.run("UPDATE sales SET note = 'b' WHERE n % 7 = 0")
    copy.ok(*options)
    table = f"'{copy.target.namespace}.sales'"
    spark.sql(f"CALL lake.system.rewrite_data_files({table}, options => map('rewrite-all', true))")
    spark.sql(f"CALL lake.system.rewrite_manifests({table})")
    spark.sql(f"CALL lake.system.expire_snapshots({table}, TIMESTAMP '2100-01-01', 1)")
    copy.source.run("UPDATE sales SET note = 'c' WHERE n % 5 = 0")
    copy.source.insert("sales", sales(range(40, 50), "later"))
    assert copy.ok(*options).tables["sales"]["unchanged"] == 32
    assert_both_read(spark, copy)


def sparks_own_table_is_a_source(spark, copy):
    name = f"lake.{copy.target.namespace}.days"
    spark.sql(f"CREATE TABLE {name} (id int, day date, gone string) PARTITIONED BY (day)")
    spark.sql(f"INSERT INTO {name} VALUES (1, DATE '2020-02-29', 'x'), (2, NULL, 'y')")
    for change in ("DROP COLUMN gone", "RENAME COLUMN id TO n", "ALTER n TYPE bigint"):
        spark.sql(f"ALTER TABLE {name} {change}")
    spark.sql(f"ALTER TABLE {name} ADD COLUMN gone string")
    spark.sql(f"INSERT INTO {name} VALUES ({2**40}, NULL, 'new')")
    copy.rowhaul.copy(copy.target, copy.source, "--into-schema", "public").ok()
    meant = [(1, date(2020, 2, 29), None), (2, None, None), (2**40, None, "new")]
    assert copy.source.rows("days") == meant


def test_with_spark(subtests, iceberg_spark, rowhaul, new_database):
    for scenario in (
        values_are_exact,
        modes_in_turn_with_position_deletes,
        partitions_are_those_that_spark_computes,
        a_filter_finds_each_uuid,
        a_cursor_outlasts_a_compaction,
        sparks_own_table_is_a_source,
    ):
        with subtests.test(scenario.__name__):
            ends = new_database("postgres"), new_database("iceberg")
            scenario(iceberg_spark, Copy(rowhaul, *ends))


@pytest.mark.parametrize("bucket", ["seaweed"], indirect=True)
def test_a_catalog_without_staging_or_transactions(rowhaul, source, bucket):
    from pyiceberg.catalog.rest import RestCatalog

    store, warehouse = bucket.server, bucket.server.new_warehouse()
    endpoint = f"http://127.0.0.1:{store.catalog_port}"
    address = f"iceberg+{endpoint}?prefix={warehouse}&namespace=shop"
    for table in ("items", "others"):
        source.create(table, ITEMS, numbered([1, 2]))
    rowhaul.copy(source, address).ok()
    source.run("UPDATE items SET name = 'b' WHERE id = 2", "INSERT INTO others VALUES (3, 'c')")
    rowhaul.copy(source, address, *UPSERT).ok()
    access = {"endpoint": store.endpoint, "access-key-id": store.user, "region": REGION}
    access["secret-access-key"] = PASSWORD
    settings = {f"s3.{name}": value for name, value in access.items()}
    client = RestCatalog("other", uri=endpoint, prefix=warehouse, **settings)
    for table in ("items", "others"):
        rows = client.load_table(("shop", table)).scan().to_arrow().to_pylist()
        assert sorted(tuple(row.values()) for row in rows) == source.rows(table)
