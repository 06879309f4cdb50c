"""File checksums of ranges and of files with a history, against Apache's for the same files."""

import pytest

from peer import client
from peer.client import Client, ClientError
from peer.cluster import wait_until
from tests.interop.conftest import JAVA_CLIENT
from tests.interop.layouts import CHUNK, REPLICAS, RS_3_2
from tests.interop.system import CHECKSUM_MODES, CLIENTS, File

BOTH_LAYOUTS = pytest.mark.parametrize("stored", [REPLICAS, RS_3_2], ids=str)


@pytest.fixture
def layout():
    return RS_3_2


@pytest.fixture(scope="module")
def crc32_driver():
    other = {"dfs.checksum.type": "CRC32", "dfs.bytes-per-checksum": "4096"}
    with client.java_driver(JAVA_CLIENT | other) as driver:
        yield driver


def answers(asker, path, lengths):
    def answer(*arguments):
        try:
            return asker("checksum", path, *arguments)
        except ClientError:
            return "refused"

    return {
        (mode, *length): answer(mode, *length)
        for mode in CHECKSUM_MODES
        for length in [(), *zip(lengths)]
    }


def compare(weft, apache, file, lengths=(), *, degraded=True):
    """Gives Apache's answers, once every client on either system has agreed with them."""
    expected = answers(apache.java, file.path, lengths)
    assert answers(apache.ours, file.path, lengths) == expected
    for name in CLIENTS:
        assert answers(weft.clients[name], file.path, lengths) == expected, name
    if degraded:
        with weft.down(weft.victims(file)):
            for name in CLIENTS:
                assert answers(weft.clients[name], file.path, lengths) == expected, name
    return expected


@BOTH_LAYOUTS
@pytest.mark.parametrize("crc32", [False, True], ids=["CRC32C-512", "CRC32-4096"])
def test_every_prefix(weft, apache, crc32_driver, stored, crc32):
    file = File.new(stored, stored.group + stored.cell + 5000)
    for system in (weft, apache):
        writer = Client(crc32_driver, system.cluster) if crc32 else system.java
        writer.put(file.path, stored.name, file.seed, file.length)
    edges = [CHUNK, stored.cell + 1, stored.stripe + 4097, stored.group, stored.group + 1]
    expected = compare(weft, apache, file, [0, 1, *edges, file.length - 1, file.length + 1])
    assert "refused" not in expected.values()
    assert expected["COMPOSITE_CRC",][0] == ("COMPOSITE-CRC32" if crc32 else "COMPOSITE-CRC32C")


@BOTH_LAYOUTS
def test_short_inner_blocks_from_append_and_concat(weft, apache, stored):
    file, tail = File.new(stored, stored.stripe + 700), File.new(stored, stored.stripe + 3)
    for system in (weft, apache):
        system.write("java", file)
        system.write("java", tail)
        for options in [["new-block"]] if stored.striped else [[], ["new-block"]]:
            system.java("append", file.path, *options)
            system.java("write", file.path, file.seed, stored.stripe + 1000)
            system.java("close", file.path)
        system.java("concat", file.path, tail.path)
    expected = compare(weft, apache, file, [file.length, file.length + 1, 2 * file.length])
    assert "refused" not in expected.values()


def test_truncated_emptied_and_mixed_files(weft, apache, crc32_driver):
    file, other = File.new(REPLICAS, REPLICAS.group + 5000), File.new(REPLICAS, 5000)
    for system in (weft, apache):
        system.write("java", file)
    for length in (REPLICAS.group + 777, 0):
        for system in (weft, apache):
            system.java("truncate", file.path, length)
            wait_until(lambda s=system: s.java("is-closed", file.path) == ["true"], "the cut", 60)
        assert "refused" not in compare(weft, apache, file, [100], degraded=False).values()

    for system in (weft, apache):
        system.write("java", file)
        Client(crc32_driver, system.cluster).put(other.path, "3", other.seed, other.length)
        system.java("concat", file.path, other.path)
    expected = compare(weft, apache, file, [file.length], degraded=False)
    assert expected["COMPOSITE_CRC",] == "refused" != expected["COMPOSITE_CRC", file.length]
