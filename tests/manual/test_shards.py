import shlex

import yaml

from harness.runner import wait_until
from harness.servers import PASSWORD
from harness.spark import ENVIRONMENT, QUICK_JVM, spark_variables
from manual.page import follows
from manual.shop import TABLES
from python.support import PACKAGE_FOLDER


@follows("docs/shards.md", shop="postgres")
def test_shards(page):
    holder = page.start("--hold")
    wait_until((page.folder / "plan.json").exists)
    for words in ("export", "--shard 0", "xargs", "shard finish"):
        page.run(words)
    assert holder.wait(20) == 0
    assert page.arrived(*TABLES)

    page.empty_warehouse()
    page.environment["PYTHONPATH"] = str(PACKAGE_FOLDER)
    page.python("ends =")
    assert page.arrived(*TABLES)

    page.empty_warehouse()
    job = yaml.safe_load(page.take("Indexed", "yaml").text)["spec"]
    [container] = job["template"]["spec"]["containers"]
    page.shell(
        f"rowhaul shard plan $SHOP $WAREHOUSE plan.json --at-rest --shards {job['completions']}"
    )
    for index in range(job["completions"]):
        page.shell(shlex.join(container["command"]).replace("$(JOB_COMPLETION_INDEX)", str(index)))
    page.again("shard finish")
    assert page.arrived(*TABLES)


@follows("docs/spark.md", shop="postgres")
def test_spark(page):
    settings = {"spark.master": "local[2]", "spark.driver.extraJavaOptions": QUICK_JVM}
    page.environment |= spark_variables(page.folder, settings) | {
        "PATH": f"{ENVIRONMENT}/bin:{page.environment['PATH']}",
        "PYTHONPATH": str(PACKAGE_FOLDER),
        "PGPASSWORD": PASSWORD,
    }
    result = page.python("SparkSession", "send_passwords")
    rows = len(page.shop.rows("customers")) + len(page.shop.rows("orders"))
    assert result.stdout == f"ok {rows}\n"
    assert page.arrived("customers", "orders", "products")
