"""`hdfs storagepolicies` and `hdfs mover` on real daemons."""

import re
import signal

import pytest

from peer.cluster import wait_until
from peer.scratch import scratch_cluster
from tests.commands.tiered import MIB, SUCCESS, Tiered
from tests.conftest import Hdfs

# Between DISK and SSD a block can stay on its nodes; to reach ARCHIVE it cannot.
DISK_TYPES = ["DISK,SSD,RAM_DISK"] * 5 + ["ARCHIVE"] * 5
SMALL = ["DISK,SSD"] * 3 + ["ARCHIVE"] * 3
COLD = (
    "BlockStoragePolicy{COLD:2, storageTypes=[ARCHIVE], creationFallbacks=[], "
    "replicationFallbacks=[]}"
)
CANNOT_MOVE, FAILED, MISUSED, STOPPED = 254, 252, 251, 250


@pytest.fixture(scope="module")
def tiered():
    with scratch_cluster(datanodes=len(DISK_TYPES), disk_types=DISK_TYPES) as cluster:
        yield Tiered(Hdfs(cluster), DISK_TYPES)


@pytest.fixture
def top(request):
    return f"/{request.node.name}"


def policies(hdfs, verb, path, *more):
    return hdfs.run("storagepolicies", f"-{verb}StoragePolicy", "-path", path, *more)


def test_policies_are_listed_set_inherited_and_unset(tiered, top):
    hdfs, below = tiered.hdfs, f"{top}/below"
    hdfs("dfs", "-mkdir", "-p", below)
    listed = hdfs("storagepolicies", "-listPolicies").splitlines()
    assert (listed[0], listed[2], len(listed)) == ("Block Storage Policies:", f"\t{COLD}", 9)
    unspecified = f"The storage policy of {below} is unspecified\n"
    assert policies(hdfs, "get", below).stdout == unspecified
    done = policies(hdfs, "set", top, "-policy", "cold")
    assert done.stdout == f"Set storage policy cold on {top}\n"
    assert policies(hdfs, "get", below).stdout == f"The storage policy of {below}:\n{COLD}\n"
    assert policies(hdfs, "unset", top).stdout == f"Unset storage policy from {top}\n"
    assert policies(hdfs, "get", below).stdout == unspecified


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("storagepolicies -getStoragePolicy -path /none", 2, "does not exist: /none"),
        ("storagepolicies -satisfyStoragePolicy -path /none", 2, "does not exist: /none"),
        ("storagepolicies -setStoragePolicy -path / -policy TEPID", 2, "with the name TEPID"),
        ("storagepolicies -setStoragePolicy -path /", 1, "-policy"),
        ("mover -p relative", MISUSED, "relative is not absolute"),
        ("mover -p", MISUSED, "needs at least one"),
        ("mover -f /dev/null -p /", MISUSED, "not both"),
        ("mover -f /no/such/list", FAILED, "/no/such/list"),
        ("mover -p /none", 0, "passing over /none"),
    ],
)
def test_mistakes_are_named(tiered, words, code, cause):
    done = tiered.hdfs.run(*words.split())
    assert (done.returncode, cause in done.stderr) == (code, True), done.stderr


def test_only_the_superuser_runs_the_mover(tiered):
    done = tiered.hdfs.run("mover", env={"HADOOP_USER_NAME": "eve"})
    assert (done.returncode, "Superuser" in done.stderr) == (FAILED, True)


@pytest.mark.parametrize(
    ("policy", "replicas", "groups"),
    [
        ("HOT", "DISK DISK DISK", "DISK"),
        ("COLD", "ARCHIVE ARCHIVE ARCHIVE", "ARCHIVE"),
        ("WARM", "ARCHIVE ARCHIVE DISK", "DISK"),
        ("ONE_SSD", "DISK DISK SSD", "DISK"),
        ("ALL_SSD", "SSD SSD SSD", "SSD"),
        ("LAZY_PERSIST", "DISK DISK DISK", "DISK"),
    ],
)
def test_new_blocks_land_on_the_disks_of_their_policy(tiered, policy, replicas, groups):
    top = f"/new-{policy}"
    tiered.fill(top, policy)
    assert tiered.types(f"{top}/large") | tiered.types(f"{top}/small") == {replicas}
    assert tiered.only_on(f"{top}/ec") == {groups}
    tiered.await_stored(f"{top}/large", replicas.split())
    tiered.await_stored(f"{top}/ec/wide", [groups])
    tiered.verify(top)


