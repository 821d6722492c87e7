"""What needs no cluster."""

from harness.runner import wait_until
from python.support import other_sessions, output_of, program


def test_importing_needs_no_pyspark():
    code = (
        "print(rowhaul.spark.copy.__name__, rowhaul.shard.run.__name__, 'pyspark' in sys.modules)"
    )
    assert output_of(code) == "copy run False"


def test_something_that_is_no_session_is_refused():
    code = """
        try:
            rowhaul.spark.copy("a.db", "b.db", "c.db")
        except rowhaul.UsageError as error:
            print(error)
    """
    assert "must be a SparkSession" in output_of(code)


def test_an_option_of_the_steps_themselves_is_refused():
    code = """
        try:
            rowhaul.spark.copy(None, "a.db", "b.db", progress=False)
        except rowhaul.ArgumentError as error:
            print(error)
    """
    assert "no option 'progress'" in output_of(code)


def test_a_loader_ends_when_its_parent_is_killed(new_database, rowhaul):
    """Without Spark's Python daemon, nothing else tells a worker that its executor is gone."""
    source, target = new_database("postgres"), new_database("postgres")
    source.create("items", "id integer", [(1,)])
    plan = rowhaul.folder / "plan.json"
    slow = ["--where", "pg_sleep(600)::text = ''"]
    rowhaul.run("shard", "plan", source, target, plan, "--at-rest", "--json", *slow).ok()
    code = """
        import os
        if os.fork():
            os.wait()
        from rowhaul._spark_job import load
        load(open(sys.argv[1]).read(), 0, {"source": sys.argv[2], "target": sys.argv[3]})
    """
    with program(code, plan, source.url, target.url) as parent:
        wait_until(lambda: other_sessions(source, "wait_event = 'PgSleep'"))
        parent.kill()
        assert "CancelledError" in parent.stderr.read()
    wait_until(lambda: other_sessions(source) + other_sessions(target) == 0)
