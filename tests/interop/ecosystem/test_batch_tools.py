"""Pig, Sqoop and Oozie work on the file system, with their jobs on YARN."""

import getpass
from collections import Counter
from pathlib import Path

import pytest

from peer.cluster import HOST, listening, write_site_file
from peer.java import Java, compiled, maven_jars
from peer.scratch import scratch_directory
from peer.yarn import CONTAINER_MIB, STAGING, Yarn
from tests.interop.ecosystem.file_system import (
    POMS,
    STRIPE_WIDTH,
    STRIPED,
    file_system,
    files,
    make_striped,
    read,
    tree,
)

pytestmark = pytest.mark.slow

RUN_WORKFLOW = Path(__file__).resolve().parents[1] / "java/RunWorkflow.java"
USER = getpass.getuser()
# Oozie acts for this user.
ANALYST = "analyst"
PROXY_RULES = {f"hadoop.proxyuser.{USER}.hosts": HOST, f"hadoop.proxyuser.{USER}.users": ANALYST}
ORDERS = [(number, f"shop{number % 7}", number * 37 % 1000) for number in range(1, 3001)]
ORDERS_CSV = "".join(f"{number},{shop},{amount}\n" for number, shop, amount in ORDERS)
ORDERS_TABLE = f"""
CREATE TABLE ORDERS(ID, SHOP, AMOUNT) AS (
  SELECT N, CAST('shop' || MOD(N, 7) AS VARCHAR(9)), MOD(N * 37, 1000)
  FROM UNNEST(SEQUENCE_ARRAY(1, {len(ORDERS)}, 1)) AS NUMBERS(N)
) WITH DATA
"""
SQOOP = "org.apache.sqoop.Sqoop"

# There is no history server to ask for statistics.
NO_HISTORY = ["-Dpig.stats.notaskreport=true", "-Dmapreduce.jobhistory.address="]
PIG_SCRIPT = """
orders = LOAD '/pig/orders.csv' USING PigStorage(',') AS (number:int, shop:chararray, amount:int);
towns = LOAD '/pig/towns.csv' USING PigStorage(',') AS (shop:chararray, town:chararray);
-- The small side travels through a temporary file and the distributed cache.
placed = JOIN orders BY shop, towns BY shop USING 'replicated';
totals = FOREACH (GROUP placed BY town) GENERATE group, SUM(placed.amount);
STORE totals INTO '/pig/totals' USING PigStorage(',');
"""

WORKFLOW = """<workflow-app xmlns="uri:oozie:workflow:1.0" name="publish">
  <start to="arrived"/>
  <decision name="arrived">
    <switch>
      <case to="copy">${fs:fileSize(concat(root, '/orders.csv')) gt 0}</case>
      <default to="failed"/>
    </switch>
  </decision>
  <action name="copy">
    <java>
      <resource-manager>${resourceManager}</resource-manager>
      <name-node>${nameNode}</name-node>
      <prepare><delete path="${root}/work"/><mkdir path="${root}/work"/></prepare>
      <main-class>org.apache.hadoop.tools.DistCp</main-class>
      <arg>${root}/orders.csv</arg>
      <arg>${root}/work</arg>
    </java>
    <ok to="publish"/>
    <error to="failed"/>
  </action>
  <action name="publish">
    <fs>
      <move source="${root}/work" target="/oozie/published"/>
      <touchz path="${root}/published/_SUCCESS"/>
      <chmod path="${root}/published" permissions="750"/>
    </fs>
    <ok to="end"/>
    <error to="failed"/>
  </action>
  <kill name="failed"><message>${wf:errorMessage(wf:lastErrorNode())}</message></kill>
  <end name="end"/>
</workflow-app>
"""


@pytest.fixture(scope="module")
def hdfs():
    with file_system(datanodes=STRIPE_WIDTH, settings=PROXY_RULES) as hdfs:
        hdfs("dfs", "-mkdir", "-p", "/tmp", STAGING, f"/user/{ANALYST}")
        hdfs("dfs", "-chmod", "1777", "/tmp", STAGING)
        hdfs("dfs", "-chown", ANALYST, f"/user/{ANALYST}")
        yield hdfs


@pytest.fixture(scope="module")
def yarn(hdfs):
    with scratch_directory() as directory, Yarn(hdfs.cluster, directory) as yarn:
        yield yarn


def beside_hadoop(yarn, *class_path, options=()):
    return Java([*yarn.java.class_path, *class_path], options)


def run(yarn, name, java, main, *words):
    """In YARN's directory, since these tools leave files where they run."""
    yarn.processes.start(name, java.command(None, main, *words))
    yarn.processes.finish(name)


