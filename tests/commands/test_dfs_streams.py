"""`hdfs dfs` at the end of a pipe that closes, a disk that fills, or an input that stops."""

import fcntl
import gzip
import os
import resource
import signal
import subprocess
import sys
import termios

import pytest

from peer.cluster import wait_until
from peer.scratch import clean_environment
from tests.commands.test_dfs_copy import DATA, names


def unread(hdfs, *words, user="", stream="stdout"):
    """Runs a command whose stream is a pipe that nobody reads."""
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        return subprocess.run(
            [*hdfs.command, "dfs", *words],
            env=clean_environment() | ({"HADOOP_USER_NAME": user} if user else {}),
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: pipe},
            text=True,
            timeout=60,
        )


@pytest.fixture
def long_listing(hdfs, folder):
    """Fills several of the output's buffers before it comes to the private directory `z`."""
    hdfs("dfs", "-touchz", *(f"{folder}/{number:0200}" for number in range(100)))
    hdfs("dfs", "-D", "fs.permissions.umask-mode=077", "-mkdir", f"{folder}/z")
    return folder


def test_a_listing_ends_quietly_when_its_reader_has_left(hdfs, long_listing):
    for words in (["-ls", "-R"], ["-find"], ["-stat", "-R", "%n"]):
        done = unread(hdfs, *words, long_listing, user="bob")
        assert (done.returncode, done.stderr) == (0, "")


def test_a_change_is_finished_though_its_reader_has_left(hdfs, long_listing):
    assert unread(hdfs, "-setrep", "2", long_listing).returncode == 0
    assert set(hdfs("dfs", "-stat", "%r", f"{long_listing}/0*").split()) == {"2"}
    assert unread(hdfs, "-rm", "-r", f"{long_listing}/0*", long_listing + "/z").returncode == 0
    assert names(hdfs, long_listing) == []


def test_a_copy_is_finished_though_nobody_reads_its_errors(hdfs, folder, tmp_path):
    (tmp_path / "file").write_bytes(DATA)
    done = unread(hdfs, "-put", tmp_path / "none", tmp_path / "file", folder, stream="stderr")
    assert (done.returncode, names(hdfs, folder)) == (1, ["file"])


@pytest.mark.parametrize("command", ["cat", "text"])
def test_bytes_that_nobody_reads_are_one_failure(hdfs, folder, command):
    hdfs("dfs", "-put", "-", f"{folder}/file", stdin=gzip.compress(bytes(1 << 20)))
    done = unread(hdfs, f"-{command}", f"{folder}/file", f"{folder}/file")
    assert (done.returncode, done.stderr) == (1, f"{command}: Unable to write to output stream.\n")


@pytest.mark.parametrize("words", [["-get", "-f"], ["-getmerge"]])
def test_a_local_file_that_cannot_grow_leaves_only_the_old_one(hdfs, folder, tmp_path, words):
    hdfs("dfs", "-put", "-", f"{folder}/file", stdin=DATA[:5000])
    (tmp_path / "file").write_text("old")
    done = subprocess.run(
        [*hdfs.command, "dfs", *words, f"{folder}/file", tmp_path / "file"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        timeout=60,
    )
    assert (done.returncode, b"file': File too large" in done.stderr) == (1, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_getmerge_adds_to_standard_output_and_fills_a_pipe(hdfs, folder, tmp_path):
    hdfs("dfs", "-put", "-", f"{folder}/a", stdin="rows")
    (tmp_path / "log").write_text("header ")
    with (tmp_path / "log").open("a") as log:
        command = [*hdfs.command, "dfs", "-getmerge", folder, "/dev/stdout"]
        subprocess.run(command, stdout=log, check=True, timeout=60)
    assert (tmp_path / "log").read_text() == "header rows"

    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        hdfs("dfs", "-getmerge", folder, tmp_path / "pipe")
        assert pipe.read() == "rows"


def test_an_interrupted_append_stores_all_that_it_took_from_its_pipe(hdfs, folder):
    def waiting_bytes(pipe):
        return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)

    command = [*hdfs.command, "dfs", "-appendToFile", "-", f"{folder}/log"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as append:
        append.stdin.write(b"a line")
        wait_until(lambda: waiting_bytes(append.stdin) == 0, "the line to be read", 30)
        append.send_signal(signal.SIGTERM)
    assert append.returncode == -signal.SIGTERM
    assert hdfs("dfs", "-cat", f"{folder}/log") == "a line"
