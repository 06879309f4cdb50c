"""-put, -get, -cat and -checksum."""

import os
import random
import signal
import subprocess
from pathlib import Path

import pytest

from peer.cluster import wait_until

DATA = random.Random(1).randbytes((7 << 20) + 13)


def names(hdfs, directory):
    return [line.rpartition("/")[2] for line in hdfs("dfs", "-ls", "-C", directory).splitlines()]


def contents(root):
    return {p.relative_to(root): p.is_dir() or p.read_bytes() for p in root.rglob("*")}


@pytest.fixture
def stalled_put(hdfs, folder):
    """A `-put -f` onto `folder/file`, which holds "old", that waits for the rest of its input."""
    hdfs("dfs", "-put", "-", f"{folder}/file", stdin="old")
    command = [*hdfs.command, "dfs", "-put", "-f", "-", f"{folder}/file"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as put:
        put.stdin.write(b"new")
        wait_until(lambda: "file._COPYING_" in names(hdfs, folder), "the temporary file", 30)
        yield put
        put.kill()


@pytest.mark.parametrize("policy", [["-replicate"], ["-policy", "RS-6-3-1024k"]])
def test_a_tree_comes_back_identical(hdfs, folder, tmp_path, policy):
    tree = tmp_path / "tree"
    (tree / "sub/empty directory").mkdir(parents=True)
    for name, data in {"big": DATA, "sub/empty": b"", "sub/é [1] {a,b} 50%25 *": b"odd"}.items():
        (tree / name).write_bytes(data)
    hdfs("ec", "-setPolicy", "-path", folder, *policy)

    hdfs("dfs", "-put", tree, folder)
    hdfs("dfs", "-get", f"{folder}/tree", tmp_path / "back")

    assert contents(tmp_path / "back") == contents(tree)
    assert hdfs("dfs", "-cat", f"{folder}/tree/big", text=False) == DATA


def test_cat_joins_files_and_gets_past_those_that_it_cannot_read(hdfs, folder):
    hdfs("dfs", "-put", "-", f"{folder}/b", stdin=DATA)
    hdfs("dfs", "-put", "-", f"{folder}/a", stdin="first")

    done = hdfs.fails("dfs", "-cat", folder, f"{folder}/none", f"{folder}/?", text=False)

    assert done.stdout == b"first" + DATA
    assert done.stderr.splitlines() == [
        f"cat: `{folder}': Is a directory",
        f"cat: `{folder}/none': No such file or directory",
    ]


@pytest.mark.parametrize("command", ["-cat", "-ls"])
def test_output_that_cannot_be_written_fails_the_command(hdfs, folder, command):
    hdfs("dfs", "-put", "-", f"{folder}/file", stdin="text")
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(
            [*hdfs.command, "dfs", command, f"{folder}/file"],
            stdout=full,
            stderr=subprocess.PIPE,
            timeout=60,
        )
    assert done.returncode == 1
    assert b"standard output" in done.stderr


def test_only_f_replaces_a_file(hdfs, folder, tmp_path):
    local, remote = tmp_path / "file", f"{folder}/file"
    local.write_text("local")
    hdfs("dfs", "-put", "-", remote, stdin="remote")

    assert hdfs.fails("dfs", "-put", local, folder).stderr == f"put: `{remote}': File exists\n"
    assert hdfs.fails("dfs", "-get", remote, local).stderr == f"get: `{local}': File exists\n"
    hdfs("dfs", "-copyToLocal", "-f", remote, cwd=tmp_path)
    assert local.read_text() == "remote"
    local.write_text("newer")
    hdfs("dfs", "-copyFromLocal", "-f", local, remote)
    assert hdfs("dfs", "-cat", remote) == "newer"


def test_the_old_file_stays_until_the_new_one_is_whole(hdfs, folder, stalled_put):
    assert hdfs("dfs", "-cat", f"{folder}/file") == "old"
    stalled_put.stdin.close()
    assert stalled_put.wait(60) == 0
    assert hdfs("dfs", "-cat", f"{folder}/*") == "new"


def test_a_terminated_put_leaves_only_the_old_file(hdfs, folder, stalled_put):
    stalled_put.terminate()
    stalled_put.stdin.close()
    assert stalled_put.wait(60) == -signal.SIGTERM
    assert names(hdfs, folder) == ["file"]
    assert hdfs("dfs", "-cat", f"{folder}/file") == "old"


def test_what_a_killed_put_leaves_does_not_block_the_next(hdfs, folder, stalled_put):
    stalled_put.kill()
    stalled_put.wait(60)
    hdfs("dfs", "-put", "-f", "-", f"{folder}/file", stdin="again")
    assert names(hdfs, folder) == ["file"]
    assert hdfs("dfs", "-cat", f"{folder}/file") == "again"


def test_of_two_puts_at_once_neither_can_publish_the_others_file(hdfs, folder, stalled_put):
    command = [*hdfs.command, "dfs", "-put", "-f", "-", f"{folder}/file"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as later:
        wait_until(
            lambda: set(names(hdfs, folder)) - {"file", "file._COPYING_"}, "a name of its own", 30
        )
        stalled_put.stdin.close()
        assert stalled_put.wait(60) == 1
        assert hdfs("dfs", "-cat", f"{folder}/file") == "old"
        later.communicate(b"later", 60)
    assert later.returncode == 0
    assert hdfs("dfs", "-cat", f"{folder}/*") == "later"


def test_a_put_publishes_its_own_file_whatever_has_its_temporary_name(hdfs, folder, stalled_put):
    temporary = f"{folder}/file._COPYING_"
    hdfs("dfs", "-mv", temporary, f"{folder}/aside")
    hdfs("dfs", "-put", "-d", "-", temporary, stdin="another's")
    stalled_put.stdin.close()
    assert stalled_put.wait(60) == 0
    assert hdfs("dfs", "-cat", f"{folder}/file") == "new"
    assert hdfs("dfs", "-cat", temporary) == "another's"


def test_the_longest_name_is_copied_both_ways(hdfs, folder, tmp_path):
    name = "é" * 127 + "x"
    hdfs("dfs", "-put", "-", f"{folder}/{name}", stdin="text")
    hdfs("dfs", "-get", f"{folder}/*", tmp_path)
    assert contents(tmp_path) == {Path(name): b"text"}


@pytest.mark.parametrize(
    ("words", "closing", "stream"), [("-put -f -", "<&-", "input"), ("-cat", ">&-", "output")]
)
def test_no_connection_stands_in_for_a_closed_stream(hdfs, folder, words, closing, stream):
    path = f"{folder}/file"
    hdfs("dfs", "-put", "-", path, stdin="kept")
    command = ["sh", "-c", f'exec "$@" {closing}', "sh", *hdfs.command, "dfs", *words.split(), path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=20)
    assert done.returncode == 1
    assert f"standard {stream}" in done.stderr
    assert hdfs("dfs", "-cat", f"{folder}/*") == "kept"


def test_a_put_says_how_much_protection_too_few_datanodes_leave(start_cluster):
    hdfs = start_cluster(datanodes=7, settings={"dfs.blocksize": "1m"})
    hdfs("ec", "-setPolicy", "-path", "/")

    done = hdfs.run("dfs", "-put", "-", "/thin", stdin=DATA)
    assert done.returncode == 0
    (warning,) = done.stderr.splitlines()
    assert "without 2 of a group's blocks, and can lose 1 more: block 7 (" in warning

    hdfs.cluster.kill("dn0", "dn1")
    error = hdfs.fails("dfs", "-put", "-", "/lost", stdin=DATA).stderr
    assert "RS-6-3-1024k" in error
    assert names(hdfs, "/") == ["thin"]


def test_failed_copies_spare_their_targets(start_cluster, tmp_path):
    hdfs = start_cluster(datanodes=1, settings={"dfs.client.retry.window.base": "1"})
    local = tmp_path / "file"
    local.write_text("local")
    hdfs("dfs", "-put", "-", "/file", stdin="remote!")
    hdfs.cluster.kill("dn0")

    assert "/file" in hdfs.fails("dfs", "-get", "-f", "/file", local).stderr
    hdfs.fails("dfs", "-put", "-f", local, "/file")

    assert [path.read_text() for path in tmp_path.iterdir()] == ["local"]
    assert hdfs("dfs", "-stat", "%n %b", "/*") == "file 7\n"


def test_put_names_a_file_that_it_skips_for_its_name(hdfs, folder, tmp_path):
    for name in (b"latin-\xe9", b"plain"):
        (tmp_path / os.fsdecode(name)).touch()
    assert f"{folder}/tree/latin-" in hdfs.fails("dfs", "-put", tmp_path, f"{folder}/tree").stderr
    assert names(hdfs, f"{folder}/tree") == ["plain"]


def test_d_writes_under_the_final_name_and_still_needs_f(hdfs, folder):
    path = f"{folder}/file"
    with subprocess.Popen([*hdfs.command, "dfs", "-put", "-d", "-", path], stdin=subprocess.PIPE):
        wait_until(lambda: names(hdfs, folder) == ["file"], "the file", 30)
    assert "File exists" in hdfs.fails("dfs", "-put", "-d", "-", path, stdin="no").stderr
    hdfs("dfs", "-put", "-d", "-f", "-", path, stdin="yes")
    assert hdfs("dfs", "-cat", f"{folder}/*") == "yes"


def test_put_creates_no_parents(hdfs, folder, tmp_path):
    (tmp_path / "file").touch()
    for target in (f"{folder}/none/file", f"{folder}/none/"):
        error = hdfs.fails("dfs", "-put", tmp_path / "file", target).stderr
        assert error.startswith(f"put: `{target}': No such file or directory: `hdfs://")
    assert names(hdfs, folder) == []


def test_p_keeps_times_and_mode_both_ways(hdfs, folder, tmp_path):
    source, back = tmp_path / "file", tmp_path / "back"
    source.touch()
    source.chmod(0o640)
    os.utime(source, (1_500_000_000, 1_600_000_000.25))

    hdfs("dfs", "-put", "-p", source, folder)
    shown = hdfs("dfs", "-stat", "%a %X %Y %u %g", f"{folder}/file")
    assert shown == f"640 1500000000000 1600000000250 {source.owner()} {source.group()}\n"
    hdfs("dfs", "-get", "-p", f"{folder}/file", back)
    assert (back.stat().st_mode & 0o777, back.stat().st_mtime) == (0o640, 1_600_000_000.25)


def test_p_keeps_a_private_directory_private_during_the_copy(start_cluster, tmp_path):
    hdfs = start_cluster(datanodes=1)
    (tmp_path / "private").mkdir(mode=0o700)
    (tmp_path / "private/file").write_text("secret")
    os.kill(hdfs.cluster.pid("dn0"), signal.SIGSTOP)
    with subprocess.Popen([*hdfs.command, "dfs", "-put", "-p", tmp_path / "private", "/"]) as put:
        wait_until(lambda: "/private" in hdfs("dfs", "-ls", "/"), "the copy to begin")
        mode = hdfs("dfs", "-stat", "%a", "/private")
        os.kill(hdfs.cluster.pid("dn0"), signal.SIGCONT)
    assert (mode, put.returncode) == ("700\n", 0)


def test_checksum_prints_the_crc_of_the_contents(hdfs, folder):
    path = f"{folder}/file"
    hdfs("dfs", "-D", "dfs.blocksize=2m", "-put", "-", path, stdin="123456789")
    shown = hdfs("dfs", "-D", "dfs.checksum.combine.mode=COMPOSITE_CRC", "-checksum", "-v", path)
    assert shown == f"{path}\tCOMPOSITE-CRC32C\te3069283\tBlockSize=2097152\n"