def test_mover_takes_blocks_between_disks_and_between_nodes(tiered, top, tmp_path):
    tiered.fill(top)
    tiered.fill(f"{top}-beside")
    holders = tiered.holders(top)
    tiered.set(f"{top}-beside", "COLD")
    tiered.set(top, "ALL_SSD")
    report = tiered.hdfs("fsck", top, "-storagepolicies")
    assert re.search(r"Blocks NOT satisfying.*\n.*\nDISK:3\(HOT\) +ALL_SSD +4 +80.0000%", report)

    tiered.move(top)
    assert (tiered.only_on(top), tiered.holders(top)) == ({"SSD"}, holders)
    tiered.await_stored(f"{top}/large", ["SSD"] * 3)
    assert "All blocks satisfy" in tiered.hdfs("fsck", top, "-storagepolicies")

    tiered.set(top, "COLD")
    tiered.set(f"{top}/large", "WARM")
    (tmp_path / "paths").write_text(f"{top}/ec\n\n{top}\r\n")
    assert SUCCESS in tiered.hdfs("mover", "-f", tmp_path / "paths")
    assert tiered.types(f"{top}/large") == {"ARCHIVE ARCHIVE DISK"}
    assert tiered.only_on(f"{top}/ec") | tiered.only_on(f"{top}/small") == {"ARCHIVE"}
    tiered.await_stored(f"{top}/large", ["ARCHIVE", "ARCHIVE", "DISK"])
    tiered.await_stored(f"{top}/ec/wide", ["ARCHIVE"])
    tiered.verify(top)
    assert tiered.only_on(f"{top}-beside") == {"DISK"}


def test_mover_says_what_cannot_move(tiered, top):
    tiered.put(top, 100)
    tiered.set(top, "ALL_NVDIMM")
    done = tiered.hdfs.run("mover", "-p", top)
    assert done.returncode == CANNOT_MOVE
    assert "no DataNode has room on NVDIMM" in done.stderr
    assert done.stderr.endswith("Some blocks can't be moved. Exiting...\n")
    assert re.search(r"Mover took \d+sec\n$", done.stdout)


def test_blocks_that_only_a_snapshot_holds_move_too(tiered, top):
    hdfs = tiered.hdfs
    tiered.fill(f"{top}/in")
    hdfs("dfsadmin", "-allowSnapshot", top)
    hdfs("dfs", "-createSnapshot", top, "s")
    hdfs("dfs", "-rm", "-r", "-skipTrash", f"{top}/in/ec")
    hdfs("dfs", "-truncate", "-w", 0, f"{top}/in/large")
    for moved, policy, kind in ((f"{top}/in", "COLD", "ARCHIVE"), (top, "ALL_SSD", "SSD")):
        tiered.set(f"{top}/in", policy)
        tiered.move(moved)
        tiered.await_stored(f"{top}/in/large", [kind] * 3)
        tiered.await_stored(f"{top}/in/ec/wide", [kind])
    for name in ("large", "ec/wide", "ec/narrow"):
        kept = hdfs("dfs", "-cat", f"{top}/.snapshot/s/in/{name}", text=False)
        assert kept == tiered.files[f"{top}/in/{name}"]


def test_more_and_fewer_replicas_follow_the_policy_of_today(tiered, top):
    tiered.put(top, MIB, "-Ddfs.replication=2")
    tiered.set(top, "COLD")
    tiered.hdfs("dfs", "-setrep", 4, top)
    tiered.await_stored(top, ["ARCHIVE", "ARCHIVE", "DISK", "DISK"])
    tiered.hdfs("dfs", "-setrep", 2, top)
    tiered.await_stored(top, ["ARCHIVE", "ARCHIVE"])


def test_files_may_be_appended_to_and_deleted_in_mid_move(tiered, top):
    tiered.fill(top)
    tiered.set(top, "COLD")
    with tiered.in_mid_move(top) as mover:
        second = tiered.hdfs.run("mover")
        assert (second.returncode, "Another Mover is running" in second.stdout) == (FAILED, True)
        tiered.hdfs("dfs", "-appendToFile", "-", f"{top}/large", stdin=b"more")
        tiered.files[f"{top}/large"] += b"more"
        tiered.hdfs("dfs", "-rm", "-skipTrash", f"{top}/ec/wide")
        tiered.finish(mover)
    tiered.await_stored(f"{top}/ec/wide", [])
    del tiered.files[f"{top}/ec/wide"]
    tiered.move(top)
    assert tiered.only_on(top) == {"ARCHIVE"}
    tiered.verify(top)


