"""How long `hdfs balancer` takes to level six full DataNodes with three empty ones."""

import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bench import processes, small
from bench.measure import APACHE, MB, MIB, WEFT
from bench.report import Cells, ratio, show, table, verdict
from bench.rig import PROMPT_DELETION, Rig
from peer.client import LOAD_SEED, Client
from peer.cluster import Settings
from peer.scratch import capacity_of, scratch_cluster

DATANODES = 9
EMPTY = ("dn6", "dn7", "dn8")
REPLICAS = 3
RS, DATA_UNITS, WIDTH = "RS-3-2-1024k", 3, 5
# At the default size, 3 GiB are stored in pieces of 16 MiB, and the mean use is 50%.
BLOCKS_IN_SIZE = 64
# More than one piece, or no cluster could be level.
LARGE_THRESHOLD = 3
SMALL_FILES = 2000
SMALL_THRESHOLD = 1
THREADS = 16
MAX_SHARE = 0.25

APACHE_TUNED = PROMPT_DELETION | {
    "dfs.balancer.getBlocks.min-block-size": "1",
    "dfs.balancer.max-no-move-interval": "1000",
    "dfs.namenode.get-blocks.max-qps": "1000",
    # Or the next iteration would begin before most sources have been told to delete.
    "dfs.namenode.invalidate.work.pct.per.iteration": "1",
    # By default a DataNode with less than 1 GiB free takes no block.
    "dfs.datanode.round-robin-volume-choosing-policy.additional-available-space": "0",
}
UNITS = {"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30, "TB": 1 << 40}
SECONDS = {"milliseconds": 0.001, "seconds": 1, "minutes": 60}

Check = Callable[[], object]


@dataclass(frozen=True)
class Row:
    title: str
    threshold: int
    # Writes into /skewed, and gives what checks every byte.
    fill: Callable[[Client], Check]


@dataclass(frozen=True)
class Outcome:
    seconds: float
    megabytes: float


def fill_large(layout: str, piece_bytes: int, client: Client) -> Check:
    striped = layout == RS
    count = BLOCKS_IN_SIZE * REPLICAS // WIDTH if striped else BLOCKS_IN_SIZE
    paths = [f"/skewed/{number}" for number in range(count)]
    for path in paths:
        client("pour", path, layout, piece_bytes, piece_bytes * (DATA_UNITS if striped else 1))
    return lambda: [client.verify(path, LOAD_SEED) for path in paths]


def fill_small(count: int, client: Client) -> Check:
    client("repeat", "/skewed", "write", count, THREADS)
    return partial(client, "repeat", "/skewed", "verify", count, THREADS)


def outcome_of(output: str) -> Outcome:
    """By the balancer's own account."""
    moved, unit = re.findall(r"M +\d+ +([\d.]+) (\w?B) ", output)[-1]
    took, time_unit = re.findall(r"Balancing took ([\d.]+) (\w+)", output)[-1]
    return Outcome(float(took) * SECONDS[time_unit], float(moved) * UNITS[unit] / MB)


def time_balancer(name: str, client: Client, row: Row) -> Outcome:
    """Apache's time leaves out the start of its JVM; Weft's is that of the whole command."""
    cluster = client.cluster
    cluster.exclude(*EMPTY)
    cluster.hdfs("dfsadmin", "-refreshNodes")
    check = row.fill(client)
    cluster.exclude()
    cluster.hdfs("dfsadmin", "-refreshNodes")
    processes.settle(cluster)
    start = time.perf_counter()
    output = cluster.hdfs("balancer", "-threshold", str(row.threshold))
    took, outcome = time.perf_counter() - start, outcome_of(output)
    if not outcome.megabytes:
        raise RuntimeError(f"{name} found nothing to move; give a larger --size")
    print(f"{row.title}, {name}: {took:.2f} s in all, {outcome}", file=sys.stderr, flush=True)
    check()
    return outcome if name == APACHE else Outcome(took, outcome.megabytes)


def start_clients(rig: Rig, settings: Settings) -> dict[str, Client]:
    clients = {}
    if WEFT in rig.contenders:
        weft = scratch_cluster(parent=rig.memory, datanodes=DATANODES, settings=settings)
        clients[WEFT] = Client(rig.weft_driver, rig.enter_context(weft))
    if APACHE in rig.contenders:
        apache = rig.start_apache(settings | APACHE_TUNED, DATANODES)
        clients[APACHE] = Client(rig.java_driver, apache)
    for client in clients.values():
        client("enable-policy", RS)
    return clients


def line(title: str, outcomes: dict[str, list[Outcome]]) -> Cells:
    def median(name: str, figure: str) -> float | None:
        taken = [getattr(outcome, figure) for outcome in outcomes.get(name, [])]
        return statistics.median(taken) if taken else None

    weft, apache = median(WEFT, "seconds"), median(APACHE, "seconds")
    moved = [median(name, "megabytes") for name in (WEFT, APACHE)]
    share = ratio(weft, apache)
    # Weft stops at the threshold and Apache aims at the mean; moving less must not count as speed.
    by_byte = ratio(share, ratio(*moved))
    worse = None if share is None or by_byte is None else max(share, by_byte)
    times = [show(weft, ".2f"), show(apache, ".2f")]
    shares = [show(share, ".0%"), show(by_byte, ".0%")]
    return [title, *times, *map(show, moved), *shares, verdict(worse, MAX_SHARE)]


def run(rig: Rig, rounds: int) -> str:
    piece_bytes = max(rig.size // BLOCKS_IN_SIZE // MIB, 1) * MIB
    capacity = 2 * piece_bytes * BLOCKS_IN_SIZE * REPLICAS // DATANODES
    settings = capacity_of(capacity, rig.memory) | {
        "dfs.blocksize": str(piece_bytes),
        "dfs.datanode.balance.bandwidthPerSec": "100g",
    }
    count = small.scaled(SMALL_FILES, rig)
    rows = [
        Row("Large replicas", LARGE_THRESHOLD, partial(fill_large, str(REPLICAS), piece_bytes)),
        Row("Large RS-3-2 blocks", LARGE_THRESHOLD, partial(fill_large, RS, piece_bytes)),
        Row("64 KiB replicas", SMALL_THRESHOLD, partial(fill_small, count)),
    ]
    clients = start_clients(rig, settings)

    def trial(name: str, row: Row) -> Outcome:
        with processes.space_returned(clients[name].cluster):
            outcome = time_balancer(name, clients[name], row)
            clients[name]("remove", "/skewed")
        return outcome

    for name in clients:
        trial(name, rows[2])  # Warms the JVMs.
    lines = []
    for row in rows:
        outcomes: dict[str, list[Outcome]] = {name: [] for name in clients}
        for _ in range(rounds):
            for name, taken in outcomes.items():
                taken.append(trial(name, row))
        lines.append(line(row.title, outcomes))
    heading = ["Seconds to level", "Weft", "Apache, tuned", "Weft's MB", "Apache's MB"]
    shares = ["Of Apache's time", "Byte for byte", f"Both at most {MAX_SHARE:.0%}"]
    return table([*heading, *shares], lines)
