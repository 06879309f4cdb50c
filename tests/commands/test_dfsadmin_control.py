"""The subcommands of dfsadmin that reach writers, groups and single DataNodes; and --json."""

import json
import os
import re
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from peer.cluster import wait_until

GUEST = {"HADOOP_USER_NAME": "guest"}
PIECE = bytes(range(256)) * 8192


@contextmanager
def writing(hdfs, path, *options):
    """A writer that has sent PIECE; on exit it sends another, and must succeed."""
    command = [*hdfs.command, "dfs", *options, "-put", "-d", "-", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as writer:
        try:
            writer.stdin.write(PIECE)
            writer.stdin.flush()
            wait_until(lambda: "blk_" in blocks_of(hdfs, path), "the first block", 30)
            yield
            errors = writer.communicate(PIECE, timeout=60)[1]
            assert writer.returncode == 0, errors
        finally:
            writer.kill()


def blocks_of(hdfs, path):
    return hdfs.run("fsck", path, "-openforwrite", "-files", "-blocks", "-locations").stdout


def open_paths(hdfs, *options):
    listed = json.loads(hdfs("dfsadmin", "-listOpenFiles", *options, "--json"))
    return [file["path"] for file in listed["open_files"]]


def live_nodes(hdfs):
    report = json.loads(hdfs("dfsadmin", "-report", "-live", "--json"))
    return {node["address"]: node for node in report["datanodes"]["live"]}


def test_open_files_are_listed_over_several_pages(start_cluster):
    pages = {"dfs.namenode.list.openfiles.num.responses": "2"}
    hdfs = start_cluster(datanodes=2, settings=pages | {"dfs.replication": "2"})
    hdfs("dfs", "-mkdir", "/a", "/ab")
    paths = ["/a/1", "/ab/2", "/a/3", "/a/4", "/a/5"]
    with ExitStack() as writers:
        for path in paths:
            writers.enter_context(writing(hdfs, path))
        assert open_paths(hdfs) == paths
        assert open_paths(hdfs, "-path", "/a") == ["/a/1", "/a/3", "/a/4", "/a/5"]
        header, line = hdfs("dfsadmin", "-listOpenFiles", "-path", "/ab/").splitlines()
        assert header == "Client Host         \tClient Name         \tOpen File Path"
        assert re.fullmatch(r"127\.0\.0\.1 {11}\t\S+ *\t {15}/ab/2", line)
        assert "Superuser" in hdfs.fails("dfsadmin", "-listOpenFiles", env=GUEST).stderr

        assert open_paths(hdfs, "-blockingDecommission") == []
        hdfs.cluster.exclude("dn1")
        hdfs("dfsadmin", "-refreshNodes")
        assert open_paths(hdfs, "-blockingDecommission") == paths
    assert open_paths(hdfs) == []


def test_an_evicted_writer_goes_on_elsewhere(start_cluster):
    hdfs = start_cluster(datanodes=3)
    cluster = hdfs.cluster
    with writing(hdfs, "/file", "-Ddfs.replication=2"):
        before = blocks_of(hdfs, "/file")
        name = next(n for n in cluster.datanodes if cluster.address(n, "data") in before)
        node, address = cluster.address(name, "data"), cluster.address(name, "rpc")
        wait_until(lambda: live_nodes(hdfs)[node]["transfers"] > 0, "the write to arrive", 30)
        said = hdfs("dfsadmin", "-evictWriters", address)
        assert said == f"Requested writer eviction to datanode {address}\n"
    assert hdfs("dfs", "-cat", "/file", text=False) == PIECE * 2
    stamp = re.search(r"blk_\d+_\d+", before)[0]
    assert stamp not in blocks_of(hdfs, "/file")


def test_a_datanode_reports_and_stops_when_asked(start_cluster):
    hdfs = start_cluster(datanodes=1)
    cluster = hdfs.cluster
    address, namenode = cluster.address("dn0", "rpc"), cluster.address("nn0", "rpc")
    for name in ("-triggerBlockReport", "-evictWriters", "-shutdownDatanode"):
        assert "Superuser" in hdfs.fails("dfsadmin", name, address, env=GUEST).stderr

    def last_report():
        return live_nodes(hdfs)[cluster.address("dn0", "data")]["last_block_report_ms"]

    wait_until(last_report, "the first report", 30)
    before = last_report()
    said = hdfs("dfsadmin", "-triggerBlockReport", address, "-namenode", namenode)
    assert said == f"Triggering a full block report on {address} to namenode {namenode}.\n"
    wait_until(lambda: last_report() > before, "another report", 30)
    stranger = hdfs.fails("dfsadmin", "-triggerBlockReport", address, "-namenode", address)
    assert (stranger.returncode, "is no NameNode" in stranger.stderr) == (1, True)

    info = hdfs("dfsadmin", "-getDatanodeInfo", address)
    assert re.fullmatch(r"Uptime: \d+, Software version: \S+, Config version: \S+\n", info)
    assert "not now" in hdfs.fails("dfsadmin", "-shutdownDatanode", address, "now").stderr
    said = hdfs("dfsadmin", "-shutdownDatanode", address, "upgrade")
    assert said == f"Submitted a shutdown request to datanode {address}\n"
    wait_until(lambda: not cluster.pid("dn0"), "the stop", 30)
    assert "Datanode unreachable" in hdfs.fails("dfsadmin", "-getDatanodeInfo", address).stderr


def test_groups_are_the_namenodes_until_it_is_told_to_ask_again(
    start_cluster, tmp_path, monkeypatch
):
    users, groups = tmp_path / "passwd", tmp_path / "group"
    users.write_text("root:x:0:0::/:/bin/sh\nalice:x:4001:4001::/:/bin/sh\n")
    groups.write_text("root:x:0:\nstaff:x:4001:\n")
    hdfs = start_cluster(datanodes=0)
    hdfs.cluster.kill("nn0")
    with monkeypatch.context() as patch:
        patch.setenv("LD_PRELOAD", "libnss_wrapper.so")
        patch.setenv("NSS_WRAPPER_DISABLE_DEEPBIND", "1")
        patch.setenv("NSS_WRAPPER_PASSWD", str(users))
        patch.setenv("NSS_WRAPPER_GROUP", str(groups))
        hdfs.cluster.start("nn0")
    assert hdfs("groups", "alice", "nobody-at-all") == "alice : staff\nnobody-at-all :\n"

    groups.write_text("root:x:0:\nstaff:x:4001:\nops:x:4002:alice\n")
    os.utime(groups, (1, 1))  # The wrapper rereads a file whose time has changed.
    assert hdfs("groups", env={"HADOOP_USER_NAME": "alice"}) == "alice : staff\n"
    said = hdfs("dfsadmin", "-refreshUserToGroupsMappings")
    assert said == "Refresh user to groups mapping successful\n"
    assert hdfs("groups", "alice") == "alice : staff ops\n"


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        ("-refreshServiceAcl", 255, "does not support service-level authorization"),
        ("-metasave file", 0, "not needed with Weft"),
        ("-restoreFailedStorage true", 0, "not needed with Weft"),
    ],
)
def test_a_subcommand_that_weft_lacks_says_why(hdfs, words, status, reason):
    done = hdfs.run("dfsadmin", *words.split())
    assert (done.returncode, done.stdout) == (status, "")
    assert reason in done.stderr


def test_reports_come_as_json(hdfs, folder):
    report = json.loads(hdfs("dfsadmin", "-report", "--json"))
    addresses = {hdfs.cluster.address(name, "data") for name in hdfs.cluster.datanodes}
    assert (report["safe_mode"], report["datanodes"]["dead"]) == (False, [])
    assert {node["address"] for node in report["datanodes"]["live"]} == addresses
    assert report["replicated_blocks"]["missing"] == 0
    assert f"Configured Capacity: {report['capacity_bytes']} " in hdfs("dfsadmin", "-report")
    topology = json.loads(hdfs("dfsadmin", "-printTopology", "--json"))["datanodes"]
    assert {node["rack"] for node in topology} == {"/default-rack"}
    policies = {p["name"]: p for p in json.loads(hdfs("ec", "-listPolicies", "--json"))["policies"]}
    assert policies["RS-6-3-1024k"].items() >= {"parity_units": 3, "state": "ENABLED"}.items()
