"""fsck's report beside Apache's for the same files, and Hadoop's fsck on Weft."""

import re
import subprocess

import pytest

from peer.client import Client
from peer.cluster import APACHE
from peer.scratch import clean_environment, scratch_cluster
from tests.conftest import COMMAND_SECONDS, Hdfs
from tests.damage import GIVES_UP_SOON, await_report, await_whole, block_ids, flip, replica_files
from tests.interop.conftest import APACHE_SITE, SITE, SMALL_QUICK_JVM
from tests.interop.layouts import BLOCK, MIB, XOR_2_1

# A silent DataNode is dead after 11 s.
APACHE_GIVES_UP = {"dfs.namenode.heartbeat.recheck-interval": "500", "dfs.heartbeat.interval": "1"}
FLAGS = [
    [],
    ["-files"],
    ["-openforwrite", "-maintenance"],
    ["-files", "-blocks", "-openforwrite"],
    ["-files", "-blocks", "-locations"],
    ["-files", "-blocks", "-racks", "-upgradedomains"],
    ["-list-corruptfileblocks"],
]
# What differs between any two clusters.
PARTICULARS = [
    (r" at \w{3} \w{3} \d\d \d\d:\d\d:\d\d \w+ \d{4}", " at DATE"),
    (r" in \d+ milliseconds", " in TIME"),
    (r"BP-[\w.-]+", "POOL"),
    (r"(blk_-?)\d+(_\d+)?", r"\1ID"),
    (r"127\.0\.0\.1:\d+", "ADDRESS"),
    (r"DS-[\w-]+", "DISK"),
    (r"(?<=datanode/rack: )[\w.]+", "HOST"),
]


def outcome(done):
    text = done.stdout
    for pattern, stand_in in PARTICULARS:
        text = re.sub(pattern, stand_in, text)
    # Apache lists corrupt blocks in the order in which it learnt of them.
    lines = text.splitlines()
    return done.returncode, sorted(lines) if "CORRUPT blocks\n" in text[-20:] else lines


def stock(cluster, *arguments):
    return subprocess.run(
        [APACHE, "--config", cluster.directory / "conf", *arguments],
        env=clean_environment() | SMALL_QUICK_JVM,
        capture_output=True,
        text=True,
        timeout=COMMAND_SECONDS,
    )


