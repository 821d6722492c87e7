"""`verify` of large tables reads again only the rows that differ."""

from harness.matrix import routes
from refresh.support import change_some, fill
from verify.support import Verify, counts


@routes([("postgres", "postgres15"), ("mariadb", "mariadb"), ("mysql", "postgres")])
def test_differences_are_found_and_repaired(rowhaul, source, target):
    verify = Verify(rowhaul, source, target)
    fill(source)
    fill(target)
    source.run("UPDATE items SET name = 'last' WHERE id = 60001")
    assert counts(verify.different().tables["items"]) == (0, 0, 1)
    change_some(source)
    assert counts(verify.different("--repair").tables["items"]) == (2, 10, 641)
    assert counts(verify.ok("--repair", "--delete-extra").tables["items"]) == (0, 10, 0)
    assert target.rows("items") == source.rows("items")
