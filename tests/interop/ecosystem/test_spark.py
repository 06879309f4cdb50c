"""Spark writes tables and is killed in a stream; a second Spark reads them and ends the stream."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from peer.cache import made_once
from peer.cluster import HOST
from peer.java import QUICK_JVM, maven_jars
from peer.processes import ProcessGroup
from peer.scratch import scratch_directory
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

# The newest for which Iceberg has a runtime.
PYSPARK = "pyspark==4.1.4"
PROGRAM = Path(__file__).with_name("spark_program.py")
INSTALL_SECONDS = 1800
PARTITIONS = 2
SETTINGS = {
    "spark.master": f"local[{PARTITIONS}]",
    "spark.driver.host": HOST,
    "spark.driver.bindAddress": HOST,
    "spark.driver.extraJavaOptions": " ".join(["-XX:+UseSerialGC", *QUICK_JVM]),
    "spark.ui.enabled": "false",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.dir": "hdfs:///events",
    "spark.eventLog.compress": "false",
    "spark.sql.shuffle.partitions": PARTITIONS,
    "spark.sql.warehouse.dir": "/warehouse/hive",
    "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.sql.catalog.ice": "org.apache.iceberg.spark.SparkCatalog",
    # This catalog commits by a rename that must not overwrite.
    "spark.sql.catalog.ice.type": "hadoop",
    "spark.sql.catalog.ice.warehouse": "/warehouse/iceberg",
}
SALES = [(number, number * 3, f"shop{number % 3}") for number in range(3000)]
# Each file repeats a third of the one before it.
INPUT = [range(start, start + 150) for start in range(0, 400, 100)]
HANGING_BATCH = 2


def pyspark():
    def install(directory):
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        options = ["--no-compile", "--target", directory]
        subprocess.run([*pip, *options, PYSPARK], check=True, timeout=INSTALL_SECONDS)

    return made_once("pyspark", [PYSPARK], install)


def start(processes, cluster, life):
    home = processes.directory
    settings = SETTINGS | {
        "spark.driver.extraClassPath": maven_jars(POMS / "iceberg.xml"),
        "spark.local.dir": home,
        "spark.hadoop.hive.exec.local.scratchdir": home / "hive",
        "spark.hadoop.hive.downloaded.resources.dir": home / "hive-resources",
    }
    (home / "spark-defaults.conf").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
    environment = {
        "PYTHONPATH": pyspark(),
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": pyspark() / "pyspark",
        "SPARK_CONF_DIR": home,
        "SPARK_LOCAL_IP": HOST,
        "HADOOP_CONF_DIR": cluster.directory / "conf",
    }
    hanging_id = INPUT[HANGING_BATCH][-1]
    processes.start(life, [sys.executable, PROGRAM, life, str(hanging_id)], environment)


@dataclass(frozen=True)
class Outcome:
    checkpoint_when_killed: set[str]
    found: dict[str, list]


@pytest.fixture(scope="module")
def hdfs():
    with file_system(datanodes=STRIPE_WIDTH) as hdfs:
        make_striped(hdfs, "/warehouse")
        hdfs("dfs", "-mkdir", "/events", "/input")
        for number, ids in enumerate(INPUT):
            hdfs("dfs", "-put", "-", f"/input/{number}.csv", stdin="\n".join(map(str, ids)))
        yield hdfs


def parts(hdfs, directory):
    return {path: e for path, e in files(hdfs, directory).items() if path.endswith(".parquet")}


@pytest.fixture(scope="module")
def outcome(hdfs):
    def a_part_of_the_hanging_batch_is_written():
        listing = hdfs.run("dfs", "-stat", "%b", "/warehouse/stream/*.parquet").stdout
        return sum(length != "0" for length in listing.split()) > HANGING_BATCH * PARTITIONS

    with scratch_directory() as directory:
        with ProcessGroup(directory) as processes:
            start(processes, hdfs.cluster, "first")
            processes.wait_until((directory / "streaming").exists, "Spark to write tables", 900)
            processes.wait_until(a_part_of_the_hanging_batch_is_written, "the stream to hang")
        checkpoint = set(files(hdfs, "/checkpoint"))
        with ProcessGroup(directory) as processes:
            start(processes, hdfs.cluster, "second")
            processes.finish("second")
        return Outcome(checkpoint, json.loads((directory / "found.json").read_text()))


def totals(sales):
    amounts = {}
    for _, amount, shop in sales:
        amounts.setdefault(shop, []).append(amount)
    return [[shop, len(amounts[shop]), sum(amounts[shop])] for shop in sorted(amounts)]


def folders(paths):
    return {str(Path(path).parent) for path in paths}


def test_partitioned_parquet(hdfs, outcome):
    assert outcome.found["parquet"] == totals(s for s in SALES if s[2] != "shop2" or s[0] < 30)
    assert outcome.found["parquet-row"] == [[1234 * 3]]
    stored = parts(hdfs, "/warehouse/parquet")
    assert folders(stored) == {"shop=shop0", "shop=shop1", "shop=shop2"}
    assert {entry.layout for entry in stored.values()} == {STRIPED}


def test_a_hive_table(hdfs, outcome):
    kept = [sale for sale in SALES if sale[2] == "shop0"]
    assert outcome.found["hive"] == totals([*kept, (1, 7, "shop1")])
    stored = [path for path in files(hdfs, "/warehouse/hive") if "/part-" in path]
    assert folders(stored) == {"hive_renamed/shop=shop0", "hive_renamed/shop=shop1"}


def test_an_iceberg_table_and_its_past(hdfs, outcome):
    now = ((n, 1 if shop == "shop0" else amount, shop) for n, amount, shop in SALES if n < 2000)
    assert outcome.found["iceberg"] == totals(now)
    assert outcome.found["iceberg-then"] == totals(SALES)
    # Created, tagged, deleted from and updated.
    assert read(hdfs, "/warehouse/iceberg/db/sales/metadata/version-hint.text") == b"4"


def test_a_stream_killed_in_a_batch_gives_each_row_once(hdfs, outcome):
    assert {f"commits/{HANGING_BATCH - 1}", f"offsets/{HANGING_BATCH}"} <= (
        outcome.checkpoint_when_killed
    )
    assert f"commits/{HANGING_BATCH}" not in outcome.checkpoint_when_killed
    assert outcome.found["stream"] == [[number] for number in range(INPUT[-1].stop)]
    # What the killed batch wrote is still there, and was not counted.
    assert len(parts(hdfs, "/warehouse/stream")) > len(INPUT) * PARTITIONS


def test_the_killed_applications_event_log_can_be_read(hdfs, outcome):
    killed, ended = sorted(path for path in tree(hdfs, "/events") if "/" not in path)
    logs = {name: read(hdfs, f"/events/{name}/events_*") for name in (killed, ended)}
    assert b"QueryProgressEvent" in logs[killed]
    assert b"SparkListenerApplicationEnd" not in logs[killed]
    assert b"SparkListenerApplicationEnd" in logs[ended]
