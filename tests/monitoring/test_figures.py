"""/metrics, /prom, /jmx, /health and /isActive, on clusters in known states."""

import json
import signal
import socket
import subprocess

import pytest

from peer.cluster import wait_until
from tests.damage import GIVES_UP_SOON, await_whole, block_ids, flip, replica_files
from tests.monitoring.conftest import FILE_BYTES, STRIPED_RAW_BYTES
from tests.monitoring.scrape import Port, samples_in


def ports(cluster, daemons):
    return [Port(cluster, daemon) for daemon in daemons]


def active_and_standby(cluster):
    active = cluster.active()
    (standby,) = set(cluster.namenodes) - {active}
    return active, standby


def test_both_formats_count_files_blocks_and_bytes(watched):
    active = Port(watched.cluster, watched.cluster.active())
    system, storage = active.bean("FSNamesystem"), active.bean("Weft:name=Storage")
    assert active.metric("weft_namenode_inodes") == system["FilesTotal"] == 4
    assert active.metric("weft_namenode_blocks") == system["BlocksTotal"] == 2
    assert active.bean("ECBlockGroupsState")["TotalECBlockGroups"] == 1
    assert active.bean("ReplicatedBlocksState")["MissingReplicatedBlocks"] == 0
    for layout, raw_bytes in (("Replicated", 3 * FILE_BYTES), ("Striped", STRIPED_RAW_BYTES)):
        assert storage[layout]["LogicalBytes"] == FILE_BYTES
        assert storage[layout]["RawBytes"] == raw_bytes
        assert active.metric("weft_namenode_raw_bytes", layout=layout.lower()) == raw_bytes
    assert active.metric("weft_namenode_capacity_bytes") == system["CapacityTotal"] > 0


def test_datanodes_count_the_bytes_and_tell_the_namenode(watched):
    nodes = ports(watched.cluster, watched.cluster.datanodes)
    written = 3 * FILE_BYTES + STRIPED_RAW_BYTES
    assert sum(node.metric("weft_datanode_written_bytes_total") for node in nodes) == written
    assert sum(node.bean("DataNodeActivity-*")["BytesRead"] for node in nodes) == 2 * FILE_BYTES
    for node in nodes:
        node.await_metric(
            "weft_datanode_transfer_duration_seconds_count", 2, operation="WRITE_BLOCK"
        )
        assert node.metric("weft_datanode_sync_duration_seconds_count") > 0
        assert node.metric("weft_datanode_disk_replicas") == 2
        assert len(json.loads(node.bean("DataNodeInfo")["VolumeInfo"])) == 2
    active = Port(watched.cluster, watched.cluster.active())

    def reported():
        return sum(node["BytesWritten"] for node in active.bean("Weft:name=DataNodes")["Nodes"])

    wait_until(lambda: reported() == written, "heartbeats")


def test_a_datanode_registers_its_http_port_and_its_disks(watched):
    cluster = watched.cluster
    active = Port(cluster, cluster.active())
    live = json.loads(active.bean("NameNodeInfo")["LiveNodes"])
    assert {name: node["infoAddr"] for name, node in live.items()} == {
        cluster.address(name, "data"): cluster.address(name, "http") for name in cluster.datanodes
    }
    nodes = active.bean("Weft:name=DataNodes")["Nodes"]
    disks = {disk["Directory"]: disk["State"] for node in nodes for disk in node["Disks"]}
    assert disks == {str(path): "ok" for path in cluster.directory.glob("dn*/disk*")}


def test_calls_are_counted_by_method_with_their_failures(watched):
    active = Port(watched.cluster, watched.cluster.active())

    def figures():
        names = ("duration_seconds_count", "failures_total")
        counts = [active.metric(f"weft_rpc_{name}", method="setOwner") or 0 for name in names]
        return [*counts, active.bean("RpcDetailedActivityForPort*").get("SetOwnerNumOps", 0)]

    before = figures()
    watched("dfs", "-chown", "alice", "/replicated")
    watched.fails("dfs", "-chown", "bob", "/replicated", env={"HADOOP_USER_NAME": "bob"})
    assert [now - then for now, then in zip(figures(), before, strict=True)] == [2, 1, 2]
    buckets = [
        value
        for name, labels, value in samples_in(active.text("/metrics"))
        if name == "weft_rpc_duration_seconds_bucket" and labels["method"] == "setOwner"
    ]
    assert buckets == sorted(buckets)
    assert buckets[-1] == figures()[0]


