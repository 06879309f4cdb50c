"""Backups, disasters and restores, and giving a NameNode a namespace or a journal."""

import os
import re
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from peer.cluster import wait_until

IMPATIENT = ("-D", "ipc.client.connect.max.retries=0")


def on(hdfs, daemon, *args):
    """The CompletedProcess of a command that is run on one daemon's host."""
    home = hdfs.cluster.directory / daemon
    env = {"HADOOP_PID_DIR": home / "pid", "HADOOP_LOG_DIR": home / "logs"}
    return hdfs.run("--config", home / "conf", *args, env=env)


def succeeds(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def refused(done, status=1):
    assert done.returncode == status, done.stderr
    return done.stderr


def restore(hdfs, *args, daemon="nn0"):
    return on(hdfs, daemon, "--daemon", "start", "namenode", "-importCheckpoint", *args)


def restore_from_setting(hdfs, directory):
    setting = f"-Ddfs.namenode.checkpoint.dir=file://{directory}"
    return on(hdfs, "nn0", "--daemon", "start", "namenode", setting, "-importCheckpoint")


def log_of(hdfs, daemon):
    return next(hdfs.cluster.directory.glob(f"{daemon}/logs/*.log")).read_text()


def names(hdfs, directory="/"):
    return {Path(path).name for path in hdfs("dfs", "-ls", "-C", directory).splitlines()}


def put(hdfs, path, size=1 << 21):
    contents = os.urandom(size)
    hdfs("dfs", "-put", "-", path, stdin=contents)
    return {path: contents}


def assert_holds(hdfs, files):
    for path, contents in files.items():
        assert hdfs("dfs", "-cat", path, text=False) == contents, path


def fetch(hdfs, directory):
    return Path(hdfs("dfsadmin", "-fetchImage", directory).strip())


def block_files(hdfs):
    found = set()
    for _, _, files in os.walk(hdfs.cluster.directory / "dn0"):
        found |= {name for name in files if re.fullmatch(r"blk_-?\d+", name)}
    return found


@pytest.fixture
def small(start_cluster):
    return start_cluster(datanodes=1, settings={"dfs.replication": "1"})


@pytest.fixture
def pair(start_cluster):
    return start_cluster(
        namenodes=2, journalnodes=3, datanodes=1, settings={"dfs.replication": "1"}
    )


def test_every_byte_comes_back_after_the_namenode_is_lost(start_cluster):
    hdfs = start_cluster(datanodes=3)
    hdfs("ec", "-enablePolicy", "-policy", "XOR-2-1-1024k")
    hdfs("dfs", "-mkdir", "/striped")
    hdfs("ec", "-setPolicy", "-path", "/striped", "-policy", "XOR-2-1-1024k")
    files = put(hdfs, "/striped/a", 5 << 20) | put(hdfs, "/b") | put(hdfs, "/tiny", 10)
    listing = hdfs("dfs", "-ls", "-R", "-e", "/")
    backups = hdfs.cluster.directory / "backups"
    assert re.fullmatch(r"fsimage_\d{19}", fetch(hdfs, backups).name)

    hdfs.cluster.wipe("nn0")
    assert "-importCheckpoint" in refused(on(hdfs, "nn0", "--daemon", "start", "namenode"))
    assert "dfs.namenode.checkpoint.dir" in refused(
        restore_from_setting(hdfs, hdfs.cluster.directory / "elsewhere")
    )
    succeeds(restore_from_setting(hdfs, backups))
    hdfs.cluster.wait_until_ready()
    assert hdfs("dfs", "-ls", "-R", "-e", "/") == listing

    files |= put(hdfs, "/striped/c", 3 << 20) | put(hdfs, "/d")
    hdfs.cluster.kill("nn0")
    hdfs.cluster.start("nn0")
    hdfs.cluster.wait_until_ready()
    assert_holds(hdfs, files)


def test_newer_blocks_are_kept_until_they_are_given_up(small, tmp_path):
    files = put(small, "/old")
    older, old_blocks = fetch(small, tmp_path), block_files(small)
    for _ in range(3):  # The DataNode sees epochs that the backup does not know.
        small.cluster.kill("nn0")
        small.cluster.start("nn0")
        small.cluster.wait_until_ready()
    newer_files = put(small, "/new")
    fetch(small, tmp_path)

    def restore_older():
        small.cluster.wipe("nn0")
        succeeds(restore(small, older))
        wait_until(lambda: "newer than" in small.run("dfs", "-mkdir", "/x").stderr, "safe mode")
        assert "forceExit" in small.fails("dfsadmin", "-safemode", "leave").stderr
        assert names(small) == {"old"}

    restore_older()
    small.cluster.wipe("nn0")
    succeeds(restore(small, tmp_path))
    small.cluster.wait_until_ready()
    assert_holds(small, files | newer_files)

    restore_older()
    small("dfsadmin", "-safemode", "forceExit")
    wait_until(lambda: block_files(small) == old_blocks, "the newer block's deletion", 60)
    assert_holds(small, files | put(small, "/newest"))


def test_an_intact_journal_leads_on_from_the_backup(start_cluster, tmp_path):
    hdfs = start_cluster(journalnodes=3, datanodes=1, settings={"dfs.replication": "1"})
    files = put(hdfs, "/before")
    fetch(hdfs, tmp_path)
    files |= put(hdfs, "/after")
    hdfs.cluster.wipe("nn0")

    succeeds(restore(hdfs, tmp_path))
    assert "no edit is lost" in log_of(hdfs, "nn0")
    hdfs.cluster.wait_until_ready()
    assert_holds(hdfs, files)


def test_nothing_newer_is_destroyed_without_force(start_cluster, tmp_path):
    hdfs, other = start_cluster(datanodes=1), start_cluster(datanodes=1)
    hdfs("dfs", "-mkdir", "/before")
    image, foreign = fetch(hdfs, tmp_path), fetch(other, tmp_path)
    hdfs("dfs", "-mkdir", "/after")
    assert "running as process" in refused(restore(hdfs, image, "-force"))
    hdfs.cluster.kill("nn0")
    assert "no other NameNode" in refused(on(hdfs, "nn0", "namenode", "-bootstrapStandby"))
    assert "already holds a namespace" in refused(restore(hdfs, image))
    assert "different namespaces" in refused(restore(hdfs, tmp_path, "-force"))

    name = hdfs.cluster.directory / "nn0/name"
    shutil.rmtree(name / "namespace")
    (name / "identity").unlink()
    assert "Erasing that journal needs -force" in refused(restore(hdfs, foreign))
    assert "Erasing that journal needs -force" in refused(restore(hdfs, image, "-discardEdits"))
    succeeds(restore(hdfs, image, "-force"))
    assert names(hdfs) == {"before", "after"}

    hdfs.cluster.kill("nn0")
    succeeds(restore(hdfs, image, "-force", "-discardEdits"))
    assert names(hdfs) == {"before"}


def test_a_namespace_formatted_under_the_same_cluster_id_lends_no_edits(start_cluster, tmp_path):
    def format_and_make(*paths):
        hdfs.cluster.kill("nn0")
        succeeds(on(hdfs, "nn0", "namenode", "-format", "-force", "-clusterid", "CID-same"))
        hdfs.cluster.start("nn0")
        hdfs("dfs", "-mkdir", *paths)

    hdfs = start_cluster(datanodes=1)
    format_and_make("/old")
    fetch(hdfs, tmp_path)
    format_and_make("/a", "/b", "/c")
    hdfs.cluster.kill("nn0")
    succeeds(restore(hdfs, tmp_path, "-force"))
    assert names(hdfs) == {"old"}


def test_a_damaged_backup_is_refused_and_changes_nothing(start_cluster, tmp_path):
    hdfs = start_cluster(datanodes=1)
    image = fetch(hdfs, tmp_path)
    hdfs("dfs", "-mkdir", "/kept")
    hdfs.cluster.kill("nn0")
    whole = image.read_bytes()
    for damaged in (whole[:-100] + bytes([whole[-100] ^ 1]) + whole[-99:], whole[:-1], b""):
        image.write_bytes(damaged)
        assert f"{image} is damaged" in refused(restore(hdfs, tmp_path, "-force"))
    hdfs.cluster.start("nn0")
    assert names(hdfs) == {"kept"}


def test_a_backup_under_writes_is_the_namespace_at_one_moment(start_cluster, tmp_path):
    hdfs = start_cluster(datanodes=1)
    acknowledged, stop = [], threading.Event()

    def write():
        while not stop.is_set():
            numbers = range(len(acknowledged), len(acknowledged) + 200)
            hdfs("dfs", "-mkdir", *(f"/{number}" for number in numbers))
            acknowledged.extend(numbers)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        wait_until(lambda: acknowledged, "the first writes")
        backups = [(len(acknowledged), fetch(hdfs, tmp_path)) for _ in range(3)]
    finally:
        stop.set()
        writer.join()

    for at_least, image in backups:
        hdfs.cluster.wipe("nn0")
        succeeds(restore(hdfs, image))
        restored = names(hdfs)
        assert len(restored) >= at_least
        assert restored == set(map(str, range(len(restored))))


def test_saved_images_are_kept_two_at_a_time_and_can_be_imported(start_cluster, tmp_path):
    hdfs = start_cluster(datanodes=1)
    for name in "abc":
        hdfs("dfs", "-mkdir", f"/{name}")
        assert hdfs("dfsadmin", "-saveNamespace") == "Save namespace successful\n"
    unneeded = hdfs("dfsadmin", "-saveNamespace", "-beforeShutdown")
    assert unneeded == "No extra checkpoint has been made\n"
    images = sorted((hdfs.cluster.directory / "nn0/name/images").iterdir())
    assert len(images) == 2
    next_txid = int(images[-1].name.removeprefix("fsimage_")) + 1
    assert hdfs("dfsadmin", "-rollEdits") == (
        f"Successfully rolled edit logs.\nNew segment starts at txid {next_txid}\n"
    )

    shutil.copytree(images[0].parent, tmp_path / "current")
    hdfs.cluster.wipe("nn0")
    succeeds(restore(hdfs, tmp_path))
    assert names(hdfs) == set("abc")


@pytest.mark.parametrize("words", [["-saveNamespace"], ["-fetchImage", "."], ["-rollEdits"]])
def test_only_a_superuser_may(hdfs, tmp_path, words):
    done = hdfs.run("dfsadmin", *words, env={"HADOOP_USER_NAME": "guest"}, cwd=tmp_path)
    assert "Superuser privilege is required" in refused(done, 255)
    assert not list(tmp_path.iterdir())


def test_dfsadmin_addresses_every_namenode(pair, tmp_path):
    first, second = (f"/{pair.cluster.address(name, 'rpc')}" for name in ("nn0", "nn1"))
    for action, state in (("enter", "ON"), ("get", "ON"), ("leave", "OFF"), ("wait", "OFF")):
        assert pair("dfsadmin", "-safemode", action) == (
            f"Safe mode is {state} in {first}\nSafe mode is {state} in {second}\n"
        )
    saved = "Save namespace successful for {}\n".format
    assert pair("dfsadmin", "-saveNamespace") == saved(first) + saved(second)

    pair.cluster.kill("nn0")
    done = pair.run("dfsadmin", "-saveNamespace")
    assert f"Save namespace failed for {first}\n" in refused(done, 255)
    assert done.stdout == saved(second)
    assert fetch(pair, tmp_path).exists()


def test_bootstrap_standby_has_hadoops_exit_codes(pair):
    def bootstrap(*flags):
        return on(pair, "nn1", "namenode", *IMPATIENT, "-bootstrapStandby", *flags)

    files = put(pair, "/file")
    pair.cluster.kill("nn1")
    assert "-force" in refused(bootstrap("-nonInteractive"), 5)
    assert "usage" in refused(bootstrap("-clusterid", "x"))
    assert "is running" in refused(on(pair, "nn1", "namenode", "-format", "-force"))
    pair.cluster.wipe("nn1")
    assert "need only be started" in refused(on(pair, "nn1", "namenode", "-format"))
    assert "Copied the namespace" in succeeds(bootstrap("-skipSharedEditsCheck"))

    pair.cluster.kill("nn0")
    assert pair.cluster.address("nn0", "rpc") in refused(bootstrap("-force"), 2)
    pair.cluster.start("nn1")
    pair.cluster.active("nn1")
    assert_holds(pair, files)


def test_a_namenode_starts_as_an_observer(pair):
    pair.cluster.kill("nn1")
    succeeds(on(pair, "nn1", "--daemon", "start", "namenode", "-observer"))
    wait_until(lambda: pair.cluster.state("nn1") == "observer", "an observer", 30)


def test_safemode_wait_outlasts_a_namenode_that_has_no_namespace_yet(pair):
    pair.cluster.kill("nn0")
    pair.cluster.wipe("nn0")
    pair.cluster.signal("nn1", signal.SIGSTOP)
    succeeds(on(pair, "nn0", "--daemon", "start", "namenode", "-observer"))
    with ThreadPoolExecutor() as pool:
        waited = pool.submit(pair, "dfsadmin", "-safemode", "wait")
        try:
            wait_until(lambda: "offers a checkpoint" in log_of(pair, "nn0"), "a failed copy")
        finally:
            pair.cluster.signal("nn1", signal.SIGCONT)
        assert waited.result().count("Safe mode is OFF") == 2


def test_safemode_names_the_state_of_a_namenode_that_has_no_namespace_yet(pair):
    pair.cluster.kill("nn0", "nn1")
    pair.cluster.wipe("nn0")
    succeeds(on(pair, "nn0", "--daemon", "start", "namenode"))
    refusal = pair.fails("dfsadmin", *IMPATIENT, "-safemode", "get").stderr
    assert "in state initializing" in refusal
    assert "standby" not in refusal


def test_an_ha_cluster_is_restored_after_its_journal_is_lost(pair, tmp_path):
    files = put(pair, "/before")
    fetch(pair, tmp_path)
    pair("dfs", "-mkdir", "/after")
    pair.cluster.wipe("nn0")
    pair.cluster.active("nn1")
    assert "is running" in refused(restore(pair, tmp_path, "-force"))

    pair.cluster.kill("nn1")
    pair.cluster.wipe(*pair.cluster.journalnodes)
    pair.cluster.start(*pair.cluster.journalnodes)
    succeeds(restore(pair, tmp_path))
    assert "-bootstrapStandby -force" in log_of(pair, "nn0")
    succeeds(on(pair, "nn1", "namenode", "-bootstrapStandby", "-force"))
    pair.cluster.start("nn1")
    pair.cluster.wait_until_ready()
    files |= put(pair, "/later")

    pair.cluster.kill(pair.cluster.active())
    assert names(pair) == {"before", "later"}
    assert_holds(pair, files)


def test_a_lost_journal_is_started_again_from_a_name_directory(pair):
    files = put(pair, "/file")
    active = pair.cluster.active()
    succeeds(on(pair, active, "--daemon", "stop", "namenode"))
    pair.cluster.wipe(*{"nn0", "nn1"} - {active}, *pair.cluster.journalnodes)
    pair.cluster.start(*pair.cluster.journalnodes)

    assert "new journal" in succeeds(on(pair, active, "namenode", "-initializeSharedEdits"))
    pair.cluster.start("nn0", "nn1")
    assert_holds(pair, files)


def test_a_killed_single_namenode_becomes_the_first_of_two(small):
    def initialize():
        return on(small, "nn0", "namenode", "-initializeSharedEdits", "-nonInteractive")

    cluster = small.cluster
    files = put(small, "/file")
    small("dfs", "-mkdir", *(f"/{number}" for number in range(100)))
    listing = small("dfs", "-ls", "/")
    assert "dfs.namenode.shared.edits.dir" in refused(initialize())

    quorum = ";".join(cluster.address(cluster.add_journalnode(), "rpc") for _ in range(3))
    shared = {
        "fs.defaultFS": "hdfs://ha",
        "dfs.nameservices": "ha",
        "dfs.ha.namenodes.ha": "nn0,nn1",
        "dfs.namenode.http-address.ha.nn1": cluster.address("nn1", "http"),
        "dfs.namenode.shared.edits.dir": f"qjournal://{quorum}/ha",
    } | {f"dfs.namenode.rpc-address.ha.{nn}": cluster.address(nn, "rpc") for nn in ("nn0", "nn1")}
    for daemon in ("", "dn0"):
        cluster.configure(daemon, shared)
    for nn in ("nn0", "nn1"):
        own = {"dfs.ha.namenode.id": nn, "dfs.namenode.name.dir": f"{cluster.directory}/{nn}/name"}
        cluster.configure(nn, shared | own)
    assert "lock" in refused(initialize())

    cluster.kill("nn0", "dn0")
    assert "now continue the journal" in succeeds(initialize())
    assert "stays as it is" in succeeds(initialize())
    cluster.start("nn0", "nn1", "dn0")
    assert small("dfs", "-ls", "/") == listing
    wait_until(lambda: small("haadmin", "-getServiceState", "nn1") != "initializing\n", "the copy")
    small("dfsadmin", "-safemode", "wait")
    small("haadmin", "-transitionToActive", "nn1")
    cluster.kill("nn0")
    assert small("dfs", "-ls", "/") == listing
    assert_holds(small, files | put(small, "/later"))
