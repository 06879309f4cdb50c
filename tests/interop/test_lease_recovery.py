"""Hadoop's client takes files from writers of both kinds, on Weft."""

import pytest

from peer.client import ClientError
from tests.interop.layouts import BLOCK, REPLICAS, RS_3_2
from tests.interop.system import CLIENTS, File


@pytest.fixture
def layout():
    return RS_3_2


def begin(writer, file):
    writer.create(file.path, file.layout.name, block_bytes=8 * BLOCK)
    writer("write", file.path, file.seed, file.length)


def recover(weft, writer, file):
    """Returns the length that the file was closed with, which its writer cannot change."""
    (_unfinished,) = weft.java.locate(file.path)
    weft.java("chmod", file.path, "666")
    assert weft.java.as_user("rescuer")("recover-lease", file.path) == ["true"]
    length = int(weft.java("stat", file.path)[0])
    with pytest.raises(ClientError):
        writer("close", file.path)
    for reader in weft.clients.values():
        assert reader.verify(file.path, file.seed) == length
    return length


@pytest.mark.parametrize("client", CLIENTS)
def test_one_call_keeps_what_was_flushed(weft, client):
    writer, file = weft.clients[client], File.new(REPLICAS, 100_001)
    begin(writer, file)
    writer("hflush", file.path)
    assert recover(weft, writer, file) == file.length


@pytest.mark.parametrize("client", CLIENTS)
def test_one_call_keeps_a_striped_files_whole_stripes(weft, layout, client):
    writer, file = weft.clients[client], File.new(layout, 6 * layout.stripe + layout.cell + 1)
    begin(writer, file)
    length = recover(weft, writer, file)
    assert length > 0
    assert length % layout.stripe == 0


def test_a_group_whose_writer_never_filled_a_stripe_is_dropped(weft, layout):
    """HDFS-17358. Java sends each cell as it fills, so one DataNode has bytes and the rest none."""
    file = File.new(layout, layout.cell + 100)
    begin(weft.java, file)
    assert recover(weft, weft.java, file) == 0
