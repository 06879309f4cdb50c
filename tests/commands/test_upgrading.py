"""docs/upgrading.md, followed command by command."""

import json
import re
import shutil

import pytest

from peer.client import Client, ClientError, weft_driver
from peer.cluster import AUTOMATIC_FAILOVER, ROLES, wait_until
from peer.scratch import ROOT
from scripts.stored_cluster import DELETED_SINCE_PREPARING, SEED
from tests.damage import await_whole
from tests.monitoring.scrape import Port
from tests.stored import ARCHIVES, unpacked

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


def test_a_rollback_brings_a_deleted_snapshot_back_with_its_bytes(start_cluster, driver):
    def assert_snapshot_holds(name, files):
        for path, (seed, length) in files.items():
            assert client.verify(f"/.snapshot/{name}{path}", seed) == length, path

    hdfs = start_cluster(datanodes=3)
    client = Client(driver, hdfs.cluster)
    before = write_files(client)
    hdfs("dfsadmin", "-allowSnapshot", "/")
    hdfs("dfs", "-createSnapshot", "/", "old")
    after = change_files(client, before)
    assert_snapshot_holds("old", before)

    hdfs("dfsadmin", "-rollingUpgrade", "prepare")
    hdfs("dfs", "-createSnapshot", "/", "new")
    hdfs("dfs", "-deleteSnapshot", "/", "old")
    for path in after:
        assert client("truncate", path, 0 if "striped" in path else 7) == ["true"]
    await_reclaiming(hdfs, client)
    assert_snapshot_holds("new", after)

    hdfs.cluster.kill("nn0")
    hdfs.cluster.hdfs("namenode", "-rollback", daemon="nn0")
    hdfs.cluster.start("nn0")
    hdfs.cluster.wait_until_ready()
    assert hdfs("dfs", "-ls", "-C", "/.snapshot").split() == ["/.snapshot/old"]
    assert_snapshot_holds("old", before)
    hdfs("dfs", "-deleteSnapshot", "/", "old")
    await_no_spare_replica(hdfs, client, after)
    assert_holds(hdfs, client, after)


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


def test_a_rollback_survives_the_decommissioning_of_every_first_holder(start_cluster, driver):
    hdfs = start_cluster(datanodes=6)
    cluster = hdfs.cluster
    client = Client(driver, cluster)
    old, new = cluster.datanodes[:3], cluster.datanodes[3:]

    def decommission(nodes):
        cluster.exclude(*nodes)
        hdfs("dfsadmin", "-refreshNodes")
        wait_until(lambda: hdfs("dfsadmin", "-report").count(": Decommissioned") == 3, "it", 60)

    decommission(new)
    before = write_files(client)
    parts = [f"/joined/{number}" for number in range(3)]
    for path in (*parts, "/thinned/file"):
        client.put(path, "3", OLD, 1000)
        before[path] = (OLD, 1000)
    hdfs("dfsadmin", "-rollingUpgrade", "prepare")
    change_files(client, before)
    hdfs("dfs", "-concat", *parts)
    hdfs("dfs", "-truncate", "-w", "1500", parts[0])
    hdfs("dfs", "-setrep", "1", "/thinned/file")
    decommission(old)

    cluster.stop("nn0", *old)
    cluster.hdfs("--daemon", "start", "namenode", "-rollingUpgrade", "rollback", daemon="nn0")
    wait_until(lambda: "Live datanodes (3)" in hdfs("dfsadmin", "-report"), "the new nodes", 30)
    hdfs("dfsadmin", "-safemode", "leave")
    await_whole(hdfs, "/")
    assert_holds(hdfs, client, before)


def test_a_reader_follows_a_file_whose_block_is_copied(start_cluster, driver):
    hdfs = start_cluster(datanodes=3)
    client = Client(driver, hdfs.cluster)
    paths = ("/early", "/late", "/replaced")
    for path in paths:
        client.put(path, "3", OLD, 1000)
        assert client("follow", path, OLD) == ["1000"]
    hdfs("dfsadmin", "-rollingUpgrade", "prepare")
    assert Port(hdfs.cluster, "nn0").bean("NameNodeInfo")["UpgradeFinalized"] is False
    for path in paths:
        client("append", path)
        client("write", path, OLD, 500)
        client("close", path)
    assert client("follow", "/early", OLD) == ["1500"]
    client.put("/replaced", "3", OLD, 2000)
    with pytest.raises(ClientError, match="was replaced"):
        client("follow", "/replaced", OLD)
    hdfs("dfsadmin", "-rollingUpgrade", "finalize")
    assert client("follow", "/late", OLD) == ["1500"]


