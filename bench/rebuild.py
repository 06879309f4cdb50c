"""How fast a DataNode's RS-6-3 blocks are rebuilt or handed over, and what a reader feels of it."""

import itertools
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bench import measure, processes, small
from bench.measure import APACHE, MB, MIB, WEFT, Sample
from bench.report import ABSENT, Cells, ratio, show, table, verdict
from bench.rig import PROMPT_DELETION, Rig
from bench.streaming import RS
from peer.client import LOAD_SEED, Client
from peer.cluster import wait_until
from peer.scratch import scratch_cluster

DATA_UNITS, PARITY_UNITS = 6, 3
# One more than a group needs, so that a node can leave.
DATANODES = DATA_UNITS + PARITY_UNITS + 1
# At the default size, a DataNode holds about 512 MiB in blocks of 32, and 1,000 small ones.
GROUPS = 18
BLOCKS_IN_SIZE = 32
SMALL_FILES = 2500
THREADS = 16
APACHE_WARM_RUNS = 2
POLL_SECONDS = 0.005
PATIENCE_SECONDS = 600

APACHE_TUNED = PROMPT_DELETION | {
    "dfs.namenode.replication.work.multiplier.per.iteration": "100",
    "dfs.namenode.replication.max-streams": "100",
    "dfs.namenode.replication.max-streams-hard-limit": "100",
    "dfs.datanode.ec.reconstruction.stripedread.buffer.size": str(MIB),
    "dfs.namenode.decommission.interval": "1s",
}
LARGE_TIMES_APACHE = 4
SMALL_TIMES_APACHE = 10
READER_PERCENT = 50


@dataclass(frozen=True)
class Files:
    """Files of one block group each, all of one length."""

    client: Client
    paths: list[str]
    pieces: int
    # What one internal block adds to a rate: its MB, or 1.
    worth: float

    def holders(self, path: str) -> list[tuple[int, str]]:
        return self.client.locate(path)[0].holders

    def is_whole(self, path: str, without: str = "") -> bool:
        """Parses no more than it must, since the last look at each file is on the clock."""
        ignored = without and self.client.cluster.address(without, "data")
        places = (place.split("@") for place in self.client("locate", path)[0].split()[3:])
        return len({index for index, address in places if address != ignored}) == self.pieces

    def fullest_node(self) -> tuple[str, list[str]]:
        """Once the cluster is at rest: its name, and the files of which it holds a block."""
        for path in self.paths:
            wait_until(partial(self._is_exact, path), f"{path} to have just its blocks")
        held = defaultdict(list)
        for path in self.paths:
            for _, name in self.holders(path):
                held[name].append(path)
        return max(held.items(), key=lambda item: len(item[1]))

    def await_whole(
        self, paths: list[str], meanwhile: Callable[[], object], without: str = ""
    ) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        for path in paths:
            while not self.is_whole(path, without):
                if time.monotonic() > deadline:
                    raise TimeoutError(f"{path} is not whole after {PATIENCE_SECONDS} s")
                meanwhile()

    def _is_exact(self, path: str) -> bool:
        counts = Counter(index for index, _ in self.holders(path))
        return list(counts.values()) == [1] * self.pieces


def pause() -> None:
    time.sleep(POLL_SECONDS)


def set_off(name: str, client: Client, *arguments: str) -> float:
    """Runs a dfsadmin command, and gives the clock's start. A JVM's start-up is not counted."""
    processes.settle(client.cluster)
    start = time.perf_counter()
    client.cluster.hdfs("dfsadmin", *arguments)
    return time.perf_counter() if name == APACHE else start


def time_rebuild(name: str, files: Files, meanwhile: Callable[[], object] = pause) -> Sample:
    """Safe mode holds repair back until the wiped DataNode has registered again."""
    cluster = files.client.cluster
    victim, held = files.fullest_node()
    cluster.hdfs("dfsadmin", "-safemode", "enter")
    cluster.wipe(victim)
    cluster.start(victim)
    wait_until(lambda: not files.is_whole(held[-1]), f"{victim}'s blocks to be missed")
    live = f"Live datanodes ({DATANODES})"
    wait_until(lambda: live in cluster.hdfs("dfsadmin", "-report", "-live"), live)
    start = set_off(name, files.client, "-safemode", "leave")
    files.await_whole(held, meanwhile)
    return Sample(len(held) * files.worth / (time.perf_counter() - start))


def time_decommission(name: str, files: Files) -> Sample:
    """Apache's clock stops with the last copy, and Weft's only once the node is decommissioned."""
    cluster = files.client.cluster
    leaver, held = files.fullest_node()

    def is_released() -> bool:
        return "Status : Decommissioned" in cluster.hdfs("dfsadmin", "-report")

    cluster.exclude(leaver)
    start = set_off(name, files.client, "-refreshNodes")
    files.await_whole(held, pause, without=leaver)
    copied = time.perf_counter()
    wait_until(is_released, f"{leaver} to be decommissioned")
    took = (copied if name == APACHE else time.perf_counter()) - start
    cluster.exclude()
    cluster.hdfs("dfsadmin", "-refreshNodes")
    return Sample(len(held) * files.worth / took)


