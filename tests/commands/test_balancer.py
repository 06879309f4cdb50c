"""`hdfs balancer` on real daemons."""

import json
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest

from peer.client import Client, weft_driver
from peer.cluster import kill_all, wait_until
from peer.scratch import BUILD, ROOT, capacity_of, clean_environment, scratch_directory
from tests.conftest import Hdfs
from tests.monitoring.scrape import Port
from tests.pages.racked_cluster import racked_cluster

MIB = 1 << 20
CAPACITY = 32 * MIB
RS = "RS-3-2-1024k"
EMPTY = ("dn6", "dn7")
THRESHOLD = ("-threshold", 3)
HEADING = (
    "Time Stamp               Iteration#  Bytes Already Moved  Bytes Left To Move"
    "  Bytes Being Moved  NameNode"
)
ROW = re.compile(
    r"\w{3} \d+, \d{4}, \d+:\d\d:\d\d [AP]M +\d+ +(?P<moved>[\d.]+ \w?B) +(?P<left>[\d.]+ \w?B)"
    r" +(?P<moving>[\d.]+ \w?B) +(?P<pieces>\d+)  hdfs://\S+"
)
WIDE = (RS, 3 * MIB - 5)
KINDS = [("3", 600_001), ("1", 500_000), ("3", 70_003), (RS, 700_001), (RS, 90_000)] * 8 + [WIDE]
# No replica is so large.
ONLY_GROUPS = "-Ddfs.balancer.getBlocks.min-block-size=650000"
NO_PAIRS, NO_PROGRESS, FAILED, STOPPED, UPGRADING = 254, 253, 252, 250, 249


class Skewed:
    """DataNodes with replicas and groups, large and packed, and some with nothing."""

    def __init__(self, hdfs, driver, kinds=KINDS, empty=EMPTY):
        self.hdfs, self.cluster = hdfs, hdfs.cluster
        self.client = Client(driver, hdfs.cluster)
        self.client("enable-policy", RS)
        self.files = {f"/{seed}": (seed, *kind) for seed, kind in enumerate(kinds, 1)}
        self.exclude(*empty)
        for path, (seed, layout, length) in self.files.items():
            self.client.put(path, layout, seed, length)
        self.exclude()
        self.await_rest()

    def exclude(self, *names):
        self.cluster.exclude(*names)
        self.hdfs("dfsadmin", "-refreshNodes")

    def at(self, *names):
        return ",".join(self.cluster.address(name, "data") for name in names)

    def nodes(self):
        report = json.loads(self.hdfs("dfsadmin", "-report", "-live", "--json"))
        by_address = {node["address"]: node for node in report["datanodes"]["live"]}
        return {
            n: by_address[self.at(n)] for n in self.cluster.datanodes if self.at(n) in by_address
        }

    def used(self):
        return {name: node["used_bytes"] for name, node in self.nodes().items()}

    def fullest(self):
        return max(self.used().items(), key=lambda item: item[1])[0]

    def pieces(self):
        """Each node's paths and indices. Unlike its use, they are not as old as a heartbeat."""
        held = {name: set() for name in self.cluster.datanodes}
        for path in self.files:
            for index, name in self.client.locate(path)[0].holders:
                held[name].add((path, index))
        return held

    def limit(self, bandwidth):
        self.hdfs("dfsadmin", "-setBalancerBandwidth", bandwidth)
        for name in self.cluster.datanodes:
            ask = ("dfsadmin", "-getBalancerBandwidth", self.cluster.address(name, "rpc"))
            answer = f"Balancer bandwidth is {bandwidth} bytes per second.\n"
            wait_until(lambda ask=ask, answer=answer: self.hdfs(*ask) == answer, answer, 30)

    @contextmanager
    def in_mid_move(self, *generic):
        """A balancer whose moves take minutes, until the limit is lifted."""
        self.limit(1000)
        options = [*generic, *map(str, THRESHOLD), "-idleiterations", "-1"]
        command = [*self.hdfs.command, "balancer", *options]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=clean_environment()
        ) as balancer:
            try:
                rows = map(ROW.match, balancer.stdout)
                assert any(row and row["moving"] != "0 B" for row in rows)
                yield balancer
            finally:
                balancer.kill()

    def finish(self, balancer):
        self.limit(1 << 30)
        output = balancer.communicate(timeout=60)[0]
        assert balancer.returncode == 0, output

    def indices_of(self, path):
        _, layout, length = self.files[path]
        if layout == RS:
            return [0, 3, 4] if length <= MIB else [0, 1, 2, 3, 4]
        return [0] * int(layout)

    def await_rest(self):
        """Until heartbeats show as many pieces as there should be."""
        pieces = sum(len(self.indices_of(path)) for path in self.files)
        wait_until(lambda: sum(n["blocks"] for n in self.nodes().values()) == pieces, "rest", 30)

    def is_exact(self, path, without):
        indices = self.indices_of(path)
        holders = [h for h in self.client.locate(path)[0].holders if h[1] not in without]
        return [i for i, _ in holders] == indices and len({n for _, n in holders}) == len(indices)

    def check(self, without=()):
        """It is level, and has each piece once, on a node of its own, with every byte."""
        used = [count for name, count in self.used().items() if name not in without]
        mean = sum(used) / len(used)
        assert max(abs(count - mean) for count in used) <= CAPACITY * THRESHOLD[1] / 100 + 1
        self.check_files(without)

    def check_files(self, without=()):
        for path, (seed, layout, length) in self.files.items():
            wait_until(lambda path=path: self.is_exact(path, without), f"{path}'s pieces", 30)
            assert self.client.verify(path, seed) == length
            if layout == RS:
                self.hdfs("debug", "verifyEC", "-file", path)