def test_stopped_mover_gives_way_at_once(tiered, top):
    tiered.put(top, MIB)
    tiered.set(top, "COLD")
    with tiered.in_mid_move(top) as mover:
        mover.send_signal(signal.SIGINT)
        assert mover.wait(30) == STOPPED
    tiered.move(top)
    tiered.await_stored(top, ["ARCHIVE"] * 3)


def test_policy_may_change_back_in_mid_move(tiered, top):
    tiered.fill(top)
    tiered.set(top, "COLD")
    with tiered.in_mid_move(top) as mover:
        tiered.set(top, "HOT")
        tiered.finish(mover)
    assert tiered.only_on(top) == {"DISK"}
    tiered.await_stored(f"{top}/large", ["DISK"] * 3)
    tiered.await_stored(f"{top}/ec/wide", ["DISK"])
    tiered.verify(top)


def test_mover_runs_in_the_background(tiered, top, tmp_path):
    tiered.put(top, MIB)
    tiered.set(top, "COLD")
    folders = dict.fromkeys(("HADOOP_PID_DIR", "HADOOP_LOG_DIR"), str(tmp_path))
    start = ("--daemon", "start", "mover", "-p")
    assert "needs at least one" in tiered.hdfs.fails(*start, env=folders).stderr
    eve = folders | {"HADOOP_USER_NAME": "eve"}
    assert "Superuser" in tiered.hdfs.fails(*start, top, env=eve).stderr
    tiered.hdfs(*start, top, env=folders)
    wait_until(lambda: any(SUCCESS in f.read_text() for f in tmp_path.glob("*.log")), "its end", 30)
    tiered.await_stored(top, ["ARCHIVE"] * 3)


def test_satisfy_outlasts_a_killed_namenode_and_a_rename(start_cluster):
    tiered = Tiered(start_cluster(datanodes=len(SMALL), disk_types=SMALL), SMALL)
    hdfs, cluster = tiered.hdfs, tiered.cluster
    hdfs("dfs", "-mkdir", "/old")
    tiered.put("/old/file", 2 * MIB, "-Ddfs.blocksize=1m")
    tiered.set("/old", "COLD")
    tiered.limit(1000)
    assert policies(hdfs, "satisfy", "/old").stdout == (
        "Scheduled blocks to move based on the current storage policy on /old\n"
    )
    hdfs("dfs", "-mv", "/old", "/new")
    cluster.kill("nn0")
    assert tiered.stored_on(tiered.files["/old/file"][:MIB]).count("DISK") >= 2
    cluster.start("nn0")
    cluster.wait_until_ready()
    tiered.limit(1 << 30)
    tiered.await_stored("/old/file", ["ARCHIVE"] * 3)
    wait_until(lambda: tiered.types("/new") == {"ARCHIVE ARCHIVE ARCHIVE"}, "the moves", 30)
    assert hdfs("dfs", "-cat", "/new/file", text=False) == tiered.files["/old/file"]


def test_mover_goes_on_through_a_failover_and_killed_datanodes(start_cluster):
    hdfs = start_cluster(datanodes=len(SMALL), disk_types=SMALL, namenodes=2, journalnodes=1)
    tiered, cluster = Tiered(hdfs, SMALL), hdfs.cluster
    hdfs("dfs", "-mkdir", "/data")
    tiered.put("/data/file", 8 * MIB, "-Ddfs.blocksize=1m")
    tiered.set("/data", "COLD")
    with tiered.in_mid_move("/data") as mover:
        former = cluster.active()
        cluster.kill(former, "dn0", "dn3")
        assert cluster.active() != former
        cluster.start(former, "dn0", "dn3")
        cluster.wait_until_ready()
        tiered.finish(mover)
    wait_until(lambda: tiered.types("/data") == {"ARCHIVE ARCHIVE ARCHIVE"}, "no excess", 30)
    tiered.await_stored("/data/file", ["ARCHIVE"] * 3)
    tiered.verify("/data")


def test_rot_is_not_carried_to_the_other_disk(tiered, top):
    tiered.put(top, MIB)
    data = tiered.files[top]
    files = (file for disk in tiered.disks for file in disk.rglob("blk_*"))
    victim = next(f for f in files if f.stat().st_size == MIB and f.read_bytes() == data)
    with victim.open("r+b") as file:
        file.write(bytes([data[0] ^ 1]))
    tiered.set(top, "ALL_SSD")
    tiered.move(top)
    tiered.await_stored(top, ["SSD"] * 3)
    wait_until(lambda: not victim.exists(), "the rotten replica to go", 30)