def test_only_the_active_says_so_and_a_standby_claims_no_block_is_sound(watched):
    active, standby = ports(watched.cluster, active_and_standby(watched.cluster))
    assert active.get("/isActive") == (200, "I am Active!")
    assert standby.get("/isActive") == (405, "I am not Active!")
    # As scripts read it.
    assert '    "State" : "standby",\n' in standby.text("/jmx", qry="*:name=NameNodeStatus,*")
    assert standby.bean("FSNamesystem")["MissingBlocks"] == -1
    assert standby.metric("weft_namenode_missing_blocks") is None
    standby.await_metric("weft_namenode_inodes", 4)


def test_journalnodes_show_what_they_hold(watched):
    active = Port(watched.cluster, watched.cluster.active()).bean("Weft:name=NameNode")
    for node in ports(watched.cluster, watched.cluster.journalnodes):
        wait_until(
            lambda node=node: node.metric("weft_journalnode_last_txid") >= active["AppliedTxId"],
            "the last entry",
        )
        journal = node.bean("Journal-peer")
        assert journal["LastPromisedEpoch"] == journal["LastWriterEpoch"] == active["Epoch"]
        assert journal["TxnsWritten"] >= journal["BatchesWritten"] > 0
        assert node.bean("JournalNodeInfo")["ClusterIds"] == [active["ClusterId"]]


def test_prom_adds_hadoops_names(watched):
    active = Port(watched.cluster, watched.cluster.active())
    assert active.metric("fs_namesystem_files_total", "/prom", hastate="active") == 4
    assert active.metric("weft_namenode_inodes", "/prom") == 4
    assert active.metric("fs_namesystem_files_total") is None


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("Hadoop:service=NameNode,name=FSNamesystem", ["FSNamesystem"]),
        ("Hadoop:name=FSNamesystem,service=NameNode", ["FSNamesystem"]),
        ("Hadoop:service=NameNode,name=FSName*", ["FSNamesystem", "FSNamesystemState"]),
        ("H?doop:*,name=NameNodeInfo", ["NameNodeInfo"]),
        ("Hadoop:name=FSNamesystem", []),
        ("Hadoop:service=NameNode,name=[F]SNamesystem", []),
        ("java.lang:type=Memory", []),
    ],
)
def test_a_query_is_a_jmx_pattern(watched, pattern, names):
    found = Port(watched.cluster, "nn0").beans(pattern)
    assert list(found) == [f"Hadoop:service=NameNode,name={name}" for name in names]


def test_get_gives_one_attribute_and_mistakes_are_named(watched):
    port, name = Port(watched.cluster, "nn0"), "Hadoop:service=NameNode,name=NameNodeStatus"
    (bean,) = json.loads(port.text("/jmx", get=f"{name}::NNRole"))["beans"]
    assert (list(bean), bean["NNRole"]) == (["name", "modelerType", "NNRole"], "NameNode")
    assert port.get("/jmx", get=f"{name}::None") == (404, f"{name} has no attribute None\n")
    assert port.get("/jmx", get=name) == (400, "get takes BEAN::ATTRIBUTE\n")
    for pattern in ("Hadoop", "Hadoop:", "Hadoop:name", "Hadoop:a=1,a=2"):
        status, body = port.get("/jmx", qry=pattern)
        assert (status, "DOMAIN:KEY=VALUE" in body) == (400, True)


