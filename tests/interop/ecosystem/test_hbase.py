"""HBase's asynchronous write-ahead log keeps every acknowledged put through `kill -9`."""

import re

import pytest

from peer.cluster import HOST, listening, write_site_file
from peer.java import Java, compiled, maven_jars
from peer.processes import ProcessGroup
from peer.scratch import scratch_directory
from tests.interop.ecosystem.file_system import POMS, file_system, files

pytestmark = pytest.mark.slow

HBASE = "org.apache.hadoop.hbase"
PROGRAMS = {
    "zookeeper": [f"{HBASE}.zookeeper.HQuorumPeer"],
    "master": [f"{HBASE}.master.HMaster", "start"],
    "regionserver": [f"{HBASE}.regionserver.HRegionServer", "start"],
    "load": ["HBaseLoad"],
}
JVM_OPTIONS = [
    "-Xmx512m",
    "-Dpeer.log.level=INFO",
    "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
    "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
    "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
]
PUTS_A_STAGE = 500
# As in HBaseLoad.java.
TABLE, FAMILY, REPEATS = "/hbase/data/default/load", "family", 37


class HBase:
    """One master and one region server, whose log is left at its defaults."""

    def __init__(self, cluster, processes):
        self.cluster, self.processes = cluster, processes
        conf, jars = processes.directory / "conf", maven_jars(POMS / "hbase.xml")
        load = compiled(POMS.parent / "java" / "HBaseLoad.java", jars)
        self.java = Java([conf, load, jars], JVM_OPTIONS, native=False)
        write_site_file(conf / "hbase-site.xml", self._settings())

    def start(self, *programs):
        for name in programs:
            self.processes.start(name, self.java.command(self.cluster, *PROGRAMS[name]))

    def start_under_load(self):
        self.start("zookeeper")
        self.processes.wait_until(lambda: listening(self._address("zookeeper")), "ZooKeeper")
        self.start("master", "regionserver")
        ready = "Master has completed initialization"
        self.processes.wait_until(lambda: ready in self.processes.log("master"), "the master")
        self.start("load")

    def acknowledged(self):
        file = self.processes.directory / "acknowledged"
        return file.read_text().splitlines() if file.exists() else []

    def wait_for_more_puts(self):
        goal = len(self.acknowledged()) + PUTS_A_STAGE
        self.processes.wait_until(lambda: len(self.acknowledged()) >= goal, f"{goal} puts")

    def stop_load_and_scan(self):
        (self.processes.directory / "stop").touch()
        self.processes.finish("load")
        lines = (self.processes.directory / "scanned").read_text().splitlines()
        return dict(line.split() for line in lines)

    def _address(self, program):
        return self.cluster.address(program, "rpc")

    def _settings(self):
        ports = {name: self._address(name).split(":")[1] for name in PROGRAMS}
        return {
            "hbase.rootdir": f"{self.cluster.uri()}/hbase",
            "hbase.cluster.distributed": "true",
            "hbase.tmp.dir": f"{self.processes.directory}/tmp",
            "hbase.zookeeper.quorum": HOST,
            "hbase.zookeeper.property.clientPort": ports["zookeeper"],
            "hbase.zookeeper.property.clientPortAddress": HOST,
            "hbase.zookeeper.property.admin.enableServer": "false",
            "hbase.master.hostname": HOST,
            "hbase.master.port": ports["master"],
            "hbase.master.info.port": "-1",
            "hbase.unsafe.regionserver.hostname": HOST,
            # A successor on the same port shows the master at once that its forerunner is dead.
            "hbase.regionserver.port": ports["regionserver"],
            "hbase.regionserver.info.port": "-1",
            "hbase.master.wait.on.regionservers.mintostart": "1",
            "hbase.client.pause": "20",
            "hbase.client.retries.number": "200",
        }


@pytest.fixture
def hdfs():
    # So few DataNodes that each one holds the log.
    with file_system(namenodes=2, journalnodes=3, datanodes=3) as hdfs:
        yield hdfs


@pytest.fixture
def hbase(hdfs):
    with scratch_directory() as directory, ProcessGroup(directory) as processes:
        yield HBase(hdfs.cluster, processes)


def store_files(hdfs):
    return [path for path in files(hdfs, TABLE) if f"/{FAMILY}/" in path]


def test_no_acknowledged_put_is_lost(hdfs, hbase):
    cluster = hdfs.cluster
    hbase.start_under_load()
    hbase.wait_for_more_puts()
    assert "AsyncFSWALProvider" in hbase.processes.log("regionserver")

    # The region server lives through this, and must close its own broken log.
    victims = ["dn0", cluster.active()]
    cluster.kill(*victims)
    hbase.wait_for_more_puts()
    cluster.start(*victims)
    hbase.wait_for_more_puts()
    hdfs("dfsadmin", "-safemode", "wait")

    victims = ["dn1", cluster.active()]
    hbase.processes.kill("regionserver")
    cluster.kill(*victims)
    only_logged = len(hbase.acknowledged())
    assert not store_files(hdfs)
    hbase.start("regionserver")
    hbase.wait_for_more_puts()

    found = hbase.stop_load_and_scan()
    assert found == {key: key * REPEATS for key in hbase.acknowledged()}
    assert store_files(hdfs)
    log = hbase.processes.log("regionserver")
    assert "Failed to load AsyncFSWALProvider" not in log
    assert "Replaying edits from" in log
    split = rf"Processed (\d+) edits across .* WAL={cluster.uri()}/hbase/WALs/"
    assert sum(map(int, re.findall(split, log))) >= only_logged
