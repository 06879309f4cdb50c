"""One driver for each client and a few clusters serve every test here."""

from contextlib import ExitStack, contextmanager

import pytest

from peer import client
from peer.cluster import APACHE
from peer.java import QUICK_JVM
from peer.scratch import scratch_cluster
from tests.interop.layouts import BLOCK, LAYOUTS
from tests.interop.system import System

SITE = {"dfs.blocksize": str(BLOCK)}
APACHE_SITE = SITE | {
    # No repairs, so that a file stays as degraded as a test left it.
    "dfs.namenode.replication.max-streams": "0",
    "dfs.namenode.replication.max-streams-hard-limit": "0",
    # Apache refuses a close that is ahead of the DataNodes' reports.
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "10",
    "dfs.client.block.write.locateFollowingBlock.retries": "11",
}
SMALL_QUICK_JVM = {"HADOOP_HEAPSIZE_MAX": "256m", "HADOOP_OPTS": " ".join(QUICK_JVM)}
JAVA_CLIENT = {
    "dfs.client.retry.window.base": "10",
    "dfs.client.datanode-restart.timeout": "1s",
    "ipc.client.connect.max.retries": "0",
    # Half a cell: once a stripe is written, every DataNode has acknowledged some of it.
    "dfs.client.write.max-packets-in-flight": "8",
}


@contextmanager
def small_apache(**options):
    """An Apache cluster that starts soon and takes little memory; `options` are Cluster's."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in SMALL_QUICK_JVM.items():
            patch.setenv(name, value)
        with scratch_cluster(APACHE, **options) as cluster:
            yield cluster


@pytest.fixture(scope="session")
def drivers():
    with client.java_driver(JAVA_CLIENT) as java, client.weft_driver() as ours:
        yield java, ours


@pytest.fixture(scope="session")
def shared_apache(drivers):
    datanodes = max(layout.width for layout in LAYOUTS)
    with small_apache(datanodes=datanodes, settings=APACHE_SITE) as cluster:
        yield System(cluster, *drivers)


@pytest.fixture
def apache(shared_apache):
    yield shared_apache
    shared_apache.tidy()


@pytest.fixture(scope="session")
def shared_wefts():
    with ExitStack() as clusters:
        yield clusters, {}


@pytest.fixture
def layout():
    """For tests that are not run for several."""
    return LAYOUTS[0]


@pytest.fixture
def weft(shared_wefts, drivers, layout):
    """Just as wide as the test's layout, so that no DataNode can stand in for a killed one."""
    clusters, systems = shared_wefts
    if layout.width not in systems:
        cluster = clusters.enter_context(scratch_cluster(datanodes=layout.width, settings=SITE))
        systems[layout.width] = System(cluster, *drivers)
    system = systems[layout.width]
    yield system
    system.tidy()
    assert all(map(system.cluster.pid, system.cluster.datanodes)), "a DataNode has stopped"