def test_inodes_and_blocks_are_counted_through_every_change_and_a_restart(start_cluster):
    hdfs = start_cluster(datanodes=1, settings={"dfs.replication": "1", "dfs.blocksize": "1m"})
    port = Port(hdfs.cluster, "nn0")

    def await_counts(inodes, blocks):
        port.await_metric("weft_namenode_inodes", inodes)
        port.await_metric("weft_namenode_blocks", blocks)

    await_counts(1, 0)
    hdfs("dfs", "-mkdir", "-p", "/a/b")
    for name, length in (("one", 1), ("two", 2 << 20), ("many", 18 << 20), ("last", 1)):
        hdfs("dfs", "-put", "-", f"/a/b/{name}", stdin=bytes(length))
    await_counts(7, 22)
    hdfs("dfs", "-concat", "/a/b/two", "/a/b/one", "/a/b/last")
    await_counts(5, 22)
    hdfs("dfs", "-truncate", 1 << 20, "/a/b/two")
    hdfs("dfs", "-mv", "/a/b/two", "/two")
    await_counts(5, 19)
    hdfs("dfs", "-put", "-f", "-", "/two", stdin=b"")
    await_counts(5, 18)
    with subprocess.Popen(
        [*hdfs.command, "dfs", "-appendToFile", "-", "/two"], stdin=subprocess.PIPE
    ):
        port.await_metric("weft_namenode_open_files", 1)
    port.await_metric("weft_namenode_open_files", 0)
    hdfs.cluster.kill("nn0")
    hdfs.cluster.start("nn0")
    await_counts(5, 18)
    port.await_health(200)
    hdfs("dfs", "-rm", "-r", "-skipTrash", "/a")
    await_counts(2, 0)


def test_damage_loss_and_repair_show(start_cluster):
    hdfs = start_cluster(datanodes=2, settings=GIVES_UP_SOON | {"dfs.replication": "2"})
    cluster, port = hdfs.cluster, Port(hdfs.cluster, "nn0")
    hdfs("dfs", "-put", "-", "/file", stdin=bytes(FILE_BYTES))
    await_whole(hdfs, "/file")
    cluster.kill("dn1")
    port.await_metric("weft_namenode_datanodes", 1, state="dead")
    port.await_metric("weft_namenode_endangered_blocks", 1)
    assert list(json.loads(port.bean("NameNodeInfo")["DeadNodes"])) == [
        cluster.address("dn1", "data")
    ]

    cluster.wipe("dn1")
    cluster.start("dn1")
    port.await_metric("weft_namenode_repaired_bytes_total", FILE_BYTES)
    port.await_metric("weft_namenode_low_redundancy_blocks", 0)
    nodes = ports(cluster, cluster.datanodes)
    assert sum(node.metric("weft_datanode_repairs_total") for node in nodes) == 1

    for replica in replica_files(cluster, block_ids(hdfs, "/file")[0]):
        flip(replica, 0)
    hdfs.fails("dfs", "-cat", "/file")
    port.await_metric("weft_namenode_missing_blocks", 1)
    assert port.bean("FSNamesystem")["CorruptBlocks"] == 1
    wait_until(lambda: nodes[0].metric("weft_datanode_damaged_replicas_total"), "a check")


def test_a_leaving_node_shows_how_many_blocks_it_has_left(start_cluster):
    hdfs = start_cluster(datanodes=1, settings={"dfs.replication": "1", "dfs.blocksize": "1m"})
    port, address = Port(hdfs.cluster, "nn0"), hdfs.cluster.address("dn0", "data")
    for path in ("/a", "/b"):
        hdfs("dfs", "-put", "-", path, stdin=bytes(FILE_BYTES))
    hdfs.cluster.exclude("dn0")
    hdfs("dfsadmin", "-refreshNodes")
    port.await_metric("weft_namenode_leaving_blocks", 4, datanode=address)
    entry = json.loads(port.bean("NameNodeInfo")["DecomNodes"])[address]
    assert (entry["underReplicatedBlocks"], entry["underReplicateInOpenFiles"]) == (4, 0)
    hdfs("dfs", "-rm", "-skipTrash", "/a")
    port.await_metric("weft_namenode_leaving_blocks", 2)
    hdfs("dfs", "-rm", "-skipTrash", "/b")
    port.await_metric("weft_namenode_datanodes_out_of_service", 1, state="decommissioned")
    port.await_metric("weft_namenode_leaving_blocks", None)


def test_a_rollback_and_a_restore_bring_back_the_counts_of_their_time(start_cluster, tmp_path):
    hdfs = start_cluster(datanodes=1, settings={"dfs.replication": "1"})
    cluster, port = hdfs.cluster, Port(hdfs.cluster, "nn0")
    hdfs("dfs", "-put", "-", "/kept", stdin=b"data")
    hdfs("dfsadmin", "-fetchImage", tmp_path)
    hdfs("dfsadmin", "-rollingUpgrade", "prepare")
    restore = ("-importCheckpoint", str(tmp_path), "-force", "-discardEdits")
    for options in (("-rollingUpgrade", "rollback"), restore):
        hdfs("dfs", "-put", "-", "/lost", stdin=b"data")
        assert port.metric("weft_namenode_blocks") == 2
        cluster.stop("nn0")
        cluster.hdfs("--daemon", "start", "namenode", *options, daemon="nn0")
        port.await_metric("weft_namenode_inodes", 2)
        port.await_metric("weft_namenode_blocks", 1)
        port.await_metric("weft_namenode_upgrading", 0)
        hdfs("dfsadmin", "-safemode", "forceExit")
        port.await_metric("weft_namenode_datanodes", 1, state="live")


