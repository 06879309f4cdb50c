import pytest

from peer.scratch import scratch_cluster
from tests.conftest import Hdfs
from tests.monitoring.scrape import Port

FILE_BYTES = 2 << 20
STRIPED_RAW_BYTES = 3 << 20


@pytest.fixture(scope="session")
def watched():
    """`hdfs` on a healthy cluster of each kind of daemon, with a replicated and a striped file."""
    settings = {"dfs.heartbeat.interval": "100ms"}
    with scratch_cluster(namenodes=2, journalnodes=3, datanodes=3, disks=2, settings=settings) as c:
        hdfs = Hdfs(c)
        hdfs("dfs", "-mkdir", "/striped")
        hdfs("ec", "-enablePolicy", "-policy", "XOR-2-1-1024k")
        hdfs("ec", "-setPolicy", "-path", "/striped", "-policy", "XOR-2-1-1024k")
        for path in ("/replicated", "/striped/file"):
            hdfs("dfs", "-put", "-", path, stdin=bytes(FILE_BYTES))
            assert len(hdfs("dfs", "-cat", path)) == FILE_BYTES
        active = Port(c, c.active())
        active.await_metric("weft_namenode_raw_bytes", STRIPED_RAW_BYTES, layout="striped")
        active.await_metric("weft_namenode_low_redundancy_blocks", 0)
        for daemon in (*c.namenodes, *c.journalnodes, *c.datanodes):
            Port(c, daemon).await_health(200)
        yield hdfs
