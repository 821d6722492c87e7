"""What a rerun keeps of an interrupted run, and what it must not."""

import re
import signal
import time

import pytest

from faults.loads import RESUMABLE, ROWS, contents, make_rows
from harness.matrix import ring, routes, targets


def work_table(target):
    [name] = [t for t in target.tables() if re.match("_rowhaul_[0-9a-f_]+s?$", t)]
    return name


@ring
@pytest.mark.parametrize("kind", RESUMABLE)
def test_only_chunks_whose_source_changed_are_loaded_again(prepare, kind):
    load = prepare(kind)
    load.kill_at("loaded")
    load.change_source()
    reused = load.rerun()["reused"]
    assert reused < ROWS
    # PostgreSQL moves an updated row, which shifts all that a query returns after it.
    assert reused > 0 or (kind == "query" and load.source.family == "postgres")


@ring
@pytest.mark.parametrize("kind", ["integer_key", "text_key", "no_key"])
def test_rows_deleted_and_inserted_between_the_runs(prepare, source, chance, kind):
    load = prepare(kind)
    load.kill_at("segment-committed")
    source.run("DELETE FROM items WHERE id = 7 OR id BETWEEN 240 AND 520")
    source.insert("items", make_rows(chance, [-5, 300, 10**6]))
    load.rerun()


@targets()
def test_values_swapped_between_rows_are_noticed(prepare, source):
    load = prepare("integer_key")
    source.run("UPDATE items SET amount = id WHERE id < 3")
    load.kill_at("loaded")
    source.run("UPDATE items SET amount = 3 - id WHERE id < 3")
    assert 0 < load.rerun()["reused"] < ROWS


@targets()
def test_a_source_emptied_between_the_runs(prepare, source):
    load = prepare("integer_key")
    load.kill_at("table-built")
    source.run("DELETE FROM items")
    assert load.rerun()["reused"] == 0


@targets()
def test_a_column_added_between_the_runs(prepare, source):
    load = prepare("integer_key")
    load.kill_at("segment-committed")
    source.run("ALTER TABLE items ADD COLUMN stock integer DEFAULT 4")
    assert load.rerun()["reused"] == 0


@targets()
def test_unique_values_that_moved_after_the_index_was_built(prepare, source, target):
    load = prepare("integer_key")
    source.run("CREATE UNIQUE INDEX by_code ON items (code)")
    load.kill_at("table-built")
    taken = source.value("SELECT code FROM items WHERE id = 1400")
    source.run("UPDATE items SET code = 'moved' WHERE id = 1400")
    source.run(f"UPDATE items SET code = '{taken}' WHERE id = 1")
    assert load.rerun()["reused"] > 0
    assert target.indexes("items") == source.indexes("items")


@targets()
def test_a_work_table_that_lost_rows_is_not_trusted(prepare, target):
    load = prepare("integer_key")
    load.kill_at("loaded")
    target.run(f'DELETE FROM "{work_table(target)}" WHERE id = 700')
    assert load.rerun()["reused"] < ROWS


@targets()
@pytest.mark.parametrize(
    "options", [("--where", "id > 0"), ("--columns", "id,code,amount,note")], ids=lambda o: o[0]
)
def test_a_different_command_adopts_nothing(prepare, options):
    load = prepare("integer_key")
    load.kill_at("loaded")
    assert load.rerun("-t", "items", *options)["reused"] == 0


@targets()
def test_equal_rows_from_another_source_are_not_adopted(prepare, source, new_database):
    load = prepare("integer_key")
    load.kill_at("loaded")
    twin = new_database("sqlite")
    source.connection.backup(twin.connection)
    load.source_url = twin.url
    assert load.rerun()["reused"] == 0


@targets()
def test_another_write_strategy_is_the_same_command(prepare):
    load = prepare("no_key")
    load.kill_at("segment-committed", "--write", "bulk")
    assert load.rerun("--write", "batch")["reused"] > 0


@targets()
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill", "cancel"])
def test_a_signal_in_mid_table_keeps_the_work(prepare, rowhaul, stop):
    load = prepare("integer_key")
    with load.paused_at("segment-committed") as process:
        process.send_signal(stop)
    result = rowhaul.finish(process)
    if result.code == 0:
        # The last segments were quicker than the cancellation.
        load.assert_succeeded(result)
        return
    assert result.code == (-stop if stop == signal.SIGKILL else 5), result.stderr
    load.assert_untouched()
    assert load.rerun()["reused"] > 0


@ring
@pytest.mark.parametrize("kind", ["integer_key", "no_key", "replace"])
def test_kills_at_random_moments_while_the_source_changes(prepare, rowhaul, chance, kind):
    load = prepare(kind)
    for turn in range(5):
        load.source.run(f"UPDATE items SET amount = {turn} WHERE id = {chance.randrange(ROWS)}")
        with load.paused_at("created") as process:
            pass
        time.sleep(chance.uniform(0, 0.04))
        process.kill()
        rowhaul.finish(process)
        # The server may still be committing. This waits for the dead run's locks.
        rowhaul.run("leftovers", load.target)
        found = contents(load.target)
        if found != load.before:
            assert found == load.complete()
            break
    result = load.run()
    if result.code == 0:
        result.ok()
    else:
        result.failed("items", "rows")
    load.assert_exact()


@routes([("postgres", "postgres")])
def test_a_work_table_whose_rows_were_written_anew_is_not_trusted(prepare, target):
    load = prepare("integer_key")
    load.kill_at("loaded")
    target.run(f'UPDATE "{work_table(target)}" SET amount = 0 WHERE id = 700')
    assert load.rerun()["reused"] == 0


@routes([("mariadb", "postgres")])
@pytest.mark.parametrize("version", [1, 3])
def test_an_older_ledger_is_taken_over_and_a_newer_one_refused(prepare, target, version):
    load = prepare("integer_key")
    load.kill_at("loaded")
    [ledger] = [name for name in target.tables() if "ledger" in name]
    stamped = f"replace(note, '\"format\":2', '\"format\":{version}')"
    assert target.query(f"UPDATE {ledger} SET note = {stamped} WHERE note <> {stamped} RETURNING 1")
    if version == 1:
        assert load.rerun()["reused"] == ROWS
    else:
        load.run().failed("newer rowhaul")
