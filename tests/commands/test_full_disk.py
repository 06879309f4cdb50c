"""A file system that really fills up: a small tmpfs, in a mount namespace of the test's own."""

import os
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from peer.cluster import wait_until
from peer.scratch import PRIVATE_MOUNTS, WEFT, scratch_directory

MIB = 1 << 20


class SmallDisk:
    def __init__(self, scratch, holder):
        self.path = scratch / "small"
        self.inside = Path(f"/proc/{holder.pid}/root{self.path}")
        # `hdfs`, as it runs where the disk is mounted.
        self.program = scratch / "hdfs"
        enter = f"nsenter --target {holder.pid} --user --mount --preserve-credentials"
        self.program.write_text(f'#!/bin/sh\nexec {enter} {shlex.quote(str(WEFT))} "$@"\n')
        self.program.chmod(0o700)

    @contextmanager
    def full(self):
        fill = ["dd", "if=/dev/zero", f"of={self.inside}/filler", "bs=1M", "count=300"]
        assert b"No space" in subprocess.run(fill, capture_output=True, env={}).stderr
        yield
        (self.inside / "filler").unlink()


@pytest.fixture
def disk():
    if subprocess.run([*PRIVATE_MOUNTS, "true"]).returncode:
        pytest.skip("this host allows no user namespaces")
    with scratch_directory() as scratch:
        (scratch / "small").mkdir()
        mount = 'mount -t tmpfs -o size=256m none "$0" && echo mounted && exec cat'
        command = [*PRIVATE_MOUNTS, "sh", "-c", mount, scratch / "small"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            assert holder.stdout.readline() == b"mounted\n"
            yield SmallDisk(scratch, holder)


def put(hdfs, path, contents):
    return hdfs.run("dfs", "-D", "dfs.blocksize=4m", "-put", "-f", "-", path, stdin=contents)


def restart(cluster):
    daemons = [*cluster.journalnodes, *cluster.namenodes, *cluster.datanodes]
    assert all(map(cluster.pid, daemons)), "a daemon stopped"
    cluster.kill(*daemons)
    cluster.start(*daemons)
    cluster.wait_until_ready()


def names_the_cause(failure):
    return failure.returncode == 1 and any(w in failure.stderr.lower() for w in ("full", "space"))


def stores_blocks(hdfs, count):
    report = hdfs("dfsadmin", "-report")
    return "Live datanodes (1)" in report and f"Num of Blocks: {count}\n" in report


def test_a_datanode_refuses_writes_serves_reads_and_recovers(disk, start_cluster):
    settings = {"dfs.datanode.data.dir": f"{disk.path}/data", "dfs.replication": "1"}
    hdfs = start_cluster(program=disk.program, datanodes=1, settings=settings)
    stored = {"/small": os.urandom(1000), "/large": os.urandom(9 * MIB)}
    for path, contents in stored.items():
        assert put(hdfs, path, contents).returncode == 0

    too_large = put(hdfs, "/large", bytes(300 * MIB))
    assert names_the_cause(too_large), too_large.stderr
    wait_until(lambda: stores_blocks(hdfs, 4), "the partial copy to go")
    with disk.full():
        for path in stored:
            refused = put(hdfs, path, bytes(len(stored[path]) + 100_000))
            assert names_the_cause(refused), refused.stderr
            assert hdfs("dfs", "-cat", path, text=False) == stored[path]

    stored["/later"] = os.urandom(MIB)
    wait_until(lambda: put(hdfs, "/later", stored["/later"]).returncode == 0, "room for a write")
    restart(hdfs.cluster)
    assert {path: hdfs("dfs", "-cat", path, text=False) for path in stored} == stored


def test_a_datanode_starts_and_deletes_with_no_byte_free(disk, start_cluster):
    settings = {"dfs.datanode.data.dir": f"{disk.path}/data", "dfs.replication": "1"}
    hdfs = start_cluster(program=disk.program, datanodes=1, settings=settings)
    contents = os.urandom(100_000)
    for path in ("/kept", "/deleted"):
        assert put(hdfs, path, contents).returncode == 0

    with disk.full():
        restart(hdfs.cluster)
        assert hdfs("dfs", "-cat", "/kept", text=False) == contents
    wait_until((disk.inside / "data/ballast").exists, "the ballast to be back")
    with disk.full():
        hdfs("dfs", "-rm", "-skipTrash", "/deleted")
        wait_until(lambda: stores_blocks(hdfs, 1), "the deletion")
        assert hdfs("dfs", "-cat", "/kept", text=False) == contents


@pytest.mark.parametrize(
    ("key", "journalnodes"),
    [("dfs.namenode.name.dir", 0), ("dfs.namenode.name.dir", 1), ("dfs.journalnode.edits.dir", 1)],
)
def test_the_namespace_keeps_all_it_acknowledged(disk, start_cluster, key, journalnodes):
    settings = {
        key: f"{disk.path}/data",
        "weft.namenode.flush.period": "100ms",
        "weft.client.namenode.retry-window": "0",
        "dfs.replication": "1",
    }
    hdfs = start_cluster(
        program=disk.program, datanodes=1, journalnodes=journalnodes, settings=settings
    )
    contents = os.urandom(1000)
    assert put(hdfs, "/file", contents).returncode == 0
    wait_until(lambda: stores_blocks(hdfs, 1), "a heartbeat")
    acknowledged = ["/file"]
    with disk.full():
        # The journal's preallocated room lasts a while.
        for batch in range(1000):
            paths = [f"/{batch}-{i}-{'x' * 200}" for i in range(100)]
            outcome = hdfs.run("dfs", "-mkdir", *paths)
            if outcome.returncode:
                break
            acknowledged += paths
        assert names_the_cause(outcome), outcome.stderr[:1000]
        assert stores_blocks(hdfs, 1)
        assert hdfs("dfs", "-cat", "/file", text=False) == contents
        hdfs.cluster.kill("dn0")
        hdfs.cluster.start("dn0")
        wait_until(
            lambda: hdfs.run("dfs", "-cat", "/file", text=False).stdout == contents, "a read", 15
        )

    wait_until(lambda: hdfs.run("dfs", "-mkdir", "-p", "/later").returncode == 0, "a change")
    restart(hdfs.cluster)
    assert set(hdfs("dfs", "-ls", "-C", "/").split()) >= {*acknowledged, "/later"}