@pytest.fixture
def settings():
    with scratch_directory() as neighbour:
        return capacity_of(CAPACITY, neighbour) | {
            "dfs.blocksize": "1m",
            "dfs.heartbeat.interval": "100ms",
        }


@pytest.fixture
def skew(start_cluster, settings):
    with weft_driver() as driver:
        yield lambda **more: Skewed(start_cluster(datanodes=8, settings=settings, **more), driver)


def test_a_skewed_cluster_is_levelled_with_hadoops_table(skew):
    skewed = skew()
    heading, *rows, verdict, took = skewed.hdfs("balancer", *THRESHOLD).splitlines()
    assert (heading, verdict) == (HEADING, "The cluster is balanced. Exiting...")
    assert re.fullmatch(r".*[AP]M +Balancing took \d+\.\d+ (milli)?seconds", took)
    last = [ROW.fullmatch(row) for row in rows][-1]
    assert (last["left"], last["moving"]) == ("0 B", "0 B")
    assert int(last["pieces"]) >= sum(skewed.nodes()[name]["blocks"] for name in EMPTY) > 0
    port = Port(skewed.cluster, "nn0")
    assert port.metric("weft_namenode_balancer_moves_total") == int(last["pieces"])
    assert port.metric("weft_namenode_balancer_moved_bytes_total") > MIB
    assert port.metric("weft_namenode_balancer_running") == 0
    skewed.check()
    assert ROW.search(skewed.hdfs("balancer", *THRESHOLD))["pieces"] == "0"


def test_each_way_to_end_has_hadoops_exit_code(skew):
    skewed = skew()
    before = skewed.pieces()

    def ends(*words, generic=(), **options):
        done = skewed.hdfs.run("balancer", *generic, *THRESHOLD, *words, **options)
        return done.returncode, done.stdout + done.stderr

    code, text = ends("-source", skewed.at(*EMPTY))
    assert (code, "No block can be moved. Exiting..." in text) == (NO_PAIRS, True)
    code, text = ends("-idleiterations", 2, generic=["-Ddfs.balancer.getBlocks.min-block-size=2m"])
    assert (code, "No block has been moved for 2 iterations." in text) == (NO_PROGRESS, True)
    code, text = ends(env={"HADOOP_USER_NAME": "guest"})
    assert (code, "Superuser" in text) == (FAILED, True)
    code, text = ends("-blockpools", "BP-other")
    assert (code, "Skipping blockpool BP-" in text) == (0, True)
    code, text = ends("-include", skewed.at(*EMPTY) + ",127.0.0.1:1")
    assert (code, "no live DataNode is 127.0.0.1:1" in text) == (0, True)
    skewed.hdfs("dfsadmin", "-safemode", "enter")
    code, text = ends()
    assert (code, "safe mode" in text) == (FAILED, True)
    skewed.hdfs("dfsadmin", "-safemode", "leave")
    skewed.hdfs("dfsadmin", "-rollingUpgrade", "prepare")
    assert ends()[0] == UPGRADING
    assert skewed.pieces() == before
    assert ends("-RUNduringUpgrade")[0] == 0


