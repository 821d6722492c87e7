"""Connections that are cut or fall silent, and commits whose fate the client does not hear."""

import pytest

from faults.loads import ROWS, make_rows
from harness.matrix import SERVERS, sources, targets


@pytest.fixture
def behind_proxy(prepare, proxy_to, source, target):
    def make(kind, side):
        load = prepare(kind)
        proxy = proxy_to(source if side == "source" else target)
        setattr(load, f"{side}_url", proxy.url)
        return load, proxy

    return make


def assert_recovered(load, process):
    result = load.rowhaul.finish(process)
    entry = load.assert_succeeded(result)
    assert result.report["retries"] >= 1
    return entry


@targets(SERVERS)
@pytest.mark.parametrize("kind", ["integer_key", "no_key", "replace", "append", "upsert"])
def test_the_target_is_cut_at_random_bytes(behind_proxy, chance, kind):
    load, proxy = behind_proxy(kind, "target")
    proxy.cut_after(chance.randrange(40_000, 70_000), chance.randrange(100_000, 130_000))
    assert_recovered(load, load.start())
    assert proxy.faults == 2


@sources(SERVERS)
@pytest.mark.parametrize("kind", ["integer_key", "query", "append"])
def test_the_source_is_cut_at_a_random_byte(behind_proxy, chance, kind):
    load, proxy = behind_proxy(kind, "source")
    proxy.cut_after(chance.randrange(60_000, 120_000))
    assert_recovered(load, load.start())
    assert proxy.faults == 1


@sources(SERVERS)
def test_finished_chunks_are_checked_against_the_new_snapshot(behind_proxy):
    load, proxy = behind_proxy("integer_key", "source")
    # Enough chunks that the readers cannot be at the end yet.
    load.source.insert("items", make_rows(load.chance, range(-ROWS, 0)))
    load.source.run("UPDATE items SET amount = 0 WHERE id < 0")
    with load.paused_at("segment-committed") as process:
        proxy.cut()
        load.source.run(f"UPDATE items SET amount = 1 WHERE id = {-ROWS}")
    assert assert_recovered(load, process)["reused"] > 0


@targets(SERVERS)
@pytest.mark.parametrize("kind", ["integer_key", "no_key"])
def test_the_answer_to_a_segments_commit_is_lost(behind_proxy, kind):
    load, proxy = behind_proxy(kind, "target")
    with load.paused_at("segment-written") as process:
        proxy.lose_next_commit("answer")
    assert assert_recovered(load, process)["reused"] > 0
    assert proxy.faults == 1


@targets(SERVERS)
@pytest.mark.parametrize("kind", ["no_key", "replace", "append", "upsert", "mixed"])
@pytest.mark.parametrize("part", ["request", "answer"])
def test_the_last_commit_is_lost(behind_proxy, rowhaul, target, kind, part):
    load, proxy = behind_proxy(kind, "target")
    with load.paused_at("before-commit") as process:
        proxy.lose_next_commit(part)
    if target.family == "mysql" and kind == "append":
        rowhaul.finish(process).failed("unknown")
        if part == "request":
            load.assert_untouched()
            load.rerun()
        load.assert_exact()
    else:
        assert_recovered(load, process)
    assert proxy.faults == 1


@targets(SERVERS)
@pytest.mark.parametrize("kind", ["integer_key", "append"])
def test_a_silent_target_is_noticed(behind_proxy, rowhaul, kind):
    load, proxy = behind_proxy(kind, "target")
    rowhaul.environment["ROWHAUL_SILENCE"] = "1s"
    with load.paused_at("segment-written") as process:
        proxy.stall()
    assert_recovered(load, process)


@sources(SERVERS)
def test_a_silent_source_is_noticed(behind_proxy, rowhaul):
    load, proxy = behind_proxy("integer_key", "source")
    rowhaul.environment["ROWHAUL_SILENCE"] = "1s"
    with load.paused_at("created") as process:
        proxy.stall()
    assert_recovered(load, process)


@sources(SERVERS)
def test_a_slow_query_is_not_taken_for_silence(copy, rowhaul, source, target):
    rowhaul.environment["ROWHAUL_SILENCE"] = "600ms"
    query = source.pick(postgres="SELECT 0 AS n FROM pg_sleep(1.5)", mysql="SELECT sleep(1.5) AS n")
    assert copy.ok("--query", query, "--into", "slow").report["retries"] == 0
    assert target.rows("slow") == [(0,)]


@targets(SERVERS)
def test_a_timeout_ends_a_run_whose_target_answers_nobody(behind_proxy, rowhaul):
    load, proxy = behind_proxy("integer_key", "target")
    rowhaul.environment["ROWHAUL_SILENCE"] = "1s"
    with load.paused_at("segment-committed", "--timeout", "3s") as process:
        proxy.stall(new_links=True)
    rowhaul.finish(process).failed(code=5, status="timeout")
    proxy.cut()
    load.assert_untouched()
    assert load.rerun()["reused"] > 0
