"""How long `hdfs mover` takes to bring blocks to other nodes, and to other disks of their own."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bench import balancer, processes, small
from bench.measure import APACHE, MIB, WEFT
from bench.report import ratio, show, table, verdict
from bench.rig import Rig
from peer.client import Client
from peer.cluster import APACHE as APACHE_HDFS
from peer.cluster import Settings, wait_until
from peer.scratch import WEFT as HDFS
from peer.scratch import scratch_cluster

DISK_TYPES = ["DISK,SSD"] * 5 + ["ARCHIVE"] * 5
# Where the balancer's rows write.
TOP = "/skewed"
KINDS = {"COLD": "ARCHIVE", "ALL_SSD": "SSD"}
SMALL_FILES = 1000
MAX_SHARE = 0.5
COMMANDS = {
    WEFT: "mover",
    APACHE: "org.apache.hadoop.hdfs.server.mover.Mover",
}
SETTINGS = {"dfs.datanode.balance.bandwidthPerSec": "100g"}
APACHE_TUNED = balancer.APACHE_TUNED | {"dfs.mover.max-no-move-interval": "1000"}


@dataclass(frozen=True)
class Row:
    title: str
    policy: str
    fill: Callable[[Client], balancer.Check]


def time_mover(name: str, client: Client, row: Row) -> float:
    """Of the whole command, after which every block must match and every byte be right."""
    cluster = client.cluster
    check = row.fill(client)
    set_policy(client, row.policy)
    processes.settle(cluster)
    start = time.perf_counter()
    cluster.hdfs(COMMANDS[name], "-p", TOP)
    took = time.perf_counter() - start
    print(f"{row.title}, {name}: {took:.2f} s", file=sys.stderr, flush=True)

    def matches() -> bool:
        report = cluster.hdfs("fsck", TOP, "-files", "-blocks", "-locations")
        return (
            report.count(f",{KINDS[row.policy]}]") == report.count("DatanodeInfoWithStorage[") > 0
        )

    wait_until(matches, f"{name}'s blocks to match {row.policy}", 60)
    check()
    return took


def set_policy(client: Client, policy: str) -> None:
    """By Weft's command, which serves both systems and starts no JVM."""
    conf = client.cluster.directory / "conf"
    words = ["storagepolicies", "-setStoragePolicy", "-path", TOP, "-policy", policy]
    subprocess.run([HDFS, "--config", conf, *words], check=True, stdout=subprocess.DEVNULL)


def start_clients(rig: Rig, settings: Settings) -> dict[str, Client]:
    clients = {}
    start = partial(
        scratch_cluster, parent=rig.memory, datanodes=len(DISK_TYPES), disk_types=DISK_TYPES
    )
    if WEFT in rig.contenders:
        clients[WEFT] = Client(rig.weft_driver, rig.enter_context(start(settings=settings)))
    if APACHE in rig.contenders:
        apache = start(APACHE_HDFS, settings=settings | APACHE_TUNED)
        clients[APACHE] = Client(rig.java_driver, rig.enter_context(apache))
    for client in clients.values():
        client("enable-policy", balancer.RS)
    return clients


def run(rig: Rig, rounds: int) -> str:
    piece_bytes = max(rig.size // balancer.BLOCKS_IN_SIZE // MIB, 1) * MIB
    replicas = partial(balancer.fill_large, str(balancer.REPLICAS), piece_bytes)
    groups = partial(balancer.fill_large, balancer.RS, piece_bytes)
    little = partial(balancer.fill_small, small.scaled(SMALL_FILES, rig))
    rows = [
        Row("Large replicas, to other nodes", "COLD", replicas),
        Row("Large RS-3-2 blocks, to other disks", "ALL_SSD", groups),
        Row("64 KiB replicas, to other nodes", "COLD", little),
    ]
    clients = start_clients(rig, SETTINGS | {"dfs.blocksize": str(piece_bytes)})
    lines = []
    for row in rows:
        times: dict[str, list[float]] = {name: [] for name in clients}
        for _ in range(rounds):
            for name, client in clients.items():
                with processes.space_returned(client.cluster):
                    times[name].append(time_mover(name, client, row))
                    client("remove", TOP)
        weft, apache = (statistics.median(times[n]) if n in times else None for n in (WEFT, APACHE))
        share = ratio(weft, apache)
        figures = [show(weft, ".2f"), show(apache, ".2f"), show(share, ".0%")]
        lines.append([row.title, *figures, verdict(share, MAX_SHARE)])
    heading = ["Seconds to move", "Weft", "Apache, tuned", "Of Apache's time"]
    return table([*heading, f"At most {MAX_SHARE:.0%}"], lines)
