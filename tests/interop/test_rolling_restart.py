"""Every daemon restarts in turn under load, and no client notices."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from peer.client import Client, java_driver, weft_driver
from peer.cluster import wait_until
from peer.scratch import scratch_cluster
from tests.conftest import Hdfs

MIB = 1 << 20
STRIPED = "RS-6-3-1024k"
STRIPE = 6 * MIB
# Ends inside a chunk.
RECORD = 10_007
# Writers that are held open would only sit the draining out.
SITE = {"weft.datanode.drain.timeout": "50ms"}
SEED = 7
DRIVERS = {"ours": weft_driver, "java": lambda: java_driver(quiet=True)}


@pytest.fixture(scope="module")
def cluster():
    with scratch_cluster(namenodes=2, journalnodes=3, datanodes=9, settings=SITE) as started:
        yield started


class Load:
    """One client's work. Each file is a prefix of the seed's bytes."""

    def __init__(self, client, folder, layouts):
        self.client, self.folder, self.rounds = client, folder, 0
        self.lengths = {}
        # Hadoop's client holds some bytes back, and connects for parity only after a stripe.
        start = STRIPE + RECORD
        self.busy = [self.begin(f"busy-{layout}", layout, start) for layout in layouts]
        self.idle = [self.begin(f"idle-{layout}", layout, start) for layout in layouts]
        self.log = self.begin("log", "3", 1)
        self.closed = [self.put(f"closed-{layout}", layout, MIB) for layout in ("3", STRIPED)]

    def begin(self, name, layout, length):
        path = f"{self.folder}/{name}"
        self.client.create(path, layout)
        self.lengths[path] = 0
        self.write(path, length)
        return path

    def write(self, path, length):
        self.client("write", path, SEED, length)
        self.lengths[path] += length

    def put(self, name, layout, length):
        path = self.begin(name, layout, length)
        self.client("close", path)
        return path

    def verify(self, path):
        assert self.client.verify(path, SEED) == self.lengths[path]

    def round(self):
        client = self.client
        for path in self.busy:
            self.write(path, STRIPE // 16 + 1 if STRIPED in path else RECORD)
        self.write(self.log, RECORD)
        client("hsync" if self.rounds % 2 else "hflush", self.log)
        assert client("follow", self.log, SEED) == [str(self.lengths[self.log])]
        for path in self.closed:
            client("append", path)
            self.write(path, RECORD)
            client("close", path)
            assert client("follow", path, SEED) == [str(self.lengths[path])]
        for layout in ("3", STRIPED):
            self.verify(self.put(f"new-{layout}-{self.rounds}", layout, RECORD))
        for operation in ("mkdir", "stat", "list", "delete"):
            client("repeat", f"{self.folder}/names", operation, 1, 1)
        self.rounds += 1

    def finish(self):
        for path in (*self.busy, *self.idle, self.log):
            self.client("close", path)
        for path in self.lengths:
            self.verify(path)


@contextmanager
def running(load):
    """Gives a function that waits for some more rounds, or raises what the client did."""
    stop = Event()

    def work():
        while not stop.is_set():
            load.round()

    def advance(rounds=1):
        goal = load.rounds + rounds
        wait_until(lambda: load.rounds >= goal or worker.done(), "the client to go on", 60)
        if worker.done():
            worker.result()

    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(work)
        try:
            yield advance
        finally:
            stop.set()
        worker.result()


def first_blocks(cluster, paths):
    """Each with its stamp."""
    reports = {p: cluster.hdfs("fsck", p, "-openforwrite", "-files", "-blocks") for p in paths}
    return {path: re.search(r"blk_-?\d+_\d+", report)[0] for path, report in reports.items()}


def writers_taken_over(cluster):
    logs = "".join(log.read_text() for log in cluster.directory.glob("dn*/logs/*.log"))
    return sum(map(int, re.findall(r"Taking over (\d+) writers", logs)))


def shut_down_for_upgrade(cluster, name):
    cluster.hdfs("dfsadmin", "-shutdownDatanode", cluster.address(name, "rpc"), "upgrade")
    # Unlike a look at its pid, this also waits until its locks are free.
    cluster.stop(name)


@pytest.mark.parametrize("name", ["ours", pytest.param("java", marks=pytest.mark.slow)])
def test_no_client_notices_a_rolling_restart(cluster, name):
    with DRIVERS[name]() as driver:
        client = Client(driver, cluster)
        load = Load(client, f"/{name}", ["1", "3", STRIPED])
        with running(load) as advance:
            advance()
            stamps = first_blocks(cluster, [*load.busy, *load.idle, load.log])
            earlier = writers_taken_over(cluster)
            active = cluster.active()
            namenodes = sorted(cluster.namenodes, key=lambda each: each == active)
            for daemon in cluster.journalnodes + namenodes + cluster.datanodes:
                if daemon in cluster.datanodes[::2]:
                    shut_down_for_upgrade(cluster, daemon)
                else:
                    cluster.stop(daemon)
                cluster.start(daemon)
                cluster.wait_until_ready()
                advance()
        load.finish()
        # A writer that had lost a DataNode would have taken a new stamp.
        assert first_blocks(cluster, stamps) == stamps
        # Every connection of the busy files, the idle ones and the log was open at its restart.
        assert writers_taken_over(cluster) - earlier >= 2 * (1 + 3 + 9) + 3


def test_our_striped_writers_outlive_crashes_of_every_datanode_in_one_group(cluster, drivers):
    with weft_driver() as driver:
        load = Load(Client(driver, cluster), "/crashes", [STRIPED])
        busy, idle = load.busy[0], load.idle[0]
        for daemon in cluster.datanodes:
            cluster.kill(daemon)
            load.write(busy, STRIPE)
            cluster.start(daemon)
            cluster.wait_until_ready()
            load.write(busy, STRIPE)
        load.write(idle, STRIPE)
        load.finish()
        first = load.client.locate(idle)[0]
        assert first.length == 2 * STRIPE

        # The groups have ended early, which neither Hadoop's reader nor a composite CRC minds.
        java = Client(drivers[0], cluster)
        assert len(load.client.locate(busy)) > 2
        assert java.verify(busy, SEED) == load.lengths[busy]
        plain = load.put("plain", "1", load.lengths[busy])
        for client in (java, load.client):
            crc = client("checksum", busy, "COMPOSITE_CRC")
            assert crc
            assert crc == client("checksum", plain, "COMPOSITE_CRC")


def test_writers_go_on_without_a_datanode_that_stays_away(cluster):
    with weft_driver() as driver:
        load = Load(Client(driver, cluster), "/away", ["3", STRIPED])
        load.round()
        away = load.client.pipeline(load.log)[1]
        cluster.configure(away, {"weft.datanode.restart.timeout": "300ms"})
        cluster.stop(away)
        cluster.start(away)
        cluster.wait_until_ready()
        load.round()
        assert away in load.client.pipeline(load.log)
        cluster.stop(away)
        try:
            load.round()
            assert away not in load.client.pipeline(load.log)
            load.finish()
        finally:
            cluster.start(away)


def test_a_datanode_that_lets_its_writers_finish_is_given_no_new_ones():
    settings = {"weft.datanode.drain.timeout": "60s"}
    with scratch_cluster(datanodes=2, settings=settings) as cluster, weft_driver() as driver:
        client = Client(driver, cluster)
        client.create("/open", "2")
        client("flushes", "/open", SEED, "hflush", 1)
        cluster.signal("dn0", signal.SIGTERM)

        def meets_no_refusal():
            done = Hdfs(cluster).run("dfs", "-put", "-f", "-", "/new", stdin=b"new")
            return not done.stderr and len(client.locate("/new")[0].holders) == 1

        wait_until(meets_no_refusal, "a write that avoids dn0", 30)
        assert cluster.pid("dn0")
        client("close", "/open")