def test_only_the_chosen_nodes_give_and_take(skew, tmp_path):
    skewed = skew()
    before = skewed.pieces()
    port = skewed.at("dn0").split(":")[1]
    hosts = tmp_path / "hosts"
    hosts.write_bytes(f"\ufeff# spared\r\n\r\n LocalHost:{port} \r\n".encode())
    options = ("-exclude", "-f", hosts, "-excludeSource", skewed.at("dn1"))
    skewed.hdfs.run("balancer", *THRESHOLD, *options, "-target", skewed.at("dn7"))
    after = skewed.pieces()
    assert all(after[name] == before[name] for name in ("dn0", "dn1", "dn6"))
    assert after["dn7"]


def test_it_would_rather_stay_skewed_than_lower_rack_tolerance(settings):
    racks = {"dn0": "/a", "dn1": "/a", "dn2": "/b", "dn3": "/b", "dn4": "/c", "dn5": "/a"}
    counts = {"datanodes": len(racks), "namenodes": 1, "journalnodes": 0}
    with (
        scratch_directory() as directory,
        racked_cluster(directory, settings, racks.get, **counts) as cluster,
        weft_driver() as driver,
    ):
        skewed = Skewed(Hdfs(cluster), driver, [WIDE] * 8 + [("5", 500_000)] * 4, ["dn5"])
        before = skewed.pieces()
        done = skewed.hdfs.run("balancer", *THRESHOLD, "-idleiterations", 2)
        assert (done.returncode, "tolerance" in done.stderr) == (NO_PROGRESS, True)
        skewed.check_files()
        after = skewed.pieces()
    gave = {name: before[name] - after[name] for name in racks}
    assert not gave["dn4"]
    # A group has two internal blocks in /a already; replicas may leave /b while one stays.
    assert {skewed.files[path][1] for path, _ in gave["dn2"] | gave["dn3"]} <= {"5"}
    assert RS in {skewed.files[path][1] for path, _ in gave["dn0"] | gave["dn1"]}
    assert after["dn5"] == set().union(*gave.values())


def test_a_second_balancer_is_refused_until_the_first_is_stopped(skew):
    skewed = skew()
    with skewed.in_mid_move() as first:
        second = skewed.hdfs.run("balancer")
        assert (second.returncode, "Another Balancer is running" in second.stdout) == (FAILED, True)
        first.terminate()
        assert first.wait(30) == STOPPED
    skewed.limit(1 << 30)
    skewed.hdfs("balancer", *THRESHOLD)
    skewed.check()


@pytest.mark.slow
def test_a_killed_balancer_only_delays_the_next(skew):
    skewed = skew()
    with skewed.in_mid_move() as first:
        first.send_signal(signal.SIGKILL)
        first.wait(30)
    with skewed.in_mid_move() as second:
        skewed.finish(second)
    skewed.check()


def test_it_outlives_kills_of_sources_and_targets_in_mid_move(skew):
    skewed = skew()
    with skewed.in_mid_move() as balancer:
        for name in ("dn7", skewed.fullest()):
            skewed.cluster.kill(name)
            skewed.cluster.start(name)
            skewed.cluster.wait_until_ready()
        skewed.finish(balancer)
    skewed.check()


def test_it_carries_on_through_a_failover_and_stays_the_only_one(skew):
    skewed = skew(namenodes=2, journalnodes=1)
    with skewed.in_mid_move() as balancer:
        skewed.cluster.kill(skewed.cluster.active())
        skewed.cluster.active()
        assert "Another Balancer is running" in skewed.hdfs.fails("balancer").stdout
        skewed.finish(balancer)
    skewed.check()


