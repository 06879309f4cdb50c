"""Times moves between two disks: Weft's disk balancer, Apache's, and a synced `cp`.

Each run takes all replicas to the other disk, from a cold cache, and ends with a `sync`. The
balancers also delete their sources on the clock, which `cp` does not.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from bench.measure import APACHE, FLOOR, MB, MIB, WEFT, Medians, Sample, Trials, compare, seconds
from bench.report import ratio, show, table, verdict
from bench.rig import PROMPT_DELETION
from peer import client, cluster, scratch
from peer.client import LOAD_SEED, Client
from peer.cluster import wait_until
from peer.scratch import PRIVATE_MOUNTS, clean_environment, scratch_cluster, scratch_directory

CP_SHARE = 0.9
MAX_ROUNDS = 3
BLOCK_BYTES = 128 * MIB
SMALL_BYTES = 64 << 10
# Small replicas take up this part of the size of the large.
SMALL_SHARE = 8
WRITERS = 16
STEP_CLASS = "org.apache.hadoop.hdfs.server.diskbalancer.planner.MoveStep"
# What Weft's DataNode and Apache's log once the source is empty.
LAST_WORDS = re.compile(rb"Disk balancer plan \w+ has moved|No movable source blocks found")
PLAN_PATIENCE_SECONDS = 600
SETTINGS = PROMPT_DELETION | {"dfs.replication": "1"}


def drop_cache(folder: Path) -> None:
    os.sync()
    for path in folder.rglob("*"):
        try:
            descriptor = os.open(path, os.O_RDONLY)
        except FileNotFoundError:
            continue
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        os.close(descriptor)


def await_last_words(log: BinaryIO) -> None:
    """To ask with `-query` would take CPU from the moves if often, and be late if seldom."""
    deadline, text = time.monotonic() + PLAN_PATIENCE_SECONDS, b""
    while not LAST_WORDS.search(text):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{log.name} shows no end of the plan")
        time.sleep(0.002)
        text = text[text.rfind(b"\n") + 1 :] + log.read()


class Mover:
    """A DataNode of either system, with two disks. Weft's command steers both."""

    def __init__(self, files: Client) -> None:
        self.files, self.address = files, files.cluster.address("dn0", "rpc")
        (self.node,) = json.loads(self.command("-report", "-node", self.address, "--json"))["nodes"]

    def command(self, *words: str) -> str:
        conf = self.files.cluster.directory / "conf"
        line = [str(scratch.WEFT), "--config", str(conf), "diskbalancer", *words]
        return subprocess.check_output(line, env=clean_environment(), text=True)

    def holds_files(self) -> bool:
        return any(any(Path(disk["path"]).rglob("blk_*")) for disk in self.node["disks"])

    def status(self) -> tuple[bool, dict[str, Any]]:
        text = self.command("-query", self.address, "-v")
        return "PLAN_DONE" in text, json.loads(text[text.index("\n[") :])[0]["workItem"]

    def move_all(self, total: int) -> tuple[float, int]:
        """The seconds that it took, and the replicas that moved."""
        source, destination = self.node["disks"]
        self.node["disks"].reverse()
        step = {
            "@class": STEP_CLASS,
            "sourceVolume": {"uuid": source["id"]},
            "destinationVolume": {"uuid": destination["id"]},
            "bytesToMove": total * 5 // 4,  # So that neither stops at nearly all.
            "bandwidth": 1_000_000,
        }
        host, port = self.address.split(":")
        plan = {"nodeName": host, "port": int(port), "nodeUUID": self.node["uuid"]}
        path = self.files.cluster.directory / "plan.json"
        path.write_text(json.dumps(plan | {"volumeSetPlans": [step]}))
        drop_cache(Path(source["path"]))

        (log_path,) = self.files.cluster.directory.glob("dn0/logs/*datanode*.log")
        with log_path.open("rb") as log:
            log.seek(0, os.SEEK_END)
            start = time.perf_counter()
            self.command("-execute", f"file://{path}", "-skipDateCheck")
            await_last_words(log)
            os.sync()
            elapsed = time.perf_counter() - start
        wait_until(lambda: self.status()[0], "the plan's end")
        return elapsed, self.status()[1].get("blocksCopied", 0)

    def trial(self, count: int, total: int) -> Sample:
        elapsed, moved = self.move_all(total)
        # Apache's mover overlooks some replicas, and is credited with the rest.
        if moved < (count if self.files.cluster.program == scratch.WEFT else count // 2):
            raise RuntimeError(f"{moved} of {count} replicas moved: {self.status()[1]}")
        return Sample(total * moved / count / MB / elapsed)


def time_cp(source: Path, destination: Path, total: int) -> Sample:
    def copy() -> None:
        subprocess.check_call(["cp", "-r", "--reflink=never", source, destination])
        os.sync()

    drop_cache(source)
    elapsed = seconds(copy)
    shutil.rmtree(destination)
    os.sync()
    return Sample(total / MB / elapsed)


def store(row: str, movers: dict[str, Mover], cp: list[Path], count: int, each: int) -> Trials:
    """Stores `count` replicas of `each` bytes on one disk of every contender."""
    trials: Trials = {}
    for name, mover in movers.items():
        if each == SMALL_BYTES:
            mover.files("repeat", f"/{row}", "write", count, WRITERS)
        else:
            mover.files("pour", f"/{row}", 1, each, count * each)
        mover.move_all(count * each)
        trials[name] = partial(mover.trial, count, count * each)
    if cp:
        source, destination = (disk / row for disk in cp)
        source.mkdir()
        data = os.urandom(each)
        for number in range(count):
            (source / str(number)).write_bytes(data)
        trials[FLOOR] = partial(time_cp, source, destination, count * each)
    return trials


def measure_disks(
    disks: list[Path], home: Path, systems: list[str], size: int, rounds: int
) -> dict[str, Medians]:
    with ExitStack() as undo:
        driver = undo.enter_context(client.weft_driver())
        movers = {}
        for name, program in {WEFT: scratch.WEFT, APACHE: cluster.APACHE}.items():
            if name in systems:
                own = SETTINGS | {"dfs.datanode.data.dir": ",".join(f"{d}/{name}" for d in disks)}
                running = scratch_cluster(program, home, settings=own, datanodes=1)
                movers[name] = Mover(Client(driver, undo.enter_context(running)))
        cp = disks if FLOOR in systems else []

        each = min(BLOCK_BYTES, size // 4 // MIB * MIB)
        large = compare("large", store("large", movers, cp, size // each, each), rounds, 2)
        for mover in movers.values():
            mover.files.verify("/large", LOAD_SEED)
            mover.files("remove", "/large")
        wait_until(lambda: not any(m.holds_files() for m in movers.values()), "the deletions")

        count = size // SMALL_SHARE // SMALL_BYTES
        small = compare("small", store("small", movers, cp, count, SMALL_BYTES), rounds, 2)
        for mover in movers.values():
            mover.files("repeat", "/small", "verify", count, WRITERS)
        return {f"{each // MIB} MiB replicas": large, "64 KiB replicas": small}


@contextmanager
def two_disks(parent: Path, tmpfs_bytes: int) -> Iterator[list[Path]]:
    """Folders, which are file systems of their own unless `tmpfs_bytes` is 0."""
    with scratch_directory(parent) as directory, ExitStack() as mounts:
        disks = [directory / "one", directory / "other"]
        for disk in disks:
            disk.mkdir()
            if tmpfs_bytes:
                options = f"size={tmpfs_bytes}"
                subprocess.check_call(["mount", "-t", "tmpfs", "-o", options, "none", disk])
                mounts.callback(subprocess.check_call, ["umount", disk])
        yield disks


def markdown(rows: dict[str, Medians]) -> str:
    lines = []
    for title, medians in rows.items():
        ours, theirs, cp = (
            medians[name].rate if name in medians else None for name in (WEFT, APACHE, FLOOR)
        )
        share, times = ratio(ours, cp), ratio(ours, theirs)
        figures = [show(ours), show(theirs), show(cp)]
        judged = [show(share, ".0%"), verdict(CP_SHARE, share), show(times, ".1f")]
        lines.append([title, *figures, *judged, verdict(1, times)])
    heading = ["MB/s", "Weft", "Apache", "Synced `cp`", "Share of `cp`", f"At least {CP_SHARE:.0%}"]
    return table([*heading, "Times Apache", "Faster"], lines)


def report(systems: list[str], size: int, rounds: int, memory: Path, disk: Path) -> NoReturn:
    """Becomes `main`, in a place where it may mount file systems that nobody else sees."""
    words = [",".join(systems), size, min(rounds, MAX_ROUNDS), memory, disk]
    command = [*PRIVATE_MOUNTS, sys.executable, "-P", "-m", __name__, *map(str, words)]
    os.execvp(command[0], command)


def main() -> None:
    # As an interrupt, so that the clusters are still removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    systems, size, rounds = sys.argv[1].split(","), int(sys.argv[2]), int(sys.argv[3])
    memory, disk = Path(sys.argv[4]), Path(sys.argv[5])
    # Each contender's bytes, and the room that Apache wants for a whole plan at its last block.
    media = {"two tmpfs": (memory, 6 * size + 1024 * MIB), "one real disk": (disk, 0)}
    rows: dict[str, Medians] = {}
    for medium, (parent, tmpfs_bytes) in media.items():
        with two_disks(parent, tmpfs_bytes) as disks:
            found = measure_disks(disks, memory, systems, size, rounds)
        rows |= {f"{title}, {medium}": medians for title, medians in found.items()}
    print(markdown(rows), end="")


if __name__ == "__main__":
    main()
