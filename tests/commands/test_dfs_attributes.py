"""ACLs, extended attributes, quotas and snapshots, where Hadoop's commands are no guide. The rest
is in tests/interop/test_attribute_commands.py."""

import getpass
import json
import subprocess

import pytest

from peer.scratch import scratch_cluster
from tests.conftest import FOLDER_NUMBERS, Hdfs

BOB = {"HADOOP_USER_NAME": "bob"}
SITE = {
    "dfs.replication": "1",
    "dfs.blocksize": "1m",
    "hadoop.proxyuser.oozie.hosts": "*",
    "hadoop.proxyuser.oozie.users": "bob",
}


@pytest.fixture(scope="module")
def hdfs():
    with scratch_cluster(datanodes=1, settings=SITE) as cluster:
        yield Hdfs(cluster)


@pytest.fixture
def folder(hdfs):
    """Left in place, since it may have snapshots."""
    path = f"/test-{next(FOLDER_NUMBERS)}"
    hdfs("dfs", "-mkdir", path)
    return path


@pytest.fixture
def with_trash(folder):
    return "dfs", "-D", f"dfs.user.home.dir.prefix={folder}/home", "-D", "fs.trash.interval=60"


def below(hdfs, folder):
    return hdfs("dfs", "-ls", "-C", "-R", folder).replace(f"{folder}/", "").split()


def snapshot(hdfs, path, name):
    hdfs("dfsadmin", "-allowSnapshot", path)
    hdfs("dfs", "-createSnapshot", path, name)