def time_reader(rebuild_rates: dict[str, list[float]], name: str, files: Files) -> Sample:
    """A reader's speed on the files that are being rebuilt, in percent of its speed at rest."""
    paths = itertools.cycle(files.paths)
    seconds: list[float] = []

    def read() -> None:
        seconds.append(measure.seconds(files.client, "drain", next(paths)))

    files.fullest_node()
    processes.settle(files.client.cluster)
    for _ in files.paths:
        read()
    at_rest = statistics.mean(seconds)
    seconds.clear()
    rebuild_rates[name].append(time_rebuild(name, files, read).rate)
    if not seconds:
        raise RuntimeError("the rebuild ended before the first read; give a larger --size")
    return Sample(100 * at_rest / statistics.mean(seconds))


def large_files(client: Client, size: int) -> Files:
    block_bytes = max(size // BLOCKS_IN_SIZE // MIB, 1) * MIB
    paths = [f"/large/{number}" for number in range(GROUPS)]
    for path in paths:
        client("pour", path, RS.name, block_bytes, DATA_UNITS * block_bytes)
    return Files(client, paths, DATA_UNITS + PARITY_UNITS, block_bytes / MB)


def small_files(client: Client, count: int) -> Files:
    client.cluster.hdfs("dfs", "-mkdir", "/small")
    client.cluster.hdfs("ec", "-setPolicy", "-path", "/small", "-policy", RS.name)
    client("repeat", "/small", "write", count, THREADS)
    return Files(client, [f"/small/{number}" for number in range(count)], 1 + PARITY_UNITS, 1)


def start_clients(rig: Rig) -> dict[str, Client]:
    clients = {}
    if WEFT in rig.contenders:
        weft = rig.enter_context(scratch_cluster(parent=rig.memory, datanodes=DATANODES))
        clients[WEFT] = Client(rig.weft_driver, weft)
    if APACHE in rig.contenders:
        clients[APACHE] = Client(rig.java_driver, rig.start_apache(APACHE_TUNED, DATANODES))
    return clients


Rates = dict[str, float]


def line(title: str, rates: Rates, target: str = ABSENT, least: float | None = None) -> Cells:
    weft, apache = rates.get(WEFT), rates.get(APACHE)
    figures = [show(weft), show(apache), show(ratio(weft, apache), ".2f")]
    return [title, *figures, target, verdict(least, weft)]


def line_against_apache(title: str, rates: Rates, times: int) -> Cells:
    least = times * rates[APACHE] if APACHE in rates else None
    return line(title, rates, f"{times} times Apache", least)


def run(rig: Rig, rounds: int) -> str:
    def compare(row: str, trial: Callable[[str, Files], Sample], sets: dict[str, Files]) -> Rates:
        trials: measure.Trials = {name: partial(trial, name, sets[name]) for name in sets}
        medians = measure.compare(row, trials, rounds, APACHE_WARM_RUNS)
        return {name: sample.rate for name, sample in medians.items()}

    clients = start_clients(rig)
    large = {name: large_files(client, rig.size) for name, client in clients.items()}
    rebuilt = compare("rebuild", time_rebuild, large)
    handed_over = compare("decommission", time_decommission, large)
    beside_reader: dict[str, list[float]] = defaultdict(list)
    reader = compare("reader", partial(time_reader, beside_reader), large)
    slowed = {name: statistics.median(rates[-rounds:]) for name, rates in beside_reader.items()}
    for files in large.values():
        for path in files.paths:
            files.client.verify(path, LOAD_SEED)
        files.client("remove", "/large")

    count = small.scaled(SMALL_FILES, rig)
    little = {name: small_files(client, count) for name, client in clients.items()}
    small_rebuilt = compare("small rebuild", time_rebuild, little)
    for client in clients.values():
        client("repeat", "/small", "verify", count, THREADS)

    lines = [
        line_against_apache("Rebuild of large blocks, MB/s", rebuilt, LARGE_TIMES_APACHE),
        line_against_apache("Rebuild of 64 KiB files, a second", small_rebuilt, SMALL_TIMES_APACHE),
        line("Decommission, MB/s", handed_over, "Weft's rebuild", rebuilt.get(WEFT)),
        line(
            "A reader during a rebuild, % of its speed", reader, str(READER_PERCENT), READER_PERCENT
        ),
        line("That rebuild, MB/s", slowed),
    ]
    heading = ["One DataNode's RS-6-3 blocks", "Weft", "Apache, tuned", "Times Apache"]
    return table([*heading, "At least", "Verdict"], lines)
