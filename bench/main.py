"""Measures Weft, Apache HDFS and the floor side by side, and prints Markdown tables.

Each figure is a median of rounds in which the systems take turns. Progress goes to stderr.
"""

import argparse
import re
import signal
import statistics
import subprocess
from collections.abc import Collection
from functools import partial
from pathlib import Path

from bench import (
    arrow,
    balancer,
    disk_balancer,
    failover,
    flushing,
    hadoop_jobs,
    measure,
    metadata,
    mover,
    rebuild,
    scale,
    shell,
    snapshots,
    webhdfs,
)
from bench.measure import CONTENDERS, GIB, MIB
from bench.report import Results
from bench.rig import Rig
from bench.rows import ROWS
from peer.scratch import BUILD, TMPFS, WEFT, built, clean_environment, scratch_directory

MINICLUSTER = "minicluster"
RECOVER_LEASE = "recover-lease"
# Below this, waiting for deletions could not tell a file from an index's growth.
MIN_SIZE = 16 * MIB
# What an option times instead of the rows.
SUITES = {
    "calls": (metadata.run, "calls on an HA cluster"),
    "rebuild": (rebuild.run, "repair and decommission"),
    "balancer": (balancer.run, "hdfs balancer"),
    "mover": (mover.run, "hdfs mover"),
    "shell": (shell.run, "hdfs dfs on small files"),
    "snapshots": (snapshots.run, "a snapshot of a million files, and changes after it"),
    "webhdfs": (webhdfs.run, "WebHDFS"),
    "arrow": (arrow.run, "pyarrow on libhdfs"),
    "jobs": (hadoop_jobs.run, "TestDFSIO, NNBench and TeraSort"),
}


def time_minicluster(parent: Path) -> float:
    run = partial(subprocess.run, env=clean_environment(), stdout=subprocess.DEVNULL)
    with scratch_directory(parent) as scratch:
        command, place = [str(built(WEFT)), "minicluster"], ["--dir", str(scratch / "cluster")]
        try:
            start = [*command, "start", *place, "--datanodes", "9"]
            return measure.seconds(partial(run, start, check=True))
        finally:
            run([*command, "stop", *place])


def names(known: Collection[str], text: str) -> list[str]:
    if unknown := set(text.split(",")) - set(known):
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is not one of {', '.join(known)}")
    return text.split(",")


def size(text: str) -> int:
    match = re.fullmatch(r"(\d+)([mg])", text.lower())
    count = int(match[1]) * (GIB if match[2] == "g" else MIB) if match else 0
    if count < MIN_SIZE:
        raise argparse.ArgumentTypeError(f"give {MIN_SIZE // MIB}m or more, such as 256m or 2g")
    return count


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add, rows = parser.add_argument, [RECOVER_LEASE, *ROWS, MINICLUSTER]
    add("--rows", type=partial(names, rows), default=rows, help=f"some of {', '.join(rows)}")
    add(
        "--systems",
        type=partial(names, CONTENDERS),
        default=CONTENDERS,
        help="some of weft (libweft on Weft), command (hdfs dfs on Weft), java (Hadoop's client "
        "on Weft), apache (Hadoop's client on Apache HDFS), floor; with commas between",
    )
    add("--size", type=size, default=GIB, help="of the large file (default: 1g)")
    add("--rounds", type=int, help="timed rounds (default: 7, and 1 for --balancer and --mover)")
    add("--tmpfs", type=Path, default=TMPFS, help=f"for the clusters (default: {TMPFS})")
    add("--disk", type=Path, default=BUILD, help="a folder on a real disk (default: the build's)")
    for option, (_, subject) in SUITES.items():
        add(f"--{option}", action="store_true", help=f"time {subject} instead of the rows")
    add("--failover", action="store_true", help="time failovers instead of the rows")
    add("--disk-balancer", action="store_true", help="time moves between disks instead of the rows")
    add("--soak", type=int, metavar="SECONDS", help="instead, count failovers under saturation")
    add("--scale", type=int, metavar="FILES", help="instead, measure a NameNode with so many")
    add("--scale-dir", type=Path, help="keeps those files for later runs, which may add more")
    options = parser.parse_args()
    if options.scale is not None and options.scale < 2:
        parser.error("--scale must be 2 or more")
    if options.rounds is None:
        options.rounds = 1 if options.balancer or options.mover else 7
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    for folder in (options.tmpfs, options.disk):
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    return options


def run_rows(options: argparse.Namespace, results: Results) -> None:
    with Rig(options.systems, options.size, options.tmpfs, options.disk) as rig:
        results.peak_datanode_bytes = rig.peak_datanode_bytes
        if RECOVER_LEASE in options.rows:
            results.recovery_milliseconds = flushing.recovery_milliseconds(rig, options.rounds)
        for name, row in ROWS.items():
            if name in options.rows:
                with row.trials(rig) as trials:
                    medians = measure.compare(name, trials, options.rounds, row.apache_warm_runs)
                results.rows[name] = medians
                rig.note_memory()
    if MINICLUSTER in options.rows and measure.WEFT in options.systems:
        starts = (time_minicluster(options.disk) for _ in range(options.rounds))
        results.minicluster_seconds = statistics.median(starts)


def main() -> None:
    # As an interrupt, so that the clusters are still removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options, results = parse_options(), Results()
    for option, (run, _) in SUITES.items():
        if getattr(options, option):
            with Rig(options.systems, options.size, options.tmpfs, options.disk) as rig:
                print(run(rig, options.rounds), end="")
            return
    if options.disk_balancer:
        disk_balancer.report(
            options.systems, options.size, options.rounds, options.tmpfs, options.disk
        )
        return
    if options.scale:
        scale.report(options.scale, options.disk, options.scale_dir)
        return
    if options.failover or options.soak:
        failover.report(
            options.systems, options.disk, options.failover * options.rounds, options.soak
        )
        return
    try:
        run_rows(options, results)
    finally:
        print(results.markdown(), end="")


if __name__ == "__main__":
    main()
