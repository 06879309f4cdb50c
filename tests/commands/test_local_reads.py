"""Short-circuit reads as an operator meets them."""

from contextlib import suppress
from pathlib import Path

import pytest

from peer import client
from peer.cluster import wait_until
from peer.sockets import short_circuit_site
from tests.commands.lopsided import MIB, Lopsided

SEED = 7
LENGTH = 8 * MIB


@pytest.fixture
def site():
    with short_circuit_site() as settings:
        yield settings


def open_replicas(driver):
    paths = set()
    for link in Path(f"/proc/{driver.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            paths.add(str(link.readlink()))
    return {path for path in paths if "/blk_" in path}


def test_a_reader_follows_replicas_to_another_disk_and_lets_go_of_a_removed_one(
    site, start_cluster
):
    node = Lopsided(start_cluster(datanodes=1, settings=Lopsided.SETTINGS | site))
    with client.weft_driver() as driver:
        reader = client.Client(driver, node.hdfs.cluster)
        node.hdfs("dfs", "-rm", "-r", "-skipTrash", "/data")
        node.use_disks(1)
        for name in ("/a", "/b", "/c"):
            reader.put(name, "1", SEED, LENGTH)

        def read_all():
            assert [reader.verify(name, SEED) for name in ("/a", "/b", "/c")] == [LENGTH] * 3
            return open_replicas(driver)

        def disks_of(paths):
            return {Path(path).relative_to(node.home).parts[0] for path in paths}

        assert disks_of(read_all()) == {"disk0"}
        node.use_disks(2)
        wait_until(lambda: node.used()[0] >= 3 * LENGTH, "the disk's figures")
        node.hdfs("diskbalancer", "-execute", node.plan("-bandwidth", "1000"))
        wait_until(lambda: read_all() and node.state() == "PLAN_DONE", "the moves")
        assert disks_of(read_all()) == {"disk0", "disk1"}
        assert [path for path in read_all() if path.endswith("(deleted)")] == []

        node.use_disks(1)
        wait_until(lambda: "disk1" not in disks_of(open_replicas(driver)), "the reader to let go")


def test_a_datanode_refuses_a_socket_that_others_could_replace(start_cluster, tmp_path):
    hdfs = start_cluster(datanodes=1)
    hdfs.cluster.kill("dn0")
    tmp_path.chmod(0o777)
    unsafe = {"dfs.domain.socket.path": f"{tmp_path}/s", "dfs.client.read.shortcircuit": "true"}
    hdfs.cluster.configure("dn0", unsafe)
    done = hdfs.fails("--config", hdfs.cluster.directory / "dn0/conf", "datanode")
    assert "dfs.domain.socket.path: /" in done.stderr
    assert "is world-writable" in done.stderr
