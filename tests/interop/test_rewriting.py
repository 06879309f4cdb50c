"""Flushes, appends and pipeline recovery: both clients on Weft, and ours on Apache."""

from dataclasses import replace

import pytest

from peer import client as drivers
from peer.client import Client, ClientError
from peer.cluster import wait_until
from tests.interop.conftest import JAVA_CLIENT
from tests.interop.layouts import BLOCK, CHUNK, REPLICAS, RS_3_2, Layout
from tests.interop.system import File

PAIRINGS = ["weft-java", "weft-ours", "apache-ours"]
LENGTHS = [1, 2, CHUNK - 1, CHUNK, CHUNK + 1, 100_000, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK + 7]
START = 100_001
STEP = 300_000
PLACEMENT_TRIES = 300


@pytest.fixture
def layout():
    """Five DataNodes, so that a pipeline of three has spares."""
    return RS_3_2


@pytest.fixture(params=PAIRINGS)
def pairing(request):
    system, writer = request.param.split("-")
    return request.getfixturevalue(system), writer


@pytest.fixture
def system(pairing):
    return pairing[0]


@pytest.fixture
def writer(pairing):
    return pairing[0].clients[pairing[1]]


def store(system, writer, file):
    writer.put(file.path, file.layout.name, file.seed, file.length)
    system.wait_until_reported(file)
    return file


def check(system, file, length):
    """For a file whose length is no longer that in its name."""
    for reader in system.clients.values():
        assert reader.verify(file.path, file.seed) == length, reader.driver.name
        assert reader("stat", file.path) == [str(length), file.layout.name]


def append(writer, file, count, *options):
    writer("append", file.path, *options)
    writer("write", file.path, file.seed, count)
    writer("close", file.path)


def wait_until_closed(client, file):
    wait_until(lambda: client("is-closed", file.path) == ["true"], "the file to close", 60)


@pytest.mark.parametrize("flush", ["hflush", "hsync"])
@pytest.mark.parametrize("pairing", [*PAIRINGS, "apache-java"], indirect=True)
def test_readers_and_followers_see_all_that_was_flushed(system, writer, flush):
    file = File.new(REPLICAS, LENGTHS[-1])
    writer.create(file.path, REPLICAS.name)
    written = 0
    for length in [0, *LENGTHS]:
        writer("write", file.path, file.seed, length - written)
        writer(flush, file.path)
        written = length
        for reader in system.clients.values():
            assert reader.verify(file.path, file.seed) == length, reader.driver.name
            assert reader("follow", file.path, file.seed) == [str(length)]
    writer("close", file.path)
    system.check(file)


def test_hsync_can_update_the_length(writer):
    file = File.new(REPLICAS, 0)
    writer.create(file.path, REPLICAS.name)
    for records in (1, 2):
        writer("flushes", file.path, file.seed, "hflush", 1)
        writer("hsync", file.path, "update-length")
        assert writer("stat", file.path)[0] == str(records << 10)
    writer("close", file.path)


@pytest.mark.parametrize("stored", [REPLICAS, RS_3_2], ids=str)
def test_appends_cross_every_boundary(system, writer, stored):
    file = store(system, writer, File.new(stored, 0))
    length = 0
    for end in LENGTHS:
        append(writer, file, end - length)
        length = end
        system.wait_until_reported(file)
        check(system, file, length)


def test_an_append_may_start_a_new_block(system, writer):
    file = store(system, writer, File.new(REPLICAS, START))
    append(writer, file, STEP, "new-block")
    system.wait_until_reported(file)
    append(writer, file, 1)
    assert [block.length for block in writer.locate(file.path)] == [START, STEP + 1]
    check(system, file, START + STEP + 1)


def test_a_java_appender_may_use_another_checksum_type(weft):
    file = store(weft, weft.ours, File.new(REPLICAS, START))
    whole = weft.write("ours", replace(file, length=START + STEP))
    with drivers.java_driver(JAVA_CLIENT | {"dfs.checksum.type": "CRC32"}) as driver:
        append(Client(driver, weft.cluster), file, STEP)
    check(weft, file, whole.length)
    assert weft.checksums("java", file) == weft.checksums("java", whole)


