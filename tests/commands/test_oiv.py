"""hdfs oiv."""

import csv
import io
import re
from pathlib import Path

import pytest

from peer.scratch import scratch_cluster
from tests.conftest import Hdfs
from tests.damage import flip

ODD_NAMES = ["a,b", 'say "hi"', "tab\there", "two\nlines", "日本"]


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """Of a cluster that is gone."""
    with scratch_cluster(datanodes=3, settings={"dfs.blocksize": "1m"}) as cluster:
        hdfs = Hdfs(cluster)
        hdfs("dfs", "-mkdir", "-p", "/ec/plain", "/gone/below", *(f"/odd/{n}" for n in ODD_NAMES))
        hdfs("ec", "-enablePolicy", "-policy", "XOR-2-1-1024k")
        hdfs("ec", "-setPolicy", "-path", "/ec", "-policy", "XOR-2-1-1024k")
        hdfs("ec", "-setPolicy", "-path", "/ec/plain", "-replicate")
        for path in ("/file", "/ec/file"):
            hdfs("dfs", "-put", "-", path, stdin=bytes(3_000_000))
        hdfs("dfs", "-rm", "-r", "/gone")
        hdfs("dfs", "-setfacl", "-m", "default:user:bob:rwx", "/odd")
        hdfs("dfsadmin", "-setQuota", 70, "/odd")
        hdfs("dfsadmin", "-setSpaceQuota", "1k", "/odd")
        return Path(hdfs("dfsadmin", "-fetchImage", tmp_path_factory.mktemp("backup"))[:-1])


def test_every_inode_has_a_line_in_hadoops_columns(bare_hdfs, backup, tmp_path):
    text = bare_hdfs(
        "oiv", "-p", "Delimited", "-i", backup, "-ec", "-t", tmp_path, env={"TZ": "UTC"}
    )
    rows = {row["Path"]: row for row in csv.DictReader(io.StringIO(text), delimiter="\t")}
    odd = {f"/odd/{name}".replace("\n", "%x0A") for name in ODD_NAMES}
    assert set(rows) == {"/", "/ec", "/ec/file", "/ec/plain", "/file", "/odd"} | odd

    def fields(path):
        row = rows[path]
        assert re.fullmatch(r"2\d{3}-\d\d-\d\d \d\d:\d\d", row["ModificationTime"])
        unsteady = ("Path", "ModificationTime", "AccessTime", "UserName")
        return " ".join(value for column, value in row.items() if column not in unsteady)

    assert fields("/") == "0 0 0 0 9223372036854775807 -1 drwxr-xr-x supergroup -"
    assert fields("/file") == "3 1048576 3 3000000 0 0 -rw-r--r-- supergroup -"
    assert fields("/ec") == "0 0 0 0 -1 -1 drwxr-xr-x supergroup XOR-2-1-1024k"
    assert fields("/ec/file") == "0 1048576 2 3000000 0 0 -rw-r--r-- supergroup XOR-2-1-1024k"
    assert fields("/odd") == "0 0 0 0 70 1024 drwxr-xr-x+ supergroup -"
    assert rows["/ec/plain"]["ErasureCodingPolicy"] == "replication"
    assert rows["/ec"]["AccessTime"] == "1970-01-01 00:00"
    assert not list(tmp_path.iterdir())


def test_the_list_goes_to_a_file_with_any_delimiter(bare_hdfs, backup, tmp_path):
    listed = tmp_path / "list"
    words = (
        "oiv",
        "--inputFile",
        backup.parent,
        "-p",
        "delimited",
        "-delimiter",
        "|",
        "-t",
        tmp_path,
    )
    assert bare_hdfs(*words, "-o", listed) == ""
    assert listed.read_text() == bare_hdfs(*words)
    assert listed.read_text().startswith("Path|Replication|ModificationTime|")
    assert "No space left" in bare_hdfs.fails(*words, "-o", "/dev/full").stderr


def test_a_mistake_costs_neither_the_backup_nor_an_earlier_list(bare_hdfs, backup, tmp_path):
    def refusal(*words):
        return bare_hdfs.fails("oiv", "-t", tmp_path, *words).stderr

    before = backup.read_bytes()
    assert "is a backup" in refusal("-p", "Delimited", "-i", backup, "-o", backup)
    assert backup.read_bytes() == before
    assert "only -p Delimited, not XML" in refusal("-p", "XML", "-i", backup)
    assert "-i is required" in refusal("-p", "Delimited")

    rotten, listed = tmp_path / "rotten", tmp_path / "list"
    rotten.write_bytes(before)
    flip(rotten, len(before) - 100)
    listed.write_text("earlier")
    assert str(rotten) in refusal("-p", "Delimited", "-i", rotten, "-o", listed)
    assert str(listed) in refusal("-p", "Delimited", "-i", listed)
    assert listed.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {rotten, listed}
