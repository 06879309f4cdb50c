"""What `hdfs dfs` does beyond Hadoop's, or more carefully. tests/interop compares the rest."""

import gzip
import os
import pty
import select
import signal
import subprocess
from contextlib import contextmanager

import pytest

from peer.cluster import wait_until
from peer.scratch import WEFT, clean_environment
from tests import damage
from tests.commands.test_dfs_copy import DATA, contents, names


@pytest.fixture
def many(tmp_path):
    """A local tree of 300 small files."""
    tree = tmp_path / "many"
    for number in range(300):
        (tree / f"d{number % 3}").mkdir(parents=True, exist_ok=True)
        (tree / f"d{number % 3}/f{number:03}").write_bytes(DATA[number : number * 9])
    return tree


@contextmanager
def frozen(cluster, daemon):
    cluster.signal(daemon, signal.SIGSTOP)
    try:
        yield
    finally:
        cluster.signal(daemon, signal.SIGCONT)


def test_many_files_are_put_copied_got_and_removed(hdfs, folder, many, tmp_path):
    hdfs("dfs", "-put", many, folder)
    hdfs("dfs", "-cp", f"{folder}/many", f"{folder}/copy")
    hdfs("dfs", "-get", f"{folder}/copy", tmp_path / "back")
    assert contents(tmp_path / "back") == contents(many)

    files = sorted(path.relative_to(many) for path in many.glob("*/*"))
    removed = hdfs("dfs", "-rm", f"{folder}/copy/*/*").splitlines()
    assert removed == [f"Deleted {folder}/copy/{file}" for file in files]
    assert hdfs("dfs", "-count", f"{folder}/copy").split()[:3] == ["4", "0", "0"]


def test_files_go_side_by_side_and_ctrl_c_leaves_no_part_of_one(start_cluster, many):
    hdfs = start_cluster(datanodes=1)
    before = contents(many)
    with frozen(hdfs.cluster, "dn0"):
        move = subprocess.Popen([*hdfs.command, "dfs", "-moveFromLocal", many / "d1", "/"])
        wait_until(lambda: names(hdfs, "/"), "the directory", 30)
        wait_until(lambda: len(names(hdfs, "/d1")) == 32, "32 copies at once", 30)
        assert all(name.endswith("._COPYING_") for name in names(hdfs, "/d1"))
        move.send_signal(signal.SIGINT)
    assert move.wait(60) == -signal.SIGINT

    whole = names(hdfs, "/d1")
    assert len(whole) <= 32
    assert not any(name.endswith("._COPYING_") for name in whole)
    assert contents(many) == before


def test_a_file_named_like_anothers_temporary_keeps_its_own_bytes(hdfs, folder, tmp_path):
    for name, data in {"x": DATA, "x._COPYING_": b"mine"}.items():
        (tmp_path / name).write_bytes(data)
    hdfs("dfs", "-put", "-f", tmp_path, f"{folder}/tree")
    hdfs("dfs", "-moveFromLocal", tmp_path / "x._COPYING_", tmp_path / "x", folder)
    for copies in (f"{folder}/tree/*", f"{folder}/x*"):
        assert hdfs("dfs", "-cat", copies, text=False) == DATA + b"mine"


