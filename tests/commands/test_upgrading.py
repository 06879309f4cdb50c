"""docs/upgrading.md, followed command by command."""

import json
import re

import pytest

from peer.client import Client, weft_driver
from peer.cluster import ROLES, wait_until
from peer.scratch import ROOT
from tests.damage import await_whole

GUIDE = (ROOT / "docs/upgrading.md").read_text()
OLD, NEW = 1, 2
# Packed replicas, replicas with their own files, and a group.
SIZES = {"small": ("3", 1000), "large": ("3", 700_001), "striped": ("XOR-2-1-1024k", 3000)}
FATES = ("kept", "deleted", "overwritten", "appended", "truncated", "truncated-and-appended")
NO_UPGRADE = (
    "There is no rolling upgrade in progress or rolling upgrade has already been finalized.\n"
)
TIME = r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d \S+ \d{4} \(=\d{13}\)"
STATUS = rf"  Block Pool ID: BP-\S+\n     Start Time: {TIME}\n  Finalize Time: "


def follow(cluster, heading, daemon="", **names):
    """Runs the first commands under the heading, on one daemon's host, and gives their output."""
    script = re.search(rf"^#+ {heading}\n.*?```sh\n(.*?)```", GUIDE, re.MULTILINE | re.DOTALL)[1]
    said = ""
    for line in script.splitlines():
        words = [names.get(word, word) for word in line.partition("#")[0].split()]
        if words:
            assert words[0] == "hdfs"
            said += cluster.hdfs(*words[1:], daemon=daemon)
    return said


def restart_each(cluster):
    for name in cluster.journalnodes:
        follow(cluster, "JournalNodes", name)
    active = cluster.active()
    for name in sorted(cluster.namenodes, key=lambda each: each == active):
        follow(cluster, "NameNodes", name)
    for name in cluster.datanodes:
        follow(cluster, "DataNodes", name, **{"HOST:9867": cluster.address(name, "rpc")})
        cluster.wait_until_ready()


def write_files(client):
    """Gives the seed and length of each."""
    client("enable-policy", SIZES["striped"][0])
    files = {}
    for size, (layout, length) in SIZES.items():
        for fate in FATES:
            client.put(f"/{fate}/{size}", layout, OLD, length)
            files[f"/{fate}/{size}"] = (OLD, length)
    return files


def change_files(client, before):
    files = dict(before)
    for path, (_, length) in before.items():
        _, fate, size = path.split("/")
        if "truncated" in fate:
            length = 0 if size == "striped" else length // 3
            assert client("truncate", path, length) == ["true"]
        if "appended" in fate:
            client("append", path)
            client("write", path, OLD, 5000)
            client("close", path)
            length += 5000
        files[path] = (OLD, length)
        if fate == "overwritten":
            client.put(path, "3", NEW, 10)
            files[path] = (NEW, 10)
        if fate == "deleted":
            del files[path]
    client("remove", "/deleted")
    client.put("/new/file", "3", NEW, 2000)
    return files | {"/new/file": (NEW, 2000)}


def replicas(hdfs):
    nodes = json.loads(hdfs("dfsadmin", "-report", "--json"))["datanodes"]["live"]
    return sum(node["blocks"] for node in nodes)


def assert_holds(hdfs, client, files):
    listed = hdfs("dfs", "-ls", "-C", "/*/*").split()
    assert {path: (files[path][0], client.verify(path, files[path][0])) for path in listed} == files
    await_whole(hdfs, "/")


def await_no_spare_replica(hdfs, client, files):
    needed = sum(len(block.holders) for path in files for block in client.locate(path))
    wait_until(lambda: replicas(hdfs) == needed, "spare replicas to go", 30)


def await_reclaiming(hdfs, client):
    """Deletions take their turns, so earlier ones would have happened by then."""
    client.put("/marker", "3", NEW, 300_000)
    marked = set(hdfs.cluster.directory.glob("dn*/disk*/blocks/**/blk_*"))
    client("remove", "/marker")
    wait_until(lambda: not all(file.exists() for file in marked), "a deletion", 30)


@pytest.fixture
def driver():
    with weft_driver() as started:
        yield started


