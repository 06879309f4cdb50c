"""This build opens what every earlier one stored."""

import json

import pytest

from peer.client import Client, weft_driver
from scripts import stored_cluster
from scripts.stored_cluster import DELETED_SINCE_PREPARING, MANIFEST, OPEN_FILES, SEED, survey
from tests.conftest import Hdfs
from tests.damage import await_whole
from tests.stored import ARCHIVES, unpacked

PARTS = [
    "nn0/name/journal/voter",
    "nn0/name/journal/segment-*",
    "nn0/name/namespace/*.sst",
    "nn0/name/replicas/CURRENT",
    "nn0/name/images/fsimage_*",
    "nn0/name/rollback/*/identity",
    "dn*/disk*/index/*.log.synced",
    "dn*/disk*/blocks/**/blk_*.meta",
    "dn*/disk*/packs/*.pack",
    "dn*/disk*/slots/*",
    "dn*/disk*/tails/*",
    "dn*/disk*/scanner-*.cursor",
    "dn*/disk*/disk-balancer-plan",
]


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def cluster(request):
    with unpacked(request.param) as stored:
        yield stored


@pytest.fixture
def client(cluster):
    with weft_driver() as driver:
        yield Client(driver, cluster)


def test_every_path_attribute_and_byte_is_there_and_more_can_be_written(cluster, client):
    assert [part for part in PARTS if not any(cluster.directory.glob(part))] == []
    hdfs = Hdfs(cluster)
    cluster.start("nn0", *cluster.datanodes)
    cluster.wait_until_ready()
    assert survey(cluster) == json.loads((cluster.directory / MANIFEST).read_text())

    for path in OPEN_FILES:
        assert client("recover-lease", path) == ["true"]
        assert client.verify(path, SEED) == 4096
    client.put("/striped/new", "RS-2-1-1k", SEED, 5000)
    for path in (*OPEN_FILES, "/packed", "/truncated", "/striped/groups", "/striped/new"):
        before = client.verify(path, SEED)
        client("append", path)
        client("write", path, SEED, 777)
        client("close", path)
        assert client.verify(path, SEED) == before + 777
    hdfs("dfsadmin", "-rollingUpgrade", "finalize")
    await_whole(hdfs, "/")


def test_its_backup_can_be_read_and_its_upgrade_rolled_back(cluster, client):
    hdfs = Hdfs(cluster)
    listed = hdfs("oiv", "-p", "Delimited", "-i", cluster.directory / "nn0/name/images")
    assert f"\n{DELETED_SINCE_PREPARING}\t" in listed
    cluster.hdfs("namenode", "-rollback", daemon="nn0")
    cluster.start("nn0", *cluster.datanodes)
    cluster.wait_until_ready()
    assert client.verify(DELETED_SINCE_PREPARING, SEED) == 900
    assert client.verify("/appended", SEED) == 2200
    hdfs.fails("dfs", "-test", "-e", OPEN_FILES[0])


def test_the_script_never_replaces_one(monkeypatch):
    monkeypatch.setattr("sys.argv", ["stored_cluster", str(ARCHIVES[0])])
    with pytest.raises(SystemExit, match="exists"):
        stored_cluster.main()