@pytest.mark.parametrize("piped", [None, "stdout", "stderr"])
def test_progress_shows_only_on_a_terminal(hdfs, folder, tmp_path, piped):
    """The copy on a terminal starts last, so by its second bar the other would have drawn one."""
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "file").write_bytes(DATA)
    env = clean_environment() | {"TERM": "xterm"}

    @contextmanager
    def put(sources, **streams):
        screen, terminal = pty.openpty()
        command = [*hdfs.command, "dfs", "-put", "-f", *sources, folder]
        streams = {"stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal} | streams
        with subprocess.Popen(command, env=env, **streams) as process:
            yield process, screen
        os.close(screen)
        os.close(terminal)

    def drawn(screen, seconds):
        return os.read(screen, 4096) if select.select([screen], [], [], seconds)[0] else b""

    with put(["-"], **({piped: subprocess.PIPE} if piped else {})) as (other, other_screen):
        wait_until(lambda: names(hdfs, folder), "the first copy", 30)
        with put([tmp_path / "file", tmp_path / "pipe"]) as (_, screen):
            seen = []
            try:
                wait_until(
                    lambda: seen.append(drawn(screen, 1)) or b"".join(seen).count(b"1/2 files") > 2,
                    "a bar",
                    30,
                )
            finally:
                (tmp_path / "pipe").write_bytes(b"")
        assert b"[###############" in b"".join(seen)
        assert (b"0 files" in drawn(other_screen, 0 if piped else 30)) == (piped is None)
        assert not any(other.communicate(b"", 30))


def test_hadoop_fs_is_served_through_a_link(hdfs, folder):
    def hadoop(*words):
        command = [WEFT.with_name("hadoop"), *hdfs.command[1:], *words]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert hadoop("fs", "-D", "dfs.replication=2", "-touchz", f"{folder}/file").returncode == 0
    assert hadoop("fs", "-stat", "%n %r", f"{folder}/file").stdout == "file 2\n"
    refused = hadoop("jar", "job.jar")
    assert (refused.returncode, "not `hadoop jar`" in refused.stderr) == (1, True)


def test_cp_never_empties_its_own_source(hdfs, folder):
    path = f"{folder}/file"
    hdfs("dfs", "-put", "-", path, stdin="kept")
    alias = "hdfs://" + hdfs.cluster.address("nn0", "rpc").replace("127.0.0.1", "localhost")
    for target in (path, alias + path):
        assert "are identical" in hdfs.fails("dfs", "-cp", "-f", "-d", path, target).stderr
    assert "subdirectory of itself" in hdfs.fails("dfs", "-cp", folder, alias + folder).stderr
    assert hdfs("dfs", "-cat", f"{folder}/*") == "kept"


def test_cp_reaches_another_cluster_and_this_host(hdfs, folder, start_cluster, tmp_path):
    other = start_cluster(datanodes=1)
    uri = f"hdfs://{other.cluster.address('nn0', 'rpc')}"
    hdfs("dfs", "-put", "-", f"{folder}/file", stdin=DATA)
    other("dfs", "-mkdir", folder)
    hdfs("dfs", "-cp", folder, uri + folder)
    other("dfs", "-cp", f"{folder}{folder}/file", f"file://{tmp_path}")
    assert (tmp_path / "file").read_bytes() == DATA


def test_getmerge_keeps_the_old_result_if_a_source_is_missing(hdfs, folder, tmp_path):
    (tmp_path / "merged").write_text("old")
    hdfs("dfs", "-put", "-", f"{folder}/a", stdin="a")
    hdfs.fails("dfs", "-getmerge", f"{folder}/a", f"{folder}/b*", tmp_path / "merged")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_touchz_spares_a_file_that_is_being_written(hdfs, folder):
    path = f"{folder}/file"
    command = [*hdfs.command, "dfs", "-put", "-d", "-", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as put:
        wait_until(lambda: names(hdfs, folder), "the file", 30)
        assert "Is being written" in hdfs.fails("dfs", "-touchz", path).stderr
        put.communicate(b"kept", 60)
    assert hdfs("dfs", "-cat", path) == "kept"


def test_only_ignorecrc_reads_damaged_bytes(start_cluster):
    hdfs = start_cluster(datanodes=1, settings={"dfs.client.retry.window.base": "1"})
    hdfs("dfs", "-D", "dfs.replication=1", "-put", "-", "/file", stdin=DATA)
    (replica,) = damage.replica_files(hdfs.cluster, *damage.block_ids(hdfs, "/file"))
    damage.flip(replica, 5)
    damaged = DATA[:5] + bytes([DATA[5] ^ 1]) + DATA[6:]
    assert hdfs.fails("dfs", "-cat", "/file").stdout == ""
    assert hdfs("dfs", "-cat", "-ignoreCrc", "/file", text=False) == damaged


def test_text_names_a_damaged_file_and_goes_on(hdfs, folder):
    packed = gzip.compress(b"one\n") + gzip.compress(b"two\n")
    hdfs("dfs", "-put", "-", f"{folder}/a", stdin=packed[:-3])
    hdfs("dfs", "-put", "-", f"{folder}/b", stdin=packed)
    done = hdfs.fails("dfs", "-text", f"{folder}/*")
    assert (done.stdout, done.stderr) == (
        "one\ntwo\n" * 2,
        f"text: `{folder}/a': The data is cut short\n",
    )


def test_removing_the_trash_with_its_neighbours_keeps_them(hdfs, folder):
    dfs = ("dfs", "-D", f"dfs.user.home.dir.prefix={folder}", "-D", "fs.trash.interval=60")
    hdfs(*dfs, "-mkdir", "-p", ".Trash/Current", "a", "b")
    hdfs(*dfs, "-rm", "-r", "*")
    assert len(hdfs(*dfs, "-find", ".Trash", "-name", "[ab]").splitlines()) == 2
