"""fsspec, hdfs-native, colinmarc/hdfs and older Hadoop clients read, write and list."""

import random
from contextlib import suppress

import pytest

from peer.client import ClientError
from peer.scratch import scratch_cluster
from tests.conftest import Hdfs
from tests.interop.conftest import APACHE_SITE, SITE, small_apache
from tests.interop.layouts import BLOCK, REPLICAS, RS_3_2
from tests.interop.other_clients import other_clients
from tests.interop.system import System

STRIPING = ["fsspec", "rust", "hadoop-3.3"]
NOT_STRIPING = ["go", "hadoop-2.10"]
ABLE = {REPLICAS: STRIPING + NOT_STRIPING, RS_3_2: STRIPING}
EACH_ABLE = [(name, layout) for layout, names in ABLE.items() for name in names]
LISTING_PAGE = 3


class Site:
    """A cluster with every client, and a folder for each layout."""

    def __init__(self, system, clients):
        self.system, self.clients, self.hdfs = system, clients, Hdfs(system.cluster)
        for layout in ABLE:
            system.java("mkdirs", f"/{layout}")
        system.java("set-policy", f"/{RS_3_2}", RS_3_2.name)

    def put(self, path, data):
        self.hdfs("dfs", "-put", "-", path, stdin=data)

    def cat(self, path):
        return self.hdfs("dfs", "-cat", path, text=False)


@pytest.fixture(scope="module", params=["weft", pytest.param("apache", marks=pytest.mark.slow)])
def site(request, drivers):
    start, settings = {"weft": (scratch_cluster, SITE), "apache": (small_apache, APACHE_SITE)}[
        request.param
    ]
    settings = settings | {"dfs.ls.limit": str(LISTING_PAGE)}
    with (
        start(datanodes=RS_3_2.width, settings=settings) as cluster,
        other_clients(cluster) as clients,
    ):
        yield Site(System(cluster, *drivers), clients)


def random_bytes(seed, length):
    return random.Random(seed).randbytes(length)


def assert_same(found, expected, reader):
    # Spares pytest from showing megabytes.
    same = found == expected
    assert same, f"{reader} read {len(found)} bytes that are not the {len(expected)} written"


@pytest.mark.parametrize(("writer", "layout"), EACH_ABLE, ids=str)
def test_every_client_reads_what_one_wrote(site, writer, layout):
    for length in (0, 513, layout.group + layout.cell + 7):
        path = f"/{layout}/{writer}-{length}"
        data = random_bytes(path, length)
        site.clients[writer].write(path, data)

        assert site.system.java("stat", path) == [str(length), layout.name]
        assert_same(site.cat(path), data, "libweft")
        for reader in ABLE[layout]:
            assert_same(site.clients[reader].read(path), data, reader)


@pytest.mark.parametrize(("reader", "layout"), EACH_ABLE, ids=str)
def test_a_client_reads_from_the_middle_of_libwefts_file(site, reader, layout):
    path = f"/{layout}/for-{reader}"
    data = random_bytes(path, layout.group + 1000)
    site.put(path, data)

    for offset in (1, layout.cell + 513, layout.group, len(data) - 1):
        assert_same(site.clients[reader].read(path, offset), data[offset:], reader)


def test_clients_append_in_turn(site):
    path, data = f"/{REPLICAS}/appended", b"first"
    site.put(path, data)
    # fsspec's mode "ab" fails before it sends anything.
    for name in ("go", "rust", "hadoop-3.3", "hadoop-2.10"):
        more = random_bytes(name, BLOCK // 3)
        site.clients[name].append(path, more)
        data += more
        assert_same(site.cat(path), data, f"after {name}, libweft")


@pytest.mark.parametrize("name", ABLE[REPLICAS])
def test_a_client_lists_renames_and_deletes(site, name):
    client, folder = site.clients[name], f"/listed-by-{name}"
    lengths = {f"file {i} ü+&": i for i in range(2 * LISTING_PAGE + 1)}
    for file, length in lengths.items():
        layout = RS_3_2 if length % 2 else REPLICAS
        site.system.ours.put(f"{folder}/{file}", layout.name, 1, length)
    assert client.list(folder) == lengths

    client.rename(f"{folder}/file 1 ü+&", f"{folder}/moved")
    client.delete(f"{folder}/file 2 ü+&")

    lengths["moved"] = lengths.pop("file 1 ü+&")
    del lengths["file 2 ü+&"]
    assert client.list(folder) == lengths
    with pytest.raises(Exception, match=r"(?i)not ?found|not exist"):
        client.read(f"{folder}/file 2 ü+&")


# Hadoop's client takes over a minute to give up.
@pytest.mark.parametrize("name", ["go", pytest.param("hadoop-2.10", marks=pytest.mark.slow)])
@pytest.mark.parametrize("length", [1000, RS_3_2.cell + 1000, RS_3_2.group])
def test_a_client_without_erasure_coding_is_never_misled(site, name, length):
    """It may fail on such a file, but what it reads or is told that it wrote is right."""
    client, path = site.clients[name], f"/{RS_3_2}/{name}-{length}"
    data = random_bytes(path, length)
    site.put(path, data)

    with suppress(OSError, ClientError):
        assert_same(client.read(path), data, name)
    with suppress(OSError, ClientError):
        client.write(f"{path}-own", data)
        assert_same(site.cat(f"{path}-own"), data, "libweft")


@pytest.mark.parametrize("layout", ABLE, ids=str)
def test_clients_read_with_data_nodes_down(site, layout):
    path = f"/{layout}/degraded"
    data = random_bytes(path, layout.stripe + 1000)
    site.put(path, data)

    with site.system.down(site.system.java.first_holders(path, layout.tolerance)):
        for reader in ABLE[layout]:
            assert_same(site.clients[reader].read(path), data, reader)