def test_decommission_in_mid_move_changes_no_byte(skew):
    """HDFS-16333: internal blocks are in mid-move, the first of them from the node that leaves."""
    skewed = skew()
    name = skewed.fullest()
    with skewed.in_mid_move(ONLY_GROUPS) as balancer:
        skewed.exclude(name)
        # Neither the slow moves nor their limit may hold repair up.
        wait_until(lambda: skewed.nodes()[name]["state"] == "decommissioned", "it to leave", 60)
        skewed.limit(1 << 30)
        balancer.terminate()
        assert balancer.wait(30) in (0, STOPPED)
    skewed.cluster.kill(name)
    skewed.check_files(without=[name])
    skewed.hdfs("balancer", *THRESHOLD)
    skewed.check(without=[name])


def test_moved_pieces_that_come_back_cost_no_other_index(skew):
    """HDFS-16420 and HDFS-16423: old copies of indices turn up while the groups are balanced."""
    skewed = skew()
    cluster = skewed.cluster
    name = skewed.fullest()
    disk, saved = cluster.directory / name / "disk0", cluster.directory / "saved"
    cluster.kill(name)
    shutil.copytree(disk, saved)
    for _ in range(3):
        cluster.wipe(name)
        shutil.copytree(saved, disk)
        cluster.start(name)
        cluster.wait_until_ready()
        skewed.hdfs("balancer", *THRESHOLD)
    skewed.await_rest()
    skewed.hdfs("balancer", *THRESHOLD)
    skewed.check()


def test_the_scripts_run_it_as_a_service_in_the_background(skew):
    skewed = skew()
    home = skewed.cluster.directory
    places = {"HADOOP_PID_DIR": f"{home}/pid", "HADOOP_LOG_DIR": f"{home}/logs"}

    def script(action, *words):
        command = [ROOT / f"scripts/{action}-balancer.sh", "--config", home / "conf", *words]
        env = clean_environment() | places | {"WEFT_BUILD_DIR": str(BUILD)}
        return subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True)

    def status():
        return skewed.hdfs.run("--daemon", "status", "balancer", env=places).returncode

    try:
        refused = script("start", "-threshold", "0")
        assert (refused.returncode, "from 1 to 100" in refused.stderr) == (1, True)
        service = ("-Ddfs.balancer.service.interval=50", "-asService", *THRESHOLD)
        assert script("start", *service).returncode == 0
        (log,) = home.glob("logs/*balancer*.log")
        wait_until(lambda: log.read_text().count("The cluster is balanced") > 1, "two rounds", 60)
        assert status() == 0
        assert script("stop").returncode == 0
        assert status() == 3
    finally:
        kill_all(home, "pid/*.pid")
    skewed.check()


def test_the_bandwidth_is_the_superusers_to_set(hdfs):
    asked = hdfs("dfsadmin", "-getBalancerBandwidth", hdfs.cluster.address("dn0", "rpc"))
    assert asked == "Balancer bandwidth is 104857600 bytes per second.\n"
    change = ("dfsadmin", "-setBalancerBandwidth")
    assert hdfs(*change, "100m") == "Balancer bandwidth is set to 104857600\n"
    assert "Superuser" in hdfs.fails(*change, "1m", env={"HADOOP_USER_NAME": "guest"}).stderr
    assert "at least 1" in hdfs.fails(*change, "0").stderr
    assert "not a number of bytes" in hdfs.fails(*change, "-5").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-threshold nan", "from 1 to 100"),
        ("-threshold", "needs a value"),
        ("-policy rack", "datanode or blockpool"),
        ("-include a -exclude b", "cannot be given together"),
        ("-source -asService", "-source needs a value"),
        ("-target -f /nonexistent", "/nonexistent"),
        ("-exclude a:b", '"a:b" is not a host'),
        ("-limitOverUtilizedNum -1", "from 0 up"),
        ("now", "Illegal option now"),
    ],
)
def test_a_mistake_is_named_before_any_call(hdfs, words, message):
    done = hdfs.fails("balancer", *words.split())
    assert (done.returncode, done.stdout) == (255, "")
    assert message in done.stderr
