"""Stock clients on Weft's NameNodes, and Weft's client and haadmin on Apache's."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import pytest

from peer.client import Client, java_driver
from peer.cluster import APACHE, wait_until
from peer.scratch import clean_environment, scratch_cluster
from tests.conftest import COMMAND_SECONDS, Hdfs
from tests.interop.conftest import SMALL_QUICK_JVM

PROVIDER_KEY = "dfs.client.failover.proxy.provider.peer"
PROVIDERS = "org.apache.hadoop.hdfs.server.namenode.ha."
MIB = 1 << 20
# Ends inside a block, and needs a new block or group.
PIECE_BYTES = 2 * MIB + 12_345
LAYOUTS = ["3", "XOR-2-1-1024k"]


@pytest.fixture(scope="module")
def shared_cluster():
    with scratch_cluster(namenodes=3, journalnodes=3, datanodes=3) as cluster:
        Hdfs(cluster)("ec", "-enablePolicy", "-policy", LAYOUTS[1])
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    yield shared_cluster
    assert all(map(shared_cluster.pid, shared_cluster.namenodes)), "a NameNode has stopped"
    for name in shared_cluster.namenodes:
        if shared_cluster.state(name) == "observer":
            Hdfs(shared_cluster)("haadmin", "-transitionToStandby", name)


def standby_of(cluster):
    active = cluster.active()
    return next(n for n in cluster.namenodes if n != active and cluster.state(n) == "standby")


def kill_active(cluster):
    active = cluster.active()
    cluster.kill(active)
    return active


def hand_over(cluster):
    Hdfs(cluster)("haadmin", "-failover", cluster.active(), standby_of(cluster))


def restart(cluster, name):
    cluster.start(name)
    wait_until(lambda: cluster.state(name) in ("standby", "active"), f"{name} to rejoin")


def stock_haadmin(cluster, *arguments):
    command = [APACHE, "--config", cluster.directory / "conf", "haadmin", *arguments]
    return subprocess.check_output(
        command, env=clean_environment(), text=True, timeout=COMMAND_SECONDS
    )


def write_across(client, folder, failovers):
    """Keeps a file of each layout open while each of `failovers` runs, the last before `close`."""
    paths = {f"{folder}/{layout}": layout for layout in LAYOUTS}
    for path, layout in paths.items():
        client.create(path, layout, MIB)
    for failover in failovers:
        for path in paths:
            client("write", path, 7, PIECE_BYTES)
        failover()
    for path in paths:
        client("close", path)
        assert client.verify(path, 7) == len(failovers) * PIECE_BYTES


@pytest.fixture(params=["ConfiguredFailover", "RequestHedging", "ObserverRead"])
def java(request, cluster):
    """Hadoop's client at its defaults, but for the proxy provider."""
    if request.param == "ObserverRead":
        Hdfs(cluster)("haadmin", "-transitionToObserver", standby_of(cluster))
    with java_driver({PROVIDER_KEY: f"{PROVIDERS}{request.param}ProxyProvider"}) as driver:
        yield Client(driver, cluster), f"/{request.param}"


def test_stock_clients_fail_over_without_an_error(cluster, java):
    client, folder = java
    killed = []

    def kill():
        killed.append(kill_active(cluster))

    def restart_and_hand_over():
        restart(cluster, killed.pop())
        hand_over(cluster)

    write_across(client, folder, [kill, restart_and_hand_over, kill])
    restart(cluster, killed.pop())

    stop, rounds = Event(), []

    def churn():
        """Each of these would fail if it happened twice, or if a read were stale."""
        for number in count():
            first, second = f"{folder}/a{number}", f"{folder}/b{number}"
            client("touch", first)
            assert client("rename", first, second) == ["true"]
            assert client("stat", second)[0] == "0"
            assert client("delete", second, "plain") == ["true"]
            rounds.append(number)
            if stop.is_set():
                return

    def await_rounds():
        goal = len(rounds) + 5
        wait_until(lambda: len(rounds) >= goal or churning.done(), "the client to carry on")

    with ThreadPoolExecutor() as pool:
        churning = pool.submit(churn)
        try:
            for failover in (kill, restart_and_hand_over):
                await_rounds()
                failover()
            await_rounds()
        finally:
            stop.set()
        churning.result()
    assert len(client("list", folder)) == len(LAYOUTS)


@pytest.mark.parametrize("java", ["ObserverRead"], indirect=True)
def test_a_stock_client_reads_from_an_observer_alone(cluster, java):
    client, _ = java
    client.put("/observed", "3", 5, 1000)
    assert client.verify("/observed", 5) == 1000
    others = [name for name in cluster.namenodes if cluster.state(name) != "observer"]
    cluster.kill(*others)
    try:
        assert client("stat", "/observed") == ["1000", "3"]
    finally:
        cluster.start(*others)


def test_stock_haadmin_queries_states(cluster):
    observer = standby_of(cluster)
    Hdfs(cluster)("haadmin", "-transitionToObserver", observer)
    theirs = stock_haadmin(cluster, "-getAllServiceState")
    assert sorted(theirs.split()[1::2]) == ["active", "observer", "standby"]
    assert Hdfs(cluster)("haadmin", "-getAllServiceState").split()[1::2] == theirs.split()[1::2]
    assert stock_haadmin(cluster, "-getServiceState", observer) == "observer\n"
    stock_haadmin(cluster, "-checkHealth", cluster.active())


@pytest.mark.slow
def test_our_client_and_haadmin_on_apache(drivers, monkeypatch):
    for name, value in SMALL_QUICK_JVM.items():
        monkeypatch.setenv(name, value)
    manual = {
        "dfs.ha.automatic-failover.enabled": "false",
        "dfs.ha.fencing.methods": "shell(true)",
    }
    shape = {"namenodes": 2, "journalnodes": 1, "datanodes": 3}
    with scratch_cluster(APACHE, settings=manual, **shape) as apache:
        hdfs = Hdfs(apache)
        hdfs("ec", "-enablePolicy", "-policy", LAYOUTS[1])
        hdfs("haadmin", "-checkHealth", "nn1")

        def fail_over():
            hdfs("haadmin", "-failover", "nn0", "nn1")
            assert hdfs("haadmin", "-getAllServiceState").split()[1::2] == ["standby", "active"]

        def kill_and_promote():
            apache.kill("nn1")
            hdfs("haadmin", "-transitionToActive", "--forceactive", "nn0")
            assert hdfs("haadmin", "-getServiceState", "nn0") == "active\n"

        write_across(Client(drivers[1], apache), "/ours", [fail_over, kill_and_promote])
