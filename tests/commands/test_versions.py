"""What a newer Weft has stored or says is refused by name, and never taken for damage."""

import re
import socket
import struct
from contextlib import suppress

import pytest

from peer.cluster import wait_until
from peer.scratch import scratch_cluster
from tests.conftest import Hdfs
from tests.raw_ipc import CLIENT_PROTOCOL, ipc_call
from tests.stored import ARCHIVES, unpacked

REFUSAL = "has format version 2, and this Weft reads only up to 1"
NOVEL = b"what only a newer Weft can read" * 40


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1))
    return struct.pack(">I", crc ^ 0xFFFFFFFF)


# Each keeps of a file only what says its version, as all versions must write that.
def newer_message(_):
    return b"\x08\x02"


def newer_frame(old):
    body = newer_message(old)
    return old[:4] + struct.pack(">I", len(body)) + crc32c(body) + body


def newer_envelope(old):
    envelope = old[:8] + struct.pack(">II", 2, len(NOVEL)) + NOVEL
    return envelope + crc32c(envelope) + NOVEL


def newer_image(old):
    header = old[:8] + struct.pack(">II", 2, 0)
    return header + crc32c(header) + NOVEL


def contents(directory):
    """Locks are taken before anything is read."""
    files = (f for f in directory.rglob("*") if f.is_file() and f.name != "in_use.lock")
    return {file: file.read_bytes() for file in files}


@pytest.fixture
def cluster():
    with unpacked(ARCHIVES[-1]) as stored:
        yield stored


def make_newer(directory, pattern, rewrite):
    file = next(directory.glob(pattern))
    file.write_bytes(rewrite(file.read_bytes()))


def assert_refused(cluster, daemon, command):
    home = cluster.directory / daemon
    env = {"HADOOP_CONF_DIR": home / "conf", "HADOOP_PID_DIR": home / "pid"}
    said = Hdfs().fails(*command.split(), env=env | {"HADOOP_LOG_DIR": home / "logs"}, cwd=home)
    assert re.fullmatch(f"[^\n]*{REFUSAL}\n", said.stderr)


@pytest.mark.parametrize(
    ("daemon", "top", "rewrite", "command"),
    [
        ("nn0", "name", newer_message, "--daemon start namenode"),
        ("nn0", "name", newer_message, "namenode -format -force"),
        ("nn0", "name", newer_message, "--daemon start namenode -importCheckpoint name -force"),
        ("nn0", "name", newer_message, "namenode -rollback -force"),
        ("dn0", "disk1", newer_frame, "--daemon start datanode"),
    ],
)
def test_an_identity_speaks_for_all_in_its_directory(cluster, daemon, top, rewrite, command):
    """The rows, indexes, packs, checksums, slots and logs in it would all pass for damaged."""
    directory = cluster.directory / daemon / top
    for file in contents(directory):
        file.write_bytes(rewrite(file.read_bytes()) if file.name == "identity" else NOVEL)
    (directory / "incoming").write_bytes(NOVEL)
    cluster.configure(daemon, {"dfs.datanode.failed.volumes.tolerated": "1"})
    before = contents(directory)
    assert_refused(cluster, daemon, command)
    assert contents(directory) == before


@pytest.mark.parametrize(
    ("pattern", "rewrite", "command"),
    [
        ("images/fsimage_*", newer_image, "oiv -p Delimited -i name/images"),
        (
            "images/fsimage_*",
            newer_image,
            "--daemon start namenode -importCheckpoint name/images -force",
        ),
        ("rollback/*/identity", newer_message, "namenode -rollback -force"),
    ],
)
def test_a_newer_copy_of_the_namespace_is_not_restored(cluster, pattern, rewrite, command):
    directory = cluster.directory / "nn0/name"
    make_newer(directory, pattern, rewrite)
    before = contents(directory)
    assert_refused(cluster, "nn0", command)
    assert contents(directory) == before


@pytest.mark.parametrize("pattern", ["voter", "segment-*"])
def test_a_newer_journal_is_neither_cut_nor_replaced(cluster, pattern):
    journal = cluster.directory / "nn0/name/journal"
    make_newer(journal, pattern, newer_envelope)
    before = contents(journal)
    for command in ("--daemon start namenode", "namenode -rollback -force"):
        assert_refused(cluster, "nn0", command)
    cluster.configure("nn0", {"dfs.journalnode.edits.dir": str(journal.parent)})
    for kind, key in (("rpc", "rpc-address"), ("http", "http-address")):
        cluster.configure("nn0", {f"dfs.journalnode.{key}": cluster.address("jn0", kind)})
    assert_refused(cluster, "nn0", "--daemon start journalnode")
    assert contents(journal) == before


def test_a_newer_plan_of_the_disk_balancer_is_left_alone(cluster):
    plan = next(cluster.directory.glob("dn0/disk*/disk-balancer-plan"))
    plan.write_text('{"version":2}')
    assert_refused(cluster, "dn0", "--daemon start datanode")
    assert plan.read_text() == '{"version":2}'


def test_a_newer_place_of_the_scanner_is_left_alone(cluster):
    cursor = next(cluster.directory.glob("dn0/disk*/scanner-*.cursor"))
    cursor.write_bytes(b"2 " + NOVEL)
    cluster.start("nn0", "dn0")
    log = next(cluster.directory.glob("dn0/logs/*datanode*.log"))
    wait_until(lambda: REFUSAL in log.read_text(), "the warning", 30)
    cluster.stop("dn0")
    assert cursor.read_bytes() == b"2 " + NOVEL


@pytest.fixture(scope="module")
def servers():
    settings = {"dfs.permissions.enabled": "false"}
    with scratch_cluster(journalnodes=1, datanodes=1, settings=settings) as started:
        yield started


VERSION_TWO = newer_message(b"")
# The session between a DataNode and a NameNode is on gRPC, and has unit tests.
NEWER_CALLS = {
    "IPC": ("nn0", "rpc", b"hrpc\x0a\x00\x00", "IPC version 10, not 9"),
    "client": ("nn0", "rpc", ipc_call(CLIENT_PROTOCOL, "msync", b"", 2), "version 2 of .*, not 1"),
    "data transfer": ("dn0", "data", b"\x00\x1d\x51", "version 29, not 28"),
    "journal": (
        "jn0",
        "rpc",
        ipc_call("weft.JournalProtocol", "exchange", VERSION_TWO),
        "version 1, not 2",
    ),
    "HA": (
        "nn0",
        "rpc",
        ipc_call("weft.HaProtocol", "getState", VERSION_TWO),
        "version 2, and this NameNode speaks 1",
    ),
    "checkpoint": (
        "nn0",
        "rpc",
        ipc_call("weft.CheckpointProtocol", "describe", VERSION_TWO),
        REFUSAL,
    ),
}


@pytest.mark.parametrize("protocol", NEWER_CALLS)
def test_a_newer_protocol_is_refused_with_both_versions(servers, protocol):
    daemon, kind, call, refusal = NEWER_CALLS[protocol]
    host, port = servers.address(daemon, kind).split(":")
    answer = b""
    with socket.create_connection((host, port), timeout=10) as connection, suppress(TimeoutError):
        connection.sendall(call)
        while not re.search(refusal.encode(), answer) and (piece := connection.recv(4096)):
            answer += piece
    assert re.search(refusal.encode(), answer), answer
