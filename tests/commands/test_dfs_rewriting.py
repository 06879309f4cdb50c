"""-appendToFile, -truncate, -concat, -setrep and -tail."""

import random
import signal
import subprocess

import pytest

from peer.cluster import wait_until

DATA = random.Random(7).randbytes(300_000)


def cat(hdfs, path):
    return hdfs("dfs", "-cat", path, text=False)


@pytest.fixture
def file(hdfs, folder):
    hdfs("dfs", "-put", "-", f"{folder}/file", stdin=DATA)
    return f"{folder}/file"


@pytest.mark.parametrize(
    ("policy", "blocks"), [(["-replicate"], 2), (["-policy", "RS-6-3-1024k"], 3)]
)
def test_append_creates_and_extends(hdfs, folder, tmp_path, policy, blocks):
    hdfs("ec", "-setPolicy", "-path", folder, *policy)
    local, path = tmp_path / "local", f"{folder}/new"
    local.write_bytes(DATA)
    hdfs("dfs", "-appendToFile", "-", path, stdin="first")
    hdfs("dfs", "-appendToFile", local, local, path)
    hdfs("dfs", "-appendToFile", "-n", "-", path, stdin="last")
    assert cat(hdfs, path) == b"first" + 2 * DATA + b"last"
    assert f" {blocks} block(s)" in hdfs("fsck", path, "-files")


def test_append_adds_nothing_unless_every_source_is_there(hdfs, file, tmp_path):
    local = tmp_path / "local"
    local.write_text("more")
    for source, message in [
        (tmp_path / "none", "No such file or directory"),
        (tmp_path, "Is a directory"),
        ("-", "must be the sole input"),
    ]:
        assert message in hdfs.fails("dfs", "-appendToFile", local, source, file).stderr
    assert cat(hdfs, file) == DATA


def test_an_interrupted_append_leaves_the_file_closed(hdfs, file):
    command = [*hdfs.command, "dfs", "-appendToFile", "-", file]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as append:
        wait_until(lambda: "being written" in hdfs("fsck", file), "the append to begin", 30)
        append.send_signal(signal.SIGTERM)
    hdfs("dfs", "-appendToFile", "-", file, stdin="next")
    assert cat(hdfs, file) == DATA + b"next"


def test_truncate_only_shortens(hdfs, folder, file):
    hdfs("dfs", "-put", "-", f"{folder}/later", stdin=2 * DATA)
    longer = hdfs.fails("dfs", "-truncate", 300_001, file, f"{folder}/later")
    assert cat(hdfs, f"{folder}/later") == 2 * DATA
    assert longer.returncode == 255
    assert "larger file size. Current size: 300000, truncate size: 300001." in longer.stderr
    assert "Is a directory" in hdfs.fails("dfs", "-truncate", 0, folder).stderr
    assert "Illegal length" in hdfs.fails("dfs", "-truncate", "1k", file).stderr

    assert hdfs("dfs", "-truncate", "-w", 1000, file).endswith(
        f"Truncated {file} to length: 1000\n"
    )
    hdfs("dfs", "-appendToFile", "-", file, stdin="end")
    assert cat(hdfs, file) == DATA[:1000] + b"end"
    assert hdfs("dfs", "-truncate", 0, f"{folder}/f*") == f"Truncated {file} to length: 0\n"
    assert cat(hdfs, file) == b""


def test_concat_joins_all_or_nothing(hdfs, folder, file):
    for name in "ab":
        hdfs("dfs", "-put", "-", f"{folder}/part-{name}", stdin=name)
    parts = f"{folder}/part-*"
    for operands, message in [
        ([file, f"{folder}/part-a"], "source paths is less than 2"),
        ([f"{folder}/no*", file, parts], "No such file or directory"),
        ([f"{folder}/none", parts], "/none does not exist or is not file."),
        ([file, parts, f"{folder}/none"], "/none does not exist or is not file."),
    ]:
        assert message in hdfs.fails("dfs", "-concat", *operands).stderr
    assert hdfs("dfs", "-concat", file, parts) == ""
    assert cat(hdfs, file) == DATA + b"ab"
    assert hdfs("dfs", "-ls", "-C", folder) == file + "\n"


def test_setrep_descends_skips_striped_files_and_waits(hdfs, folder, file):
    hdfs("ec", "-setPolicy", "-path", folder, "-policy", "RS-6-3-1024k")
    hdfs("dfs", "-put", "-", f"{folder}/striped", stdin="cells")
    said = hdfs("dfs", "-setrep", "-w", 5, folder)
    assert said.startswith(
        f"Replication 5 set: {file}\n"
        f"Did not set replication for: {folder}/striped, because it's an erasure coded file.\n"
        f"Waiting for {file} ..."
    )
    assert said.endswith(". done\n")
    assert "Live_repl=5\n" in hdfs("fsck", file, "-files", "-blocks")
    hdfs("dfs", "-setrep", "-w", 1, file)
    assert "Live_repl=1\n" in hdfs("fsck", file, "-files", "-blocks")
    assert cat(hdfs, file) == DATA
    assert hdfs.fails("dfs", "-setrep", 0, file).returncode == 255
    assert "512" in hdfs.fails("dfs", "-setrep", 513, file).stderr


def test_tail_shows_the_end_and_follows_it(hdfs, folder, file, tmp_path):
    assert hdfs("dfs", "-tail", file, text=False) == DATA[-1024:]
    hdfs("dfs", "-put", "-", f"{folder}/empty")
    assert hdfs("dfs", "-tail", f"{folder}/empty") == ""
    assert "Is a directory" in hdfs.fails("dfs", "-tail", folder).stderr

    shown = tmp_path / "shown"
    command = [*hdfs.command, "dfs", "-tail", "-f", "-s", "10", file]
    with shown.open("wb") as output, subprocess.Popen(command, stdout=output) as tail:
        try:
            wait_until(lambda: shown.stat().st_size == 1024, "the tail", 30)
            hdfs("dfs", "-appendToFile", "-", file, stdin=DATA)
            wait_until(lambda: shown.read_bytes() == DATA[-1024:] + DATA, "the new bytes", 30)
        finally:
            tail.kill()