def test_pig_joins_and_sums_striped_files(hdfs, yarn):
    towns = {f"shop{number}": f"town{number % 3}" for number in range(7)}
    make_striped(hdfs, "/pig")
    hdfs("dfs", "-put", "-", "/pig/orders.csv", stdin=ORDERS_CSV)
    hdfs(
        "dfs", "-put", "-", "/pig/towns.csv", stdin="".join(f"{s},{t}\n" for s, t in towns.items())
    )
    hdfs("dfs", "-put", "-", "/pig/totals.pig", stdin=PIG_SCRIPT)

    pig = beside_hadoop(yarn, maven_jars(POMS / "pig.xml"))
    run(
        yarn, "pig", pig, "org.apache.pig.Main", *NO_HISTORY, f"{hdfs.cluster.uri()}/pig/totals.pig"
    )

    totals = Counter()
    for _, shop, amount in ORDERS:
        totals[towns[shop]] += amount
    stored = read(hdfs, "/pig/totals/part-*").decode().splitlines()
    assert stored == [f"{town},{total}" for town, total in sorted(totals.items())]
    assert {entry.layout for entry in files(hdfs, "/pig/totals").values()} == {STRIPED}


def test_sqoop_imports_a_table(hdfs, yarn):
    address, database = hdfs.cluster.address("database", "rpc"), yarn.processes.directory / "shop"
    jars = maven_jars(POMS / "sqoop.xml")
    place = ["--address", HOST, "--port", address.split(":")[1], "--database.0", f"file:{database}"]
    yarn.processes.start("database", Java([jars]).command(None, "org.hsqldb.Server", *place))
    yarn.processes.wait_until(lambda: listening(address), "the database")

    # Its jars come first, since it calls a private method that Hadoop's commons-cli has lost.
    sqoop = Java([jars, *yarn.java.class_path, yarn.processes.directory])
    connect = ["--connect", f"jdbc:hsqldb:hsql://{address}/", "--username", "SA"]
    run(yarn, "sqoop", sqoop, SQOOP, "eval", *connect, "--query", ORDERS_TABLE)

    make_striped(hdfs, "/sqoop")
    words = ["import", "-libjars", ",".join(map(str, jars.parent.glob("*.jar"))), *connect]
    words += ["--table", "ORDERS", "--split-by", "ID", "--target-dir", "/sqoop/orders", "-m", 2]
    words += ["--hadoop-mapred-home", jars.parent, "--bindir", yarn.processes.directory]
    run(yarn, "sqoop", sqoop, SQOOP, *words)

    assert list(files(hdfs, "/sqoop/orders")) == ["_SUCCESS", "part-m-00000", "part-m-00001"]
    assert read(hdfs, "/sqoop/orders/part-*").decode() == ORDERS_CSV


def test_oozie_runs_a_workflow_for_another_user(hdfs, yarn):
    jars, home, uri = maven_jars(POMS / "oozie.xml"), yarn.processes.directory, hdfs.cluster.uri()
    hdfs(
        "dfs",
        "-mkdir",
        "-p",
        "/oozie/app",
        "/oozie/work/stale",
        "/sharelib/lib_20200101000000/oozie",
    )
    launcher = [*jars.parent.glob("oozie-sharelib-oozie-*"), *jars.parent.glob("json-simple-*")]
    hdfs("dfs", "-put", *launcher, "/sharelib/lib_20200101000000/oozie")
    hdfs("dfs", "-put", "-", "/oozie/app/workflow.xml", stdin=WORKFLOW)
    hdfs("dfs", "-put", "-", "/oozie/orders.csv", stdin=ORDERS_CSV)
    hdfs("dfs", "-chown", "-R", ANALYST, "/oozie")
    (home / "oozie/conf/action-conf").mkdir(parents=True)
    settings = {
        "oozie.service.JPAService.create.db.schema": "true",
        "oozie.service.HadoopAccessorService.hadoop.configurations": f"*={yarn.conf}",
        "oozie.service.WorkflowAppService.system.libpath": f"{uri}/sharelib",
        # No web server takes the launcher's call, so Oozie asks YARN.
        "oozie.service.ActionCheckerService.action.check.interval": "1",
        "oozie.service.ActionCheckerService.action.check.delay": "1",
        "oozie.launcher.default.memory.mb": str(CONTAINER_MIB),
    }
    write_site_file(home / "oozie/conf/oozie-site.xml", settings)

    program = compiled(RUN_WORKFLOW, *yarn.java.class_path[1:], jars)
    oozie = beside_hadoop(yarn, jars, program, options=[f"-Doozie.home.dir={home}/oozie"])
    properties = [
        f"oozie.wf.application.path={uri}/oozie/app",
        f"nameNode={uri}",
        f"root={uri}/oozie",
        f"resourceManager={yarn.settings['yarn.resourcemanager.address']}",
    ]
    run(yarn, "oozie", oozie, "RunWorkflow", ANALYST, *properties)

    made = {path: entry for path, entry in tree(hdfs, "/oozie").items() if "published" in path}
    assert list(made) == ["published", "published/_SUCCESS", "published/orders.csv"]
    assert {(entry.owner, entry.mode[1:]) for entry in made.values()} == {(ANALYST, "rwxr-x---")}
    assert read(hdfs, "/oozie/published/orders.csv").decode() == ORDERS_CSV
