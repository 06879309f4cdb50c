"""Each client reads what either wrote on Weft, with and without the DataNodes it can lose."""

import pytest

from peer.client import ClientError
from peer.scratch import scratch_cluster
from tests.interop.layouts import BLOCK, LAYOUTS, POLICIES, REPLICAS, RS_3_2, XOR_2_1
from tests.interop.system import CLIENTS, File, System

CASES = [(layout, length) for layout in LAYOUTS for length in layout.lengths]


@pytest.mark.parametrize("writer", CLIENTS)
@pytest.mark.parametrize(("layout", "length"), CASES, ids=str)
def test_a_file_reads_back_healthy_and_degraded(weft, layout, length, writer):
    file = weft.write(writer, File.new(layout, length))
    weft.check(file)
    with weft.down(weft.victims(file)):
        weft.check(file)


@pytest.mark.parametrize("writer", CLIENTS)
@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_files_are_written_while_datanodes_are_down(weft, layout, writer):
    with weft.down(weft.cluster.datanodes[: layout.tolerance]):
        for length in layout.lengths:
            weft.check(weft.write(writer, File.new(layout, length)))


@pytest.mark.parametrize("writer", CLIENTS)
@pytest.mark.parametrize("layout", POLICIES, ids=str)
def test_a_striped_writer_survives_all_its_losses_at_once(weft, layout, writer):
    weft.check_writer_survives(writer, layout)


@pytest.mark.parametrize("writer", CLIENTS)
@pytest.mark.parametrize("layout", [RS_3_2], ids=str)
def test_a_striped_writer_carries_on_in_mid_block_under_new_stamps(weft, layout, writer):
    client, step = weft.clients[writer], 3 * layout.stripe + 1
    file = File.new(layout, 3 * step)
    client.create(file.path, layout.name, block_bytes=8 * BLOCK)
    client("write", file.path, file.seed, step)
    (before,) = weft.java.locate(file.path)
    (_, data), *_, (_, parity) = before.holders

    with weft.down([data]):
        client("write", file.path, file.seed, step)
        weft.cluster.kill(parity)
        try:
            client("write", file.path, file.seed, step)
            client("close", file.path)
            weft.check(file)
        finally:
            weft.cluster.start(parity)

    # The two have come back with the start of their blocks, which must not be served.
    assert weft.java.locate(file.path)[0].stamp > before.stamp
    weft.check(file)
    # Those blocks are then rebuilt, and can stand in for two others.
    weft.wait_until_reported(file)
    with weft.down([name for _, name in before.holders[1:3]]):
        weft.check(file)


@pytest.mark.parametrize(("kind", "chunk"), [("CRC32", 512), ("CRC32C", 4096), ("NULL", 512)])
def test_files_with_other_checksums_serve_both_clients(drivers, kind, chunk):
    site = {"dfs.blocksize": BLOCK, "dfs.checksum.type": kind, "dfs.bytes-per-checksum": chunk}
    settings = {key: str(value) for key, value in site.items()}
    with scratch_cluster(datanodes=RS_3_2.width, settings=settings) as cluster:
        weft = System(cluster, *drivers)
        files = [
            weft.write(writer, File.new(layout, length))
            for writer in CLIENTS
            for layout in (REPLICAS, RS_3_2)
            for length in (1, chunk + 1, layout.group + layout.cell + 1)
        ]
        for file in files:
            weft.check(file)
            md5 = weft.ours("checksum", file.path, "MD5MD5CRC")
            if kind == "NULL":
                assert md5 == []
            else:
                assert md5[0].endswith(f"-of-{chunk}{kind}")
                assert weft.checksums("java", file) == weft.checksums("ours", file)

        with weft.down(weft.victims(files[-1])):
            for file in files:
                weft.check(file)
        for writer in CLIENTS:
            weft.check_writer_survives(writer, RS_3_2)


@pytest.mark.parametrize("layout", [REPLICAS, XOR_2_1, RS_3_2], ids=str)
def test_one_loss_too_many_is_an_error(weft, layout):
    file = weft.write("ours", File.new(layout, layout.stripe))
    weft.wait_until_reported(file)
    with weft.down(weft.java.first_holders(file.path, layout.tolerance + 1)):
        with pytest.raises(ClientError, match=file.path):
            weft.ours.verify(file.path, file.seed)
        # Which exception is Java's own affair: its striped reader can trip over a null.
        with pytest.raises(ClientError) as failure:
            weft.java.verify(file.path, file.seed)
        assert "wrong byte" not in failure.value.message
