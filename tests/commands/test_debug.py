"""hdfs debug."""

import random
import subprocess
import zlib

import pytest

from peer.cluster import wait_until
from tests.damage import await_report, await_whole, block_ids, flip, replica_files

MIB = 1 << 20
DATA = random.Random(6).randbytes(4 * MIB + 100)
XOR = "XOR-2-1-1024k"
META_HEADER_BYTES = 7


@pytest.fixture
def striped(start_cluster):
    """A cluster whose /file has three groups, the last of one short cell."""
    hdfs = start_cluster(datanodes=3, settings={"dfs.blocksize": "1m"})
    hdfs("ec", "-enablePolicy", "-policy", XOR)
    hdfs("ec", "-setPolicy", "-path", "/", "-policy", XOR)
    hdfs("dfs", "-D", "dfs.checksum.type=CRC32", "-put", "-", "/file", stdin=DATA)
    await_whole(hdfs, "/file")
    return hdfs


def forge(replica):
    """Changes a byte, and its chunk's checksum to match."""
    flip(replica, 0)
    with next(replica.parent.glob(f"{replica.name}[._]*meta")).open("r+b") as meta:
        meta.seek(META_HEADER_BYTES)
        meta.write(zlib.crc32(replica.read_bytes()[:512]).to_bytes(4))


def test_verify_ec_finds_wrong_parity_rot_and_loss(striped):
    groups = block_ids(striped, "/file")
    checking = [f"Checking EC block group: blk_{group}\n" for group in groups]
    verify = ("debug", "verifyEC", "-file", "/file")
    all_ok = "".join(line + "Status: OK\n" for line in checking)
    assert striped(*verify) == all_ok + "\nAll EC block group status: OK\n"

    forge(*replica_files(striped.cluster, groups[0] + 2))
    flip(*replica_files(striped.cluster, groups[1]), 5000)
    first = striped.fails(*verify)
    assert (first.returncode, first.stdout) == (1, checking[0])
    assert first.stderr == "Status: ERROR, message: EC compute result not match.\n"
    every = striped.fails(*verify, "-skipFailureBlocks")
    assert every.stdout == "".join(checking) + "Status: OK\n"
    assert "checksum" in every.stderr.splitlines()[1]
    assert striped(*verify, "-blockId", f"blk_{groups[2]}") == checking[2] + "Status: OK\n"
    assert "has no block group blk_1." in striped.fails(*verify, "-blockId", "blk_1").stderr

    striped.cluster.kill("dn0")
    await_report(striped, "/file", lambda report: "Under replicated" in report)
    assert "Block group is under-erasure-coded." in striped.fails(*verify).stderr


def test_verify_ec_says_what_it_cannot_verify(hdfs, folder):
    hdfs("dfs", "-put", "-", f"{folder}/plain", stdin="text")
    for path, why in [
        (f"{folder}/none", "does not exist"),
        (folder, "is not a regular file"),
        (f"{folder}/plain", "is not erasure coded"),
    ]:
        done = hdfs.fails("debug", "verifyEC", "-file", path)
        assert (done.returncode, done.stderr) == (1, f"File {path} {why}.\n")


def test_recover_lease_closes_a_dead_writers_file(hdfs, folder):
    path = f"{folder}/file"
    command = [*hdfs.command, "dfs", "-D", "dfs.blocksize=1m", "-put", "-d", "-", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as writer:
        writer.stdin.write(DATA[: 3 * MIB])
        wait_until(
            lambda: hdfs.run("dfs", "-stat", "%b", path).stdout not in ("", "0\n"), "a block"
        )
        writer.kill()
    assert "is not closed" in hdfs.fails("debug", "verifyEC", "-file", path).stderr

    said = hdfs("debug", "recoverLease", "-path", path, "-retries", "5")
    assert said == f"recoverLease SUCCEEDED on {path}\n"
    assert "Files currently being written" not in hdfs("fsck", path)
    kept = hdfs("dfs", "-cat", path, text=False)
    assert len(kept) >= MIB
    assert DATA.startswith(kept)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["recoverLease", "-path", "/none", "-retries", "9"], "for /none after 1 try"),
        (["recoverLease", "-path", "/", "-retries", "x"], "-retries takes a number"),
        (["recoverLease"], "Option -path is required"),
        (["verifyMeta"], "Weft does not support this command"),
    ],
)
def test_a_mistake_is_named(hdfs, words, message):
    done = hdfs.fails("debug", *words)
    assert done.returncode == 1
    assert message in done.stderr