def test_concat_truncate_and_append_keep_every_byte(system, writer):
    file = store(system, writer, File.new(REPLICAS, START))
    sources = {f"{file.path}-{i}": START + i * STEP for i in range(2)}
    for path, offset in sources.items():
        writer.create(path, REPLICAS.name)
        writer("write", path, file.seed, STEP, offset)
        writer("close", path)
    writer("concat", file.path, *sources)
    check(system, file, START + 2 * STEP)

    assert writer("truncate", file.path, START + STEP) == ["true"]
    check(system, file, START + STEP)
    system.wait_until_reported(file)
    writer("truncate", file.path, START + 7)
    wait_until_closed(writer, file)
    check(system, file, START + 7)
    system.wait_until_reported(file)
    append(writer, file, BLOCK)
    check(system, file, START + 7 + BLOCK)


@pytest.mark.parametrize("client", ["java", "ours"])
def test_replicas_follow_the_files_replication(weft, client):
    file = weft.write(client, File.new(REPLICAS, START))
    for count in (5, 1):
        weft.clients[client]("set-replication", file.path, count)
        wait_until(
            lambda count=count: len(weft.java.locate(file.path)[0].holders) == count, "replicas", 60
        )
        assert weft.java("stat", file.path) == [str(START), str(count)]
        assert weft.java.verify(file.path, file.seed) == START


def test_our_client_sets_replication_on_apache(apache):
    file = apache.write("ours", File.new(Layout("1", 1, 0), 1))
    apache.ours("set-replication", file.path, 2)
    assert apache.java("stat", file.path) == ["1", "2"]


def test_a_writer_that_has_lost_its_lease_is_refused(system, writer):
    file = File.new(REPLICAS, START)
    writer.create(file.path, REPLICAS.name)
    writer("write", file.path, file.seed, START)
    writer("hflush", file.path)
    system.java("chmod", file.path, "666")
    rescuer = system.ours.as_user("rescuer")
    rescuer("recover-lease", file.path)
    wait_until_closed(rescuer, file)
    with pytest.raises(ClientError, match="lost its lease" if writer is system.ours else None):
        writer("flushes", file.path, file.seed, "hflush", 1)
    system.check(file)


def begin_flushed(_system, writer, file):
    writer.create(file.path, REPLICAS.name)
    writer("write", file.path, file.seed, START)
    writer("hflush", file.path)


def begin_append(system, writer, file):
    store(system, writer, file)
    writer("append", file.path)


def begin_appended(system, writer, file):
    begin_append(system, writer, file)
    writer("write", file.path, file.seed, 3)
    writer("hflush", file.path)


# How a stream reaches each stage, what it then writes, and the call that meets the failure.
STAGES = {
    "streaming": (begin_flushed, 4 * STEP, "hflush"),
    "sync": (begin_flushed, 0, "hsync"),
    "close": (begin_flushed, 0, None),
    "append": (begin_append, STEP, "hflush"),
    "appended": (begin_appended, STEP, "hsync"),
}


def streams_through(victim, system, writer, begin):
    """Open files whose pipelines have the victim, one for each position that the NameNode gives."""
    found = {}
    # An append's pipeline is in the NameNode's order of nodes, which may never vary.
    wanted = 3 if begin is begin_flushed else 1
    for _ in range(PLACEMENT_TRIES):
        file = File.new(REPLICAS, START)
        begin(system, writer, file)
        nodes = writer.pipeline(file.path)
        if victim not in nodes or found.setdefault(nodes.index(victim), file) is not file:
            writer("close", file.path)
        if len(found) == wanted:
            return found.values()
    pytest.fail(f"{victim} was only ever at {list(found)}")


def test_a_lost_datanode_is_replaced_at_every_stage(system, writer):
    """All the streams share one outage, since a Java DataNode takes seconds to restart."""
    victim = system.cluster.datanodes[0]
    streams = [
        (file, START + 3 * (begin is begin_appended) + more, more, call)
        for begin, more, call in STAGES.values()
        for file in streams_through(victim, system, writer, begin)
    ]
    with system.down([victim]):
        for file, length, more, call in streams:
            writer("write", file.path, file.seed, more)
            if call:
                writer(call, file.path)
                assert len(set(writer.pipeline(file.path)) - {victim}) == 3
                assert system.ours.verify(file.path, file.seed) == length
            writer("close", file.path)
            system.wait_until_reported(file)
            check(system, file, length)
    for file, length, *_ in streams:
        check(system, file, length)