def test_a_second_namenode_cannot_roll_back_again(start_cluster):
    settings = {AUTOMATIC_FAILOVER: "false"}
    hdfs = start_cluster(namenodes=2, journalnodes=3, datanodes=1, settings=settings)
    cluster = hdfs.cluster
    cluster.stop("nn0")
    cluster.hdfs("--daemon", "start", "namenode", "-upgrade", daemon="nn0")
    wait_until(lambda: any(cluster.directory.glob("nn1/name/rollback/1*")), "its copy", 30)
    cluster.stop("nn1", "nn0")
    follow(cluster, "On one NameNode", "nn0")
    hdfs("haadmin", "-transitionToActive", "nn0")
    hdfs("dfs", "-mkdir", "/since")
    cluster.stop("nn0")
    for name, refusal in (("nn0", "nothing to roll back to"), ("nn1", "has gone on since")):
        with pytest.raises(RuntimeError, match=refusal):
            cluster.hdfs("namenode", "-rollback", "-force", daemon=name)
    cluster.start("nn0")
    hdfs("haadmin", "-transitionToActive", "nn0")
    hdfs("dfs", "-test", "-d", "/since")


@pytest.mark.parametrize("last_step", ["journal", "erasure", "rename", "all"])
def test_a_rollback_that_is_cut_short_can_be_made_again(driver, last_step):
    with unpacked(ARCHIVES[-1]) as cluster:
        name, saved = cluster.directory / "nn0/name", cluster.directory / "saved"
        shutil.copytree(name / "namespace", saved)
        cluster.hdfs("namenode", "-rollback", daemon="nn0")
        if last_step in ("journal", "erasure"):
            (name / "namespace").rename(name / "incoming")
        if last_step == "journal":
            saved.rename(name / "namespace")
        if last_step in ("erasure", "rename"):
            (name / "identity").unlink()
            (name / "blank").touch()
        if last_step == "all":
            with pytest.raises(RuntimeError, match="already been rolled back"):
                cluster.hdfs("namenode", "-rollback", "-force", daemon="nn0")
        else:
            cluster.hdfs("namenode", "-rollback", daemon="nn0")
        cluster.start("nn0", *cluster.datanodes)
        cluster.wait_until_ready()
        assert Client(driver, cluster).verify(DELETED_SINCE_PREPARING, SEED) == 900


def test_a_finalized_upgrade_is_not_rolled_back_even_without_a_journal():
    with unpacked(ARCHIVES[-1]) as cluster:
        name, saved = cluster.directory / "nn0/name", cluster.directory / "saved"
        shutil.copytree(name / "rollback", saved)
        cluster.start("nn0")
        cluster.hdfs("dfsadmin", "-safemode", "leave")
        cluster.hdfs("dfsadmin", "-finalizeUpgrade")
        cluster.stop("nn0")
        saved.rename(name / "rollback")
        shutil.rmtree(name / "journal")
        with pytest.raises(RuntimeError, match="has been finalized, and the blocks"):
            cluster.hdfs("namenode", "-rollback", "-force", daemon="nn0")


def test_a_file_that_is_deleted_while_open_holds_its_datanode_until_the_end(start_cluster, driver):
    hdfs = start_cluster(datanodes=2)
    cluster = hdfs.cluster
    client = Client(driver, cluster)
    client.create("/log", "1")
    client("flushes", "/log", OLD, "hsync", 2)
    holders = client.pipeline("/log")
    hdfs("dfsadmin", "-rollingUpgrade", "prepare")
    client("remove", "/log")
    cluster.exclude(*holders)
    hdfs("dfsadmin", "-refreshNodes")
    log = next(cluster.directory.glob("nn0/logs/*namenode*.log"))
    wait_until(lambda: "cannot leave yet" in log.read_text(), "the reason", 30)
    hdfs("dfsadmin", "-rollingUpgrade", "finalize")
    wait_until(lambda: ": Decommissioned" in hdfs("dfsadmin", "-report"), "its release", 30)
    wait_until(lambda: replicas(hdfs) == 0, "the replica to go", 30)
