"""Calls that the NameNode alone answers, with 2 NameNodes and 3 JournalNodes on a real disk."""

import itertools
from dataclasses import dataclass
from functools import partial

from bench import measure, processes, small
from bench.measure import APACHE, JAVA, WEFT, Medians, Sample, Trials
from bench.report import ratio, show, table, verdict
from bench.rig import Rig
from peer import cluster, scratch
from peer.client import Client

IN_FLIGHT = 512
THREADS = 32
MIN_RATE_RATIO = 5
MAX_CPU_RATIO = 0.5
MAX_LATENCY_RATIO = 0.5
APACHE_WARM_RUNS = 8
MICROSECONDS = 1e6
# Our client needs more calls for a run to last as long.
BATCH_FACTOR = 5
LONE_SHARE = 10

FOLDER_NUMBERS = itertools.count()


@dataclass(frozen=True)
class Call:
    operation: str
    # In one run of the Java client's threads.
    count: int = 20_000
    # The files that it needs; by default one for each call.
    files: int | None = None

    @property
    def reads(self) -> bool:
        return self.operation in ("stat", "list")


CALLS = {
    "mkdir": Call("mkdir", files=0),
    "create": Call("create", 10_000, files=0),
    "stat": Call("stat"),
    "list 10": Call("list", files=10),
    "list 1,000": Call("list", 1000, files=1000),
    "rename": Call("rename"),
    "delete": Call("delete"),
}


class Contender:
    """One client on one cluster. libweft makes the files that a call needs, off the clock."""

    def __init__(self, client: Client, rig: Rig) -> None:
        self.client, self.maker = client, Client(rig.weft_driver, client.cluster)
        self.servers = client.cluster.namenodes + client.cluster.journalnodes
        self.readable: dict[int, str] = {}

    def trial(self, call: Call, command: str, count: int, at_once: int) -> Sample:
        """Its CPU is the servers' microseconds a call, with the standby's and background work."""
        folder = self._folder(call, count if call.files is None else call.files)
        self._settle()
        before = processes.cpu_seconds(self.client.cluster, self.servers)
        seconds = measure.seconds(self.client, command, folder, call.operation, count, at_once)
        self._settle()
        used = processes.cpu_seconds(self.client.cluster, self.servers) - before
        return Sample(count / seconds, used * MICROSECONDS / count)

    def _folder(self, call: Call, files: int) -> str:
        if call.reads and files in self.readable:
            return self.readable[files]
        folder = f"/user/bench/calls/{next(FOLDER_NUMBERS)}"
        self.maker("batch", folder, "create", files, IN_FLIGHT)
        if call.reads:
            self.readable[files] = folder
        return folder

    def _settle(self) -> None:
        processes.settle(self.client.cluster)


def _contenders(rig: Rig) -> dict[str, Contender]:
    start = partial(
        scratch.scratch_cluster, parent=rig.disk, namenodes=2, journalnodes=3, datanodes=1
    )
    found = {}
    if {WEFT, JAVA} & set(rig.contenders):
        ours = rig.enter_context(start())
        found[WEFT] = Contender(Client(rig.weft_driver, ours), rig)
        if JAVA in rig.contenders:
            found[JAVA] = Contender(Client(rig.java_driver, ours), rig)
    if APACHE in rig.contenders:
        theirs = rig.enter_context(start(cluster.APACHE))
        found[APACHE] = Contender(Client(rig.java_driver, theirs), rig)
    return {name: contender for name, contender in found.items() if name in rig.contenders}


def run(rig: Rig, rounds: int) -> str:
    contenders = _contenders(rig)
    busy: dict[str, Medians] = {}
    lone: dict[str, Medians] = {}
    for title, call in CALLS.items():
        count = max(small.scaled(call.count, rig), LONE_SHARE)
        many: Trials = {}
        one: Trials = {}
        for name, contender in contenders.items():
            trial = partial(contender.trial, call)
            many[name] = (
                partial(trial, "batch", count * BATCH_FACTOR, IN_FLIGHT)
                if name == WEFT
                else partial(trial, "repeat", count, THREADS)
            )
            one[name] = partial(trial, "repeat", count // LONE_SHARE, 1)
        busy[title] = measure.compare(title, many, rounds, APACHE_WARM_RUNS)
        lone[title] = measure.compare(f"lone {title}", one, rounds, 2)
    return "\n".join([_rates(busy), _cpu(busy), _latencies(lone)])


def _figures(medians: Medians, field: str) -> list[float | None]:
    return [getattr(medians[n], field) if n in medians else None for n in (WEFT, JAVA, APACHE)]


HEADING = ["libweft", "Java on Weft", "Java on Apache"]


def _rates(results: dict[str, Medians]) -> str:
    lines = []
    for title, medians in results.items():
        weft, _, apache = figures = _figures(medians, "rate")
        times = ratio(weft, apache)
        lines.append(
            [title, *map(show, figures), show(times, ".2f"), verdict(MIN_RATE_RATIO, times)]
        )
    heading = ["Calls a second", *HEADING, "libweft's ratio", f"At least {MIN_RATE_RATIO}"]
    return table(heading, lines)


def _cpu(results: dict[str, Medians]) -> str:
    lines = []
    for title, medians in results.items():
        _, java, apache = figures = _figures(medians, "cpu")
        share = ratio(java, apache)
        cells = [show(figure, ",.1f") for figure in figures]
        lines.append([title, *cells, show(share, ".2f"), verdict(share, MAX_CPU_RATIO)])
    heading = ["Servers' CPU, µs a call", *HEADING, "Java's ratio", f"At most {MAX_CPU_RATIO}"]
    return table(heading, lines)


def _latencies(results: dict[str, Medians]) -> str:
    lines = []
    for title, medians in results.items():
        weft, _, apache = figures = [ratio(MICROSECONDS, r) for r in _figures(medians, "rate")]
        share = ratio(weft, apache)
        cells = [*map(show, figures), show(share, ".2f"), verdict(share, MAX_LATENCY_RATIO)]
        lines.append([title, *cells])
    heading = ["A lone call, µs", *HEADING, "libweft's ratio", f"At most {MAX_LATENCY_RATIO}"]
    return table(heading, lines)