def test_an_upgrade_shows_until_it_is_finalized(start_cluster):
    hdfs = start_cluster(datanodes=0)
    port = Port(hdfs.cluster, "nn0")
    assert port.bean("NameNodeInfo")["RollingUpgradeStatus"] is None
    hdfs("dfsadmin", "-rollingUpgrade", "prepare")
    status = port.bean("NameNodeInfo")["RollingUpgradeStatus"]
    assert status["startTime"] > status["finalizeTime"] == 0
    hdfs.cluster.kill("nn0")
    hdfs.cluster.start("nn0")
    port.await_health(200)
    assert port.bean("NameNodeInfo")["RollingUpgradeStatus"] == status
    assert port.metric("weft_namenode_upgrading") == 1
    hdfs("dfsadmin", "-rollingUpgrade", "finalize")
    assert port.metric("weft_namenode_upgrading") == 0


def test_health_says_why_and_no_scrape_waits_for_a_frozen_peer(start_cluster):
    hdfs = start_cluster(namenodes=2, journalnodes=3, datanodes=1)
    cluster = hdfs.cluster
    active, standby = active_and_standby(cluster)
    port, voter = Port(cluster, active), cluster.address("jn2", "rpc")
    port.await_metric("weft_namenode_voter_up", 3)
    port.await_metric("weft_namenode_peer_lag_txns", 0, namenode=standby)

    cluster.signal(standby, signal.SIGSTOP)
    cluster.kill("jn2")
    hdfs_on_active = ("dfs", "-fs", f"hdfs://{cluster.address(active, 'rpc')}")
    hdfs(*hdfs_on_active, "-mkdir", "/a")
    # An old answer is not compared with the present.
    assert port.metric("weft_namenode_peer_lag_txns") == 0
    port.await_metric("weft_namenode_peer_up", 0, namenode=standby)
    port.await_metric("weft_namenode_voter_up", 0, journalnode=voter)
    assert port.get("/health") == (200, "ok\n")
    cluster.kill(standby)

    hdfs("dfsadmin", *hdfs_on_active[1:], "-safemode", "enter")
    port.await_health(503, "safe mode")
    assert port.bean("FSNamesystemState")["FSState"] == "safeMode"
    cluster.kill("jn1")
    port.await_health(503, voter)
    assert port.metric("weft_healthy") == 0

    Port(cluster, "dn0").await_health(200)
    cluster.kill(active)
    Port(cluster, "dn0").await_health(503, "joined no NameNode")


def test_a_failed_disk_shows_on_its_datanode_and_on_the_namenode(start_cluster):
    hdfs = start_cluster(datanodes=1, disks=1)
    cluster = hdfs.cluster
    broken = cluster.directory / 'dn0/not "a" folder'
    broken.touch()
    cluster.configure("dn0", {"dfs.datanode.data.dir": f"{cluster.directory}/dn0/disk0,{broken}"})
    cluster.kill("dn0")
    cluster.start("dn0")
    node = Port(cluster, "dn0")
    node.await_health(200)
    assert node.metric("weft_datanode_disk_state", state="failed") == 1
    assert node.bean("FSDatasetState-*")["FailedStorageLocations"] == [str(broken)]
    Port(cluster, "nn0").await_metric("weft_namenode_failed_disks", 1)
    advice = hdfs.run("doctor").stdout
    assert f"{broken} of DataNode {cluster.address('dn0', 'data')} has failed" in advice


def test_a_daemon_answers_while_another_client_says_nothing(watched):
    for daemon in ("nn0", "dn0", "jn0"):
        port = Port(watched.cluster, daemon)
        host, number = port.address.split(":")
        with socket.create_connection((host, int(number))):
            assert port.metric("process_resident_memory_bytes") > 1 << 20
            assert port.metric("process_max_fds") > port.metric("process_open_fds") > 3