@pytest.fixture
def pair():
    """Our `hdfs` on Apache and on Weft, each too small to repair anything."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in SMALL_QUICK_JVM.items():
            patch.setenv(name, value)
        with (
            scratch_cluster(APACHE, datanodes=3, settings=APACHE_SITE | APACHE_GIVES_UP) as apache,
            scratch_cluster(datanodes=3, settings=SITE | GIVES_UP_SOON) as weft,
        ):
            yield Hdfs(apache), Hdfs(weft)


def populate(hdfs, java):
    hdfs("ec", "-enablePolicy", "-policy", XOR_2_1.name)
    hdfs("dfs", "-mkdir", "-p", "/f/empty", "/f/many")
    java("repeat", "/f/many", "create", 120, 1)
    for name, layout, length in [
        ("copies", "3", 2 * BLOCK + 5),
        ("stripes", XOR_2_1.name, XOR_2_1.group + XOR_2_1.stripe + 5),
        ("tiny file", "3", 1),
    ]:
        java.put(f"/f/{name}", layout, 1, length)
    java.create("/f/open", "3")
    java("write", "/f/open", 1, BLOCK + 100)
    java("hsync", "/f/open", "update-length")
    java.put("/bad/copies", "3", 1, BLOCK + MIB)
    java.put("/bad/stripes", XOR_2_1.name, 1, XOR_2_1.stripe)
    await_whole(hdfs, "/")


def spoil(hdfs):
    """Every piece of a block and of a group, in the same place, so that nothing can heal them."""
    (_, block), (group,) = block_ids(hdfs, "/bad/copies"), block_ids(hdfs, "/bad/stripes")
    for piece in (block, group, group + 1, group + 2):
        for replica in replica_files(hdfs.cluster, piece):
            flip(replica, 100)
    hdfs.fails("dfs", "-cat", "/bad/copies", "/bad/stripes")
    await_report(hdfs, "/bad", lambda text: text.count("CORRUPT 1 blocks") == 2 and settled(text))


def settled(report):
    return "come back" not in report


def assert_same(pair, *words, ask=lambda hdfs, words: hdfs.run("fsck", *words)):
    apache, weft = (outcome(ask(hdfs, words)) for hdfs in pair)
    assert weft == apache, words
    return weft[0]


def kill(pair, *names, live):
    """Apache counts a node as dead a while before it has dropped the last of its replicas."""

    def noticed(report):
        counts = map(int, re.findall(r"Live_repl=(\d+)", report))
        return all(count <= live for count in counts) and settled(report)

    for hdfs in pair:
        hdfs.cluster.kill(*names)
    for hdfs in pair:
        await_report(hdfs, "/", noticed)


@pytest.mark.slow
def test_the_report_is_apaches_healthy_and_damaged(pair, drivers):
    clients = [Client(drivers[0], hdfs.cluster) for hdfs in pair]
    for hdfs, java in zip(pair, clients, strict=True):
        populate(hdfs, java)

    def block_report(hdfs, words):
        return hdfs.run("fsck", "-blockId", *(f"blk_{block_ids(hdfs, p)[0]}" for p in words))

    for flags in [*FLAGS, ["-files", "-blocks", "-replicaDetails"]]:
        assert assert_same(pair, "/", *flags) == 0
    assert assert_same(pair, "/f/copies", "/f/stripes", ask=block_report) == 0
    assert_same(pair, "-blockId", "blk_1", "nonsense")
    assert_same(pair, "/nowhere")
    stranger = {"HADOOP_USER_NAME": "stranger"}
    for java in clients:
        java("chmod", "/f/stripes", "600")
        java("close", "/f/open")
    assert_same(pair, "/f", ask=lambda hdfs, words: hdfs.run("fsck", *words, env=stranger))

    for hdfs in pair:
        await_whole(hdfs, "/")
        spoil(hdfs)
    for flags in ([], ["-files"], ["-list-corruptfileblocks"]):
        assert assert_same(pair, "/bad", *flags) != 0
    assert_same(pair, "/bad/copies", "-files", "-blocks", "-replicaDetails")
    # Refused before Apache's NameNode deletes anything.
    assert "--json needs a NameNode" in pair[0].fails("fsck", "/bad", "-delete", "--json").stderr
    assert assert_same(pair, "/bad", "-delete") == 1
    assert assert_same(pair, "/bad") == 0

    kill(pair, "dn0", live=2)
    for flags in FLAGS:
        assert assert_same(pair, "/", *flags) == 0
    kill(pair, "dn1", "dn2", live=0)
    for flags in FLAGS:
        assert assert_same(pair, "/", *flags) != 0
    assert sorted(clients[1]("corrupt-files", "/f")) == sorted(
        set(clients[0]("corrupt-files", "/f"))
    )


def test_hadoops_fsck_finds_the_active_and_says_what_ours_does(start_cluster):
    hdfs = start_cluster(datanodes=1, namenodes=2, journalnodes=1, settings=GIVES_UP_SOON)
    cluster = hdfs.cluster
    # It asks for this with a plus for each space, and would take the name for the end of a list.
    directory, put = "/a b+é", ("dfs", "-D", "dfs.replication=1", "-put", "-")
    hdfs(*put, f"{directory}/does not exist", stdin=bytes(MIB))
    flags = (directory, "-files", "-blocks", "-locations")
    assert outcome(stock(cluster, "fsck", *flags)) == outcome(hdfs.run("fsck", *flags))

    (block,) = block_ids(hdfs, directory)
    flip(*replica_files(cluster, block), 5000)
    old = cluster.active()
    hdfs("haadmin", "-failover", old, *(name for name in cluster.namenodes if name != old))
    hdfs.fails("dfs", "-cat", f"{directory}/*")
    await_report(hdfs, directory, lambda report: "is CORRUPT" in report and settled(report))
    listed = stock(cluster, "fsck", directory, "-list-corruptfileblocks")
    assert listed.stdout.endswith("has 1 CORRUPT blocks\n"), listed.stderr
    assert outcome(listed) == outcome(hdfs.run("fsck", directory, "-list-corruptfileblocks"))

    assert stock(cluster, "fsck", directory, "-move", "-delete").returncode == 1
    assert hdfs("dfs", "-ls", "-C", directory) == ""
    assert hdfs("dfs", "-cat", f"/lost+found{directory}/*/[01]", text=False) == bytes(MIB - 4096)
