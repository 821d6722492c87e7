from manual.page import follows
from python.support import PACKAGE_FOLDER


@follows("docs/python.md")
def test_python(page):
    page.environment["PYTHONPATH"] = str(PACKAGE_FOLDER)
    blocks = ["import os", "import polars", "large =", "DuplicateError", "import threading"]
    lines = page.python(*blocks).stdout.splitlines()
    assert lines[:2] == ["ok 100", "200 ['id', 'total']"]
    assert lines[4].startswith("failed table orders, row id=1")
    assert lines[-1] == "2000 ['done']"
    assert page.arrived("customers", "orders", "products", "events")
    large = page.shop.value("SELECT count(*) FROM orders WHERE total > 100")
    assert len(page.warehouse.rows("large_orders")) == large
