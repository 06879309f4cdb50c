"""What the NameNode's answers mean for a client in the middle of a file."""

import pytest

from peer import client
from peer.client import Client, ClientError
from tests.interop.conftest import JAVA_CLIENT
from tests.interop.layouts import BLOCK, CHUNK, REPLICAS, XOR_2_1
from tests.interop.system import CLIENTS, File

BEST_EFFORT = "dfs.client.block.write.replace-datanode-on-failure.best-effort"
FLUSHED = 100_000


def flush_more(writer, file):
    writer("write", file.path, file.seed, FLUSHED)
    writer("hflush", file.path)


def test_a_java_writer_that_finds_no_replacement_keeps_what_it_flushed(weft):
    file = File.new(REPLICAS, 2 * FLUSHED)
    weft.java.create(file.path, REPLICAS.name)
    flush_more(weft.java, file)
    with weft.down(weft.java.first_holders(file.path, 1)):
        with pytest.raises(ClientError, match="no more good datanodes"):
            flush_more(weft.java, file)
        for reader in weft.clients.values():
            assert reader.verify(file.path, file.seed) >= FLUSHED
    for reader in weft.clients.values():
        assert reader.verify(file.path, file.seed) >= FLUSHED


def test_a_java_writer_at_best_effort_goes_on_without_one(weft):
    file = File.new(REPLICAS, 2 * FLUSHED)
    with client.java_driver(JAVA_CLIENT | {BEST_EFFORT: "true"}) as driver:
        writer = Client(driver, weft.cluster)
        writer.create(file.path, REPLICAS.name)
        flush_more(writer, file)
        with weft.down(weft.java.first_holders(file.path, 1)):
            flush_more(writer, file)
            writer("close", file.path)
    weft.check(file)


@pytest.mark.parametrize("writer", CLIENTS)
@pytest.mark.parametrize("odd_bytes", [CHUNK, XOR_2_1.cell // 2])
@pytest.mark.parametrize("layout", [XOR_2_1], ids=str)
def test_a_block_size_need_not_be_whole_cells(weft, layout, writer, odd_bytes):
    file = File.new(layout, 2 * layout.group + 1)
    weft.clients[writer].create(file.path, layout.name, BLOCK + odd_bytes)
    weft.clients[writer]("write", file.path, file.seed, file.length)
    weft.clients[writer]("close", file.path)
    assert [block.length for block in weft.java.locate(file.path)] == [layout.group] * 2 + [1]
    with weft.down(weft.victims(file)):
        weft.check(file)
