"""Hadoop's own `storagepolicies` command and client on Weft, and ours beside Apache HDFS."""

import subprocess

import pytest

from peer.client import Client
from peer.cluster import APACHE
from peer.scratch import clean_environment
from tests.commands.tiered import MIB, RS, Tiered
from tests.conftest import Hdfs
from tests.interop.conftest import SMALL_QUICK_JVM, small_apache

ADMIN = "org.apache.hadoop.hdfs.tools.StoragePolicyAdmin"
DISK_TYPES = ["DISK,SSD"] * 5
SCRIPT = [
    "-listPolicies",
    "-getStoragePolicy -path /top/below",
    "-setStoragePolicy -path /top -policy one_ssd",
    "-getStoragePolicy -path /top/below",
    "-unsetStoragePolicy -path /top",
    "-setStoragePolicy -path /top -policy TEPID",
    "-getStoragePolicy -path /none",
]


def java(cluster, words):
    command = [APACHE, "--config", cluster.directory / "conf", ADMIN, *words.split()]
    environment = clean_environment() | SMALL_QUICK_JVM
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout


def ours(cluster, words):
    done = Hdfs(cluster).run("storagepolicies", *words.split())
    return done.returncode, done.stdout


def test_javas_writes_land_on_the_disks_of_their_policy(start_cluster, drivers):
    tiered = Tiered(start_cluster(datanodes=len(DISK_TYPES), disk_types=DISK_TYPES), DISK_TYPES)
    client = Client(drivers[0], tiered.cluster)
    for policy, layout, mix in (
        ("ONE_SSD", "3", "DISK DISK SSD"),
        ("ALL_SSD", RS, "SSD " * 5),
        ("LAZY_PERSIST", "1", "DISK"),
    ):
        tiered.hdfs("dfs", "-mkdir", f"/{policy}")
        tiered.set(f"/{policy}", policy)
        client.put(f"/{policy}/file", layout, 1, 3 * MIB)
        assert tiered.types(f"/{policy}") == {mix.strip()}
        assert client.verify(f"/{policy}/file", 1) == 3 * MIB


def test_java_writes_a_lazy_file_of_one_replica_without_sending_checksums(weft):
    weft.java("mkdirs", "/files/lazy")
    policy = ("-setStoragePolicy", "-path", "/files/lazy", "-policy", "LAZY_PERSIST")
    Hdfs(weft.cluster)("storagepolicies", *policy)
    for path in ("/files/lazy/file", "/files/plain"):
        weft.java.put(path, "1", 1, 3 * MIB + 1)
    for client in weft.clients.values():
        assert client.verify("/files/lazy/file", 1) == 3 * MIB + 1
    lazy, plain = (
        weft.java("checksum", f"/files/{name}", "MD5MD5CRC") for name in ("lazy/file", "plain")
    )
    assert lazy == plain


@pytest.mark.slow
def test_both_commands_say_the_same_of_both_systems(start_cluster):
    weft = start_cluster(datanodes=1).cluster
    with small_apache(datanodes=1) as apache:
        said = []
        for cluster in (apache, weft):
            Hdfs(cluster)("dfs", "-mkdir", "-p", "/top/below")
            said += [[run(cluster, words) for words in SCRIPT] for run in (java, ours)]
        assert said == [said[0]] * 4

        tables = []
        for hdfs in map(Hdfs, (apache, weft)):
            for name in ("/top/hot", "/top/below/cold"):
                hdfs("dfs", "-Ddfs.replication=1", "-put", "-", name, stdin=b"data")
            hdfs("storagepolicies", "-setStoragePolicy", "-path", "/top/below", "-policy", "COLD")
            report = hdfs("fsck", "/top", "-storagepolicies")
            tables.append(report[report.index("Blocks satisfying") : report.index("FSCK ended")])
        assert tables[0] == tables[1]
    satisfy = "-satisfyStoragePolicy -path /top"
    assert java(weft, satisfy) == ours(weft, satisfy)
