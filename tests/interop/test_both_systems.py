"""What must come out the same on Weft as on Apache HDFS, whichever client asks."""

import pytest

from peer.client import ClientError
from tests.interop.layouts import CHUNK, LAYOUTS, REPLICAS, RS_3_2, Layout
from tests.interop.system import CLIENTS, File


@pytest.fixture(params=["weft", "apache"])
def system(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_checksums_equal_apaches_healthy_and_degraded(weft, apache, layout):
    for length in (
        0,
        1,
        layout.cell + 1,
        layout.stripe - 1,
        layout.group,
        layout.group + CHUNK + 1,
    ):
        file = File.new(layout, length)
        apache.write("java", file)
        weft.write("ours", file)
        expected = apache.checksums("java", file)
        assert apache.checksums("ours", file) == expected, file
        for client in CLIENTS:
            assert weft.checksums(client, file) == expected, (file, client)
        with weft.down(weft.victims(file)):
            for client in CLIENTS:
                assert weft.checksums(client, file) == expected, (file, client)


@pytest.mark.parametrize("layout", [REPLICAS, RS_3_2], ids=str)
def test_the_clients_locate_the_same_blocks(system, layout):
    file = system.write("ours", File.new(layout, 2 * layout.group + 1))
    system.wait_until_reported(file)
    java, ours = (
        [(b.offset, b.length, b.stamp, sorted(b.holders)) for b in client.locate(file.path)]
        for client in (system.java, system.ours)
    )
    assert ours == java
    group = layout.group
    assert [block[:2] for block in ours] == [(0, group), (group, group), (2 * group, 1)]


@pytest.mark.parametrize("layout", [Layout("XOR-4-1-8k", 4, 1, 8 << 10)], ids=str)
def test_a_policy_that_our_client_adds_serves_both(system, layout):
    added = system.ours("add-policy", "xor", layout.data, layout.tolerance, layout.cell)
    assert added == [layout.name]
    system.ours("enable-policy", layout.name)
    for writer in CLIENTS:
        system.check(system.write(writer, File.new(layout, 3 * layout.stripe + 1)))


@pytest.mark.parametrize("reader", CLIENTS)
def test_the_drivers_notice_wrong_bytes(weft, reader):
    file, client = weft.write("java", File.new(REPLICAS, 100)), weft.clients[reader]
    with pytest.raises(ClientError, match="wrong byte at"):
        client.verify(file.path, file.seed + 1)
    with pytest.raises(ClientError, match="wrong byte at"):
        client.verify_at(file.path, file.seed + 1, [(50, 10)])
