"""hdfs dfsadmin for DataNodes: hosts files, reconfiguration and disks."""

import json
import re
import shutil

from peer.cluster import wait_until

JSON_HOSTS = "org.apache.hadoop.hdfs.server.blockmanagement.CombinedHostFileManager"
DATA_DIR = "dfs.datanode.data.dir"
STRANGER = {"HADOOP_USER_NAME": "stranger"}
CONTENTS = "0123456789" * 1000


def reported(hdfs, datanode, label):
    address = hdfs.cluster.address(datanode, "data")
    entry = hdfs("dfsadmin", "-report").split(f"Name: {address} ")[1]
    return re.search(f"^{label} ?: (.*)$", entry, re.MULTILINE)[1]


def wait_for_status(hdfs, datanode, status):
    wait_until(lambda: reported(hdfs, datanode, "Decommission Status") == status, status, 60)


def reconfigure(hdfs, datanode, changes):
    """What became of the changes."""
    address = hdfs.cluster.address(datanode, "rpc")
    hdfs.cluster.configure(datanode, changes)
    command = ["dfsadmin", "-reconfig", "datanode", address]
    assert hdfs(*command, "start") == f"Started reconfiguration task on node [{address}].\n"
    wait_until(lambda: " and finished at " in hdfs(*command, "status"), "the task's end", 60)
    return hdfs(*command, "status").split("\n", 1)[1]


def test_an_excluded_datanode_hands_over_its_blocks_and_is_retired(start_cluster):
    hdfs = start_cluster(datanodes=2, settings={"dfs.replication": "1"})
    cluster = hdfs.cluster
    cluster.kill("dn1")
    wait_until(lambda: "Dead datanodes (1)" in hdfs("dfsadmin", "-report"), "dn1's death", 30)
    hdfs("dfs", "-put", "-", "/file", stdin=CONTENTS)
    cluster.exclude("dn0")
    assert "Superuser privilege" in hdfs.fails("dfsadmin", "-refreshNodes", env=STRANGER).stderr
    assert hdfs("dfsadmin", "-refreshNodes") == "Refresh nodes successful\n"
    assert "Decommissioning datanodes (1):" in hdfs("dfsadmin", "-report", "-decommissioning")
    leaver = f"   {cluster.address('dn0', 'data')} (127.0.0.1) Decommission In Progress\n"
    assert leaver in hdfs("dfsadmin", "-printTopology").split("Rack: /default-rack\n")[1]

    cluster.start("dn1")
    wait_for_status(hdfs, "dn0", "Decommissioned")
    cluster.kill("dn0")
    assert hdfs("dfs", "-cat", "/file") == CONTENTS
    wait_until(lambda: "Dead datanodes (1)" in hdfs("dfsadmin", "-report"), "dn0's death", 30)
    cluster.exclude()
    hdfs("dfsadmin", "-refreshNodes")
    assert cluster.address("dn0", "data") not in hdfs("dfsadmin", "-report")


def test_a_json_file_says_who_serves_and_who_is_in_maintenance(start_cluster, tmp_path):
    hdfs = start_cluster(datanodes=3)
    cluster, path = hdfs.cluster, tmp_path / "hosts.json"
    ports = [int(cluster.address(name, "data").split(":")[1]) for name in cluster.datanodes]
    hosts = [
        {"hostName": "127.0.0.1", "port": ports[0], "upgradeDomain": "ud0"},
        {"hostName": "localhost", "port": ports[1], "adminState": "IN_MAINTENANCE"},
    ]
    path.write_text(json.dumps(hosts, indent=1))
    provider = {"dfs.namenode.hosts.provider.classname": JSON_HOSTS}
    cluster.configure("nn0", provider | {"dfs.hosts": str(path)})
    hdfs("dfsadmin", "-refreshNodes")
    wait_for_status(hdfs, "dn1", "In maintenance")
    assert reported(hdfs, "dn0", "Upgrade domain") == "ud0"
    assert "In maintenance datanodes (1):" in hdfs("dfsadmin", "-report", "-inmaintenance")
    assert cluster.address("dn2", "data") not in hdfs("dfsadmin", "-report")
    (log,) = (cluster.directory / "dn2/logs").glob("*.log")
    wait_until(lambda: "is not in the NameNode's dfs.hosts" in log.read_text(), "a refusal", 30)

    path.write_text('[\n{"hostName": "127.0.0.1", "adminState": "BUSY"}]')
    assert f"{path}: line 2: " in hdfs.fails("dfsadmin", "-refreshNodes").stderr
    assert reported(hdfs, "dn1", "Decommission Status") == "In maintenance"
    path.write_text("[]")
    hdfs("dfsadmin", "-refreshNodes")
    cluster.wait_until_ready()
    assert reported(hdfs, "dn1", "Decommission Status") == "Normal"


