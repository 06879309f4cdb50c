"""How long a failover takes, and how long it stalls clients."""

import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Collection
from pathlib import Path

from bench import measure
from bench.report import ABSENT, Cells, show, table, verdict
from peer import cluster
from peer.client import Client, java_driver
from peer.cluster import wait_until
from peer.scratch import BUILD, WEFT, built, clean_environment, scratch_cluster, scratch_directory

PROGRAM = BUILD / "bench" / "failover"
FAULTS = {"kill": "killed", "pause": "paused", "cut": "cut off"}
MAX_TAKEOVER_SECONDS = 1.5
MAX_GRACEFUL_STALL_SECONDS = 0.2
# By the number of NameNodes.
MAX_STOCK_STALL_SECONDS = {2: 2.0, 3: 3.5}
# For a NameNode that has restarted, or its failover controller, to stand for election again.
REJOIN_SECONDS = {WEFT: 2, cluster.APACHE: 10}
WARM_CALLS = 200
MAX_IDLE_SHARE = 0.01


def spread(samples: list[float]) -> str:
    return f"{statistics.median(samples):.2f} ({max(samples):.2f})" if samples else ABSENT


def judged(samples: list[float], most: float) -> Cells:
    return [f"{most:g}", verdict(max(samples, default=None), most)]


def run_program(disk: Path, *arguments: object) -> list[str]:
    """The words that it prints. Its daemons end with it, even if it is interrupted."""
    with scratch_directory(disk) as scratch:
        environment = clean_environment() | {"TMPDIR": str(scratch)}
        try:
            command = [str(built(PROGRAM)), *map(str, arguments)]
            return subprocess.check_output(command, env=environment, text=True).split()
        finally:
            for left in scratch.iterdir():
                kill = [str(WEFT), "minicluster", "kill", "--dir", str(left)]
                subprocess.run(kill, env=environment, stdout=subprocess.DEVNULL)


def takeovers_and_stalls(disk: Path, fault: str, rounds: int) -> tuple[list[float], list[float]]:
    """Of so many rounds with two NameNodes, and as many with three, whose standbys compete."""
    figures = [float(word) for count in (2, 3) for word in run_program(disk, fault, count, rounds)]
    print(f"failover, {fault}: {figures}", file=sys.stderr, flush=True)
    return figures[::2], figures[1::2]


def library_table(disk: Path, rounds: int) -> str:
    lines = []
    for fault, words in FAULTS.items():
        takeovers, stalls = takeovers_and_stalls(disk, fault, rounds)
        target = judged(takeovers, MAX_TAKEOVER_SECONDS)
        lines.append([f"The active is {words}", spread(takeovers), spread(stalls), *target])
    _, stalls = takeovers_and_stalls(disk, "graceful", rounds)
    target = judged(stalls, MAX_GRACEFUL_STALL_SECONDS)
    lines.append(["A graceful failover", ABSENT, spread(stalls), *target])
    heading = ["Seconds: median (worst)", "Until another serves", "libweft's stall"]
    return table([*heading, "At most", "Verdict"], lines)


def stock_stall(client: Client, *, with_controller: bool) -> float:
    """From `kill -9` of the active until Hadoop's client has made its next change."""
    running = client.cluster
    active = running.active()
    for _ in range(WARM_CALLS):
        client("mkdirs", "/warm")
    if with_controller:
        running.kill_failover_controller(active)
    running.signal(active, signal.SIGKILL)
    stall = measure.seconds(client, "mkdirs", f"/after-{time.monotonic_ns()}")
    running.kill(active)
    running.start(active)
    if with_controller:
        running.start_failover_controller(active)
    wait_until(lambda: running.state(active) == "standby", f"{active} to stand by")
    time.sleep(REJOIN_SECONDS[running.program])
    print(f"failover, stock client on {running.program}: {stall:.2f}", file=sys.stderr, flush=True)
    return stall


def stock_stalls(program: Path, disk: Path, namenodes: int, rounds: int) -> list[list[float]]:
    """With the NameNode killed; then, on Apache, with its failover controller too."""
    with (
        scratch_cluster(
            program, disk, namenodes=namenodes, journalnodes=2 * namenodes - 1, datanodes=1
        ) as running,
        java_driver(quiet=True) as driver,
    ):
        client = Client(driver, running)
        return [
            [stock_stall(client, with_controller=both) for _ in range(rounds)]
            for both in ([False, True] if running.needs_zookeeper else [False])
        ]


def stock_table(systems: Collection[str], disk: Path, rounds: int) -> str:
    lines = []
    for namenodes, most in MAX_STOCK_STALL_SECONDS.items():
        weft: list[list[float]] = [[]]
        apache: list[list[float]] = [[], []]
        if measure.JAVA in systems:
            weft = stock_stalls(WEFT, disk, namenodes, rounds)
        if measure.APACHE in systems:
            apache = stock_stalls(cluster.APACHE, disk, namenodes, rounds)
        if weft[0] or apache[0]:
            figures = map(spread, [*weft, *apache])
            lines.append([f"{namenodes} NameNodes", *figures, *judged(weft[0], most)])
    heading = ["A stock client's stall after `kill -9`, s: median (worst)", "Weft", "Apache"]
    return table([*heading, "Apache, with its ZKFC killed too", "At most", "Verdict"], lines)


def soak_table(disk: Path, seconds: int) -> str:
    words = run_program(disk, "soak", seconds)
    figures = dict(zip(words[::2], map(float, words[1::2]), strict=True))
    failovers, idle = figures["epochs"], figures["idle"]
    lines = [
        ["Failovers", show(failovers), "0", verdict(failovers, 0)],
        ["Idle time", show(idle, ".2%"), f"{MAX_IDLE_SHARE:.0%}", verdict(idle, MAX_IDLE_SHARE)],
    ]
    for title, name, style in [
        ("Seconds that daemons waited for a core, for each that they ran", "waiting", ".1f"),
        ("Files written", "files", ",.0f"),
        ("Seconds of the longest call or write", "longest", ".2f"),
    ]:
        lines.append([title, show(figures[name], style), ABSENT, ABSENT])
    return table([f"{seconds:,} s with every core saturated", "Weft", "At most", "Verdict"], lines)


def report(systems: Collection[str], disk: Path, rounds: int, soak_seconds: int | None) -> None:
    """Prints each table as it is ready. With no rounds, only the soak runs."""
    if rounds and measure.WEFT in systems:
        print(library_table(disk, rounds), flush=True)
    if rounds:
        print(stock_table(systems, disk, rounds), flush=True)
    if soak_seconds:
        print(soak_table(disk, soak_seconds))