def test_an_upgrade_is_rolled_back_and_the_next_finalized(start_cluster, driver):
    hdfs = start_cluster(namenodes=2, journalnodes=3, datanodes=3)
    cluster = hdfs.cluster
    client = Client(driver, cluster)
    before = write_files(client)
    assert hdfs("dfsadmin", "-rollingUpgrade") == "QUERY rolling upgrade ...\n" + NO_UPGRADE
    proceed = rf"rolling upgrade \.\.\.\nProceed with rolling upgrade:\n{STATUS}<NOT FINALIZED>\n"
    assert re.fullmatch(f"PREPARE {proceed}QUERY {proceed}", follow(cluster, "Prepare"))
    # The one that did not prepare it can roll it back too.
    first, second = sorted(cluster.namenodes, key=lambda each: each == cluster.active())

    after = change_files(client, before)
    restart_each(cluster)
    await_reclaiming(hdfs, client)
    assert_holds(hdfs, client, after)
    assert hdfs("dfsadmin", "-upgrade", "query").count("Upgrade not finalized for ") == 2

    cluster.stop(first)
    with pytest.raises(RuntimeError, match="is running"):
        cluster.hdfs("namenode", "-rollback", daemon=first)
    cluster.stop(second, *cluster.datanodes)
    follow(cluster, "On one NameNode", first)
    follow(cluster, "On each other NameNode", second)
    for name in cluster.datanodes:
        cluster.hdfs("--daemon", "start", ROLES["dn"], "-rollback", daemon=name)
    cluster.wait_until_ready()
    assert_holds(hdfs, client, before)
    await_no_spare_replica(hdfs, client, before)
    assert hdfs("dfsadmin", "-rollingUpgrade", "query").endswith(NO_UPGRADE)

    follow(cluster, "Prepare")
    after = change_files(client, before)
    away = next(name for name in cluster.namenodes if name != cluster.active())
    wait_until(lambda: any(cluster.directory.glob(f"{away}/name/rollback/1*")), "its copy", 30)
    cluster.stop(away)
    finalized = rf"FINALIZE rolling upgrade \.\.\.\nRolling upgrade is finalized.\n{STATUS}{TIME}\n"
    assert re.fullmatch(finalized, follow(cluster, "Finalize"))
    await_no_spare_replica(hdfs, client, after)

    cluster.stop(*cluster.namenodes)
    with pytest.raises(RuntimeError, match="has been finalized, and the blocks"):
        cluster.hdfs("namenode", "-rollback", "-force", daemon=away)
    cluster.start(*cluster.namenodes)
    cluster.wait_until_ready()
    assert_holds(hdfs, client, after)
    assert list(cluster.directory.glob("nn*/name/rollback")) == []


def test_a_lone_namenode_upgrades_as_hadoops_does(start_cluster, driver):
    hdfs = start_cluster(datanodes=3)
    cluster = hdfs.cluster
    client = Client(driver, cluster)
    before = write_files(client)
    client.create("/open/log", "3")
    client("flushes", "/open/log", OLD, "hflush", 2)
    cluster.stop("nn0")
    with pytest.raises(RuntimeError, match="nothing to roll back to"):
        cluster.hdfs("namenode", "-rollback", daemon="nn0")
    cluster.hdfs("--daemon", "start", "namenode", "-upgrade", daemon="nn0")
    cluster.wait_until_ready()
    assert hdfs("dfsadmin", "-upgrade", "query") == "Upgrade not finalized\n"
    change_files(client, before)
    client("close", "/open/log")
    assert client("truncate", "/open/log", 1) == ["true"]
    client("remove", "/open")
    await_reclaiming(hdfs, client)

    cluster.kill("nn0")
    assert "Rolled cluster" in cluster.hdfs("namenode", "-rollback", daemon="nn0")
    cluster.start("nn0")
    cluster.wait_until_ready()
    assert client("recover-lease", "/open/log") == ["true"]
    assert_holds(hdfs, client, before | {"/open/log": (OLD, 2048)})

    hdfs("dfsadmin", "-safemode", "enter")
    hdfs("dfsadmin", "-rollingUpgrade", "prepare")
    assert hdfs("dfsadmin", "-safemode", "get") == "Safe mode is OFF\n"
    status = json.loads(hdfs("dfsadmin", "-rollingUpgrade", "--json"))
    assert (status["in_progress"], status["can_roll_back"]) == (True, True)
    for words in ("-rollingUpgrade prepare", "-rollingUpgrade", "-finalizeUpgrade"):
        refused = hdfs.fails("dfsadmin", *words.split(), env={"HADOOP_USER_NAME": "alice"})
        assert "Superuser" in refused.stderr
    assert "not now" in hdfs.fails("dfsadmin", "-rollingUpgrade", "now").stderr
    assert hdfs("dfsadmin", "-finalizeUpgrade") == "Finalize upgrade successful\n"
    assert hdfs("dfsadmin", "-upgrade", "query") == "Upgrade finalized\n"
    assert hdfs("dfsadmin", "-report", "-slownodes").endswith("-\nSlow datanodes (0):\n\n")