def test_every_namenode_is_refreshed_though_one_is_down(start_cluster):
    hdfs = start_cluster(datanodes=1, namenodes=3, journalnodes=1)
    cluster = hdfs.cluster
    first = cluster.active()
    down, other = (name for name in cluster.namenodes if name != first)
    cluster.kill(down)
    cluster.exclude("dn0")
    done = hdfs.fails("dfsadmin", "-refreshNodes")
    assert f"Refresh nodes failed for /{cluster.address(down, 'rpc')}" in done.stderr
    assert done.stdout == "".join(
        f"Refresh nodes successful for /{cluster.address(name, 'rpc')}\n"
        for name in sorted([first, other])
    )
    cluster.kill(first)
    wait_until(lambda: "Decommissioned" in hdfs("dfsadmin", "-printTopology"), "the release", 60)


def test_disks_are_added_and_removed_live(start_cluster):
    hdfs = start_cluster(datanodes=2, settings={"dfs.replication": "2"})
    cluster = hdfs.cluster
    old, new = (str(cluster.directory / "dn0" / name) for name in ("disk0", "disk1"))
    hdfs("dfs", "-put", "-", "/file", stdin=CONTENTS)

    both = f"{old},[SSD]{new}"
    assert reconfigure(hdfs, "dn0", {DATA_DIR: both}) == (
        f'SUCCESS: Changed property {DATA_DIR}\n\tFrom: "{old}"\n\tTo: "{both}"\n'
    )
    volumes = hdfs("dfsadmin", "-getVolumeReport", cluster.address("dn0", "rpc"))
    assert volumes.startswith(f"Active Volumes : 2\n\nDirectory: {old}\nStorageType: DISK\n")
    assert f"Blocks: 1\n\nDirectory: {new}\nStorageType: SSD\nCapacity Used: " in volumes

    assert "names no directory" in reconfigure(hdfs, "dn0", {DATA_DIR: ""})
    assert reconfigure(hdfs, "dn0", {DATA_DIR: f"[SSD]{new}"}).startswith("SUCCESS")
    shutil.rmtree(old)
    report = ["dfsadmin", "-getVolumeReport", cluster.address("dn0", "rpc")]
    wait_until(lambda: hdfs(*report).endswith("Blocks: 1\n"), "a copy on the new disk", 60)
    cluster.kill("dn1")
    assert hdfs("dfs", "-cat", "/file") == CONTENTS


def test_a_failed_disk_leaves_the_report_until_it_is_replaced(start_cluster):
    settings = {"dfs.datanode.failed.volumes.tolerated": "1"}
    hdfs = start_cluster(datanodes=1, disks=2, settings=settings)
    cluster, disk = hdfs.cluster, hdfs.cluster.directory / "dn0/disk1"
    volumes = ["dfsadmin", "-getVolumeReport", cluster.address("dn0", "rpc")]
    cluster.kill("dn0")
    shutil.rmtree(disk)
    disk.write_text("not a directory")
    cluster.start("dn0")
    assert hdfs(*volumes).startswith("Active Volumes : 1\n")
    assert reconfigure(hdfs, "dn0", {}).startswith(f"FAILED: Change property {DATA_DIR}")
    disk.unlink()
    assert reconfigure(hdfs, "dn0", {}).startswith(f"SUCCESS: Changed property {DATA_DIR}")
    assert hdfs(*volumes).startswith("Active Volumes : 2\n")


def test_reconfiguration_says_what_it_can_change_and_what_went_wrong(start_cluster):
    hdfs = start_cluster(datanodes=2)
    cluster, reconfig = hdfs.cluster, ["dfsadmin", "-reconfig", "datanode"]
    address = cluster.address("dn0", "rpc")
    heading, first, *keys = hdfs(*reconfig, address, "properties").splitlines()
    assert (heading, first) == (f"Node [{address}] Reconfigurable properties:", DATA_DIR)
    assert hdfs(*reconfig, address, "status").endswith(f"[{address}]: no task was found.\n")
    for operation in ("start", "status", "properties"):
        assert "Superuser" in hdfs.fails(*reconfig, address, operation, env=STRANGER).stderr

    values = {key: "false" if key.endswith(".enabled") else "100" for key in keys}
    assert reconfigure(hdfs, "dn0", values).count("SUCCESS") == len(keys) > 0
    failed = reconfigure(hdfs, "dn0", {keys[0]: "fast"})
    assert failed.startswith(f'FAILED: Change property {keys[0]}\n\tFrom: "100"\n\tTo: "fast"\n\tE')

    (cluster.directory / "dn1/conf/hdfs-site.xml").write_text("<configuration>\n<property>")
    done = hdfs.fails(*reconfig, "livenodes", "start")
    assert done.stdout.endswith("task successful on 1 nodes, failed on 1 nodes.\n")
    assert re.search(rf"Node \[{cluster.address('dn1', 'rpc')}\] .*hdfs-site.xml", done.stderr)
    assert "not begin" in hdfs.fails(*reconfig, address, "begin").stderr
    assert "Only a datanode" in hdfs.fails(*reconfig[:2], "namenode", address, "start").stderr