def test_a_tree_of_many_rounds_is_changed_whole_and_shown_in_order(hdfs, folder, tmp_path):
    for number in range(70):
        (tmp_path / f"d{number}/inner").mkdir(parents=True)
        (tmp_path / f"d{number}/inner/file").touch()
    for number in range(2100):
        (tmp_path / f"d1/{number}").mkdir()
    hdfs("dfs", "-put", tmp_path, f"{folder}/tree")
    paths = hdfs("dfs", "-find", folder).splitlines()
    hdfs("dfs", "-setfacl", "-R", "-m", "user:bob:r-x", folder)
    shown = hdfs("dfs", "-getfacl", "-R", folder).split("\n\n")[:-1]
    assert [one.splitlines()[0] for one in shown] == [f"# file: {path}" for path in paths]
    assert all("\nuser:bob:r-x\n" in one for one in shown)

    command = [*hdfs.command, "dfs", "-getfacl", "-R", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as reader:
        reader.stdout.readline()
        reader.stdout.close()
        assert reader.wait(60) == 0


def test_a_directory_is_opened_up_before_it_is_entered(hdfs, folder):
    hdfs("dfs", "-mkdir", "-p", f"{folder}/a/b/c")
    hdfs("dfs", "-chown", "-R", "bob", folder)
    hdfs("dfs", "-chmod", "-R", "000", folder)
    hdfs("dfs", "-setfacl", "-R", "-m", "user::rwx", folder, env=BOB)
    assert hdfs("dfs", "-stat", "-R", "%a", folder, env=BOB).split() == ["700"] * 4


def test_a_user_keeps_the_attributes_of_a_file_that_is_read_only(hdfs, folder):
    source, copy = f"{folder}/source", f"{folder}/copy"
    hdfs("dfs", "-chown", "bob", folder)
    for words in (
        ["-touchz", source],
        ["-setfattr", "-n", "user.a", "-v", "1", source],
        ["-setfacl", "--set", "user::r--,user:ann:r--,group::---,other::---", source],
        ["-cp", "-pax", source, copy],
    ):
        hdfs("dfs", *words, env=BOB)
    for words in (["-getfacl"], ["-getfattr", "-d"]):
        assert hdfs("dfs", *words, copy) == hdfs("dfs", *words, source).replace(source, copy)


def test_a_copy_never_drops_what_it_was_asked_to_keep_in_silence(hdfs, folder, tmp_path):
    file = f"{folder}/file"
    hdfs("dfs", "-touchz", file)
    hdfs("dfs", "-setfacl", "-m", "user:bob:r--", file)
    hdfs("dfs", "-setfattr", "-n", "user.a", file)
    for flag in ("-pa", "-px"):
        done = hdfs.fails("dfs", "-cp", "-f", flag, file, f"file://{tmp_path}/copy")
        assert "are kept only in a cluster" in done.stderr
    for source, target in (("/.reserved/raw", ""), ("", "/.reserved/raw")):
        done = hdfs.fails("dfs", "-cp", source + file, f"{target}{folder}/copy")
        assert "Either both source and target must be in '/.reserved/raw'" in done.stderr
    assert below(hdfs, folder) == ["file"]


@pytest.mark.parametrize(
    ("quota", "cause"),
    [(("-setSpaceQuota", "2m"), "DiskSpace quota"), (("-setQuota", "2"), "NameSpace quota")],
)
def test_a_put_past_a_quota_keeps_the_old_file_and_leaves_no_other(hdfs, folder, quota, cause):
    hdfs("dfs", "-put", "-", f"{folder}/file", stdin="old")
    hdfs("dfsadmin", *quota, folder)
    done = hdfs.fails("dfs", "-put", "-f", "-", f"{folder}/file", stdin=bytes(5_000_000))
    assert f"{cause} " in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert below(hdfs, folder) == ["file"]
    assert hdfs("dfs", "-cat", f"{folder}/file") == "old"


def test_a_full_trash_deletes_nothing(hdfs, folder, with_trash):
    hdfs(*with_trash, "-mkdir", "-p", ".")
    hdfs(*with_trash, "-put", "-", f"{folder}/file", stdin="kept")
    for words in (["-setQuota", 2], ["-setSpaceQuota", 1]):
        hdfs("dfsadmin", *words, f"{folder}/home")
        error = hdfs.fails(*with_trash, "-rm", f"{folder}/file").stderr
        assert "quota" in error
        assert "-skipTrash" in error
        hdfs("dfsadmin", "-clrQuota", f"{folder}/home")
    assert hdfs("dfs", "-cat", f"{folder}/file") == "kept"


def test_rm_leaves_snapshots_alone_and_says_why(hdfs, folder, with_trash):
    data = f"{folder}/data"
    hdfs("dfs", "-put", "-", f"{data}/file", stdin="kept")
    snapshot(hdfs, data, "s")
    for path in (f"{data}/.snapshot/s/file", f"{data}/.snapshot/s", f"{data}/.snapshot"):
        error = hdfs.fails(*with_trash, "-rm", "-r", "-f", path).stderr
        assert error == f"rm: {path} is in a snapshot, which is read-only\n"
    assert below(hdfs, folder) == ["data", "data/file"]
    error = hdfs.fails(*with_trash, "-rm", "-r", data).stderr
    assert "has snapshots" in error
    assert "-skipTrash" not in error

    hdfs("dfs", "-cp", "-f", "-d", f"{data}/.snapshot/s/file", f"{data}/file")
    assert hdfs("dfs", "-cat", f"{data}/file", f"{data}/.snapshot/s/file") == "keptkept"


def test_expunge_goes_on_past_a_checkpoint_that_has_snapshots(hdfs, folder, with_trash):
    trash = f"{folder}/home/{getpass.getuser()}/.Trash"
    hdfs("dfs", "-mkdir", "-p", f"{trash}/200101000000/held", f"{trash}/200102000000")
    snapshot(hdfs, f"{trash}/200101000000/held", "s")
    assert "has snapshots" in hdfs.fails(*with_trash, "-expunge").stderr
    assert below(hdfs, trash) == ["200101000000", "200101000000/held"]


def test_a_pattern_that_is_unclear_changes_nothing(hdfs, folder):
    for name in "ab":
        hdfs("dfs", "-mkdir", f"{folder}/{name}")
        snapshot(hdfs, f"{folder}/{name}", "s")
    assert "Too many matches" in hdfs.fails("dfs", "-deleteSnapshot", f"{folder}/*", "s").stderr
    assert len(hdfs("dfs", "-ls", "-C", "-d", f"{folder}/*/.snapshot/s").split()) == 2
    assert "No such file" in hdfs.fails("dfsadmin", "-setQuota", 9, f"{folder}/c*").stderr


def test_the_reports_on_snapshots_come_as_json(hdfs, folder):
    hdfs("dfs", "-mkdir", f"{folder}/old", f"{folder}/gone")
    snapshot(hdfs, folder, "s")
    hdfs("dfs", "-mv", f"{folder}/old", f'{folder}/a "new"\nname')
    hdfs("dfs", "-rmdir", f"{folder}/gone")
    hdfs("dfs", "-mkdir", f"{folder}/made")
    report = json.loads(hdfs("snapshotDiff", folder, "s", ".", "--json"))
    assert report == {
        "directory": folder,
        "from": "s",
        "to": "",
        "changes": [
            {"change": "modified", "path": ""},
            {"change": "created", "path": "made"},
            {"change": "deleted", "path": "gone"},
            {"change": "renamed", "path": "old", "new_path": 'a "new"\nname'},
        ],
    }
    (listed,) = json.loads(hdfs("lsSnapshot", "--json", folder))["snapshots"]
    assert (listed["name"], listed["path"], listed["mode"]) == ("s", f"{folder}/.snapshot/s", "755")
    directories = json.loads(hdfs("lsSnapshottableDir", "--json"))["directories"]
    assert [one["snapshots"] for one in directories if one["path"] == folder] == [1]


def test_fsck_reaches_what_only_a_snapshot_holds(hdfs, folder):
    hdfs("dfs", "-put", "-", f"{folder}/file", stdin="kept")
    snapshot(hdfs, folder, "s")
    hdfs("dfs", "-rm", f"{folder}/file")
    assert "/file" not in hdfs("fsck", folder, "-files")
    assert f"{folder}/.snapshot/s/file" in hdfs("fsck", folder, "-files", "-includeSnapshots")


def test_a_proxy_user_comes_from_the_environment(hdfs, folder):
    hdfs("dfs", "-chmod", "777", folder)
    oozie = {"HADOOP_USER_NAME": "oozie"}
    hdfs("dfs", "-put", "-", f"{folder}/file", env=oozie | {"HADOOP_PROXY_USER": "bob"})
    assert hdfs("dfs", "-stat", "%u", f"{folder}/file") == "bob\n"
    done = hdfs.fails("dfs", "-ls", folder, env=oozie | {"HADOOP_PROXY_USER": "ann"})
    assert "not allowed to impersonate ann" in done.stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("crypto -createZone -keyName k -path /", 1, "Weft has no encryption zones"),
        ("crypto -getFileEncryptionInfo -path /", 2, "No FileEncryptionInfo found for path /"),
        ("cacheadmin -addPool p", 1, "Weft has no cache directives"),
        ("dfs -setfattr -n user.a -v 0xf /", 1, "pairs of hexadecimal digits"),
        ("dfs -count -u -t tape /", 255, "tape is not a storage type"),
        ("dfsadmin -setQuota 0 /", 255, "must be from 1 to"),
        ("dfsadmin -setSpaceQuota 9223372036854775807 /", 255, "must be from 0 to"),
        ("dfsadmin -setSpaceQuota 9e /", 255, "not a valid value"),
        ("dfsadmin -setSpaceQuota 1 -storageType ram_disk /", 255, "RAM_DISK has no quota"),
        ("dfsadmin -provisionSnapshotTrash", 255, "either a directory or -all"),
        ("snapshotDiff / a", 1, "Usage: hdfs snapshotDiff"),
    ],
)
def test_a_mistake_is_named(hdfs, words, status, message):
    done = hdfs.fails(*words.split())
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
