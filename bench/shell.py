"""Times whole `hdfs dfs` commands, start-up included: Weft's on Weft, Hadoop's on Apache HDFS."""

import filecmp
import random
import statistics
import subprocess
import sys
from pathlib import Path

from bench.measure import APACHE, COMMAND, seconds
from bench.report import ratio, show, table, verdict
from bench.rig import Rig
from bench.small import scaled
from peer.cluster import Cluster
from peer.scratch import clean_environment, scratch_directory

FILES = 10_000
FILE_BYTES = 4096
LISTED_FILES = 10
LISTINGS_A_ROUND = 5
# How many times as fast as Hadoop's each command must be.
TARGETS = {"-ls": 50, "-put": 10, "-get": 10, "-rm": 10}
TARGETS |= {"-setfacl -R": 2, "-getfacl -R": 2, "snapshotDiff": 2}

Times = dict[str, float]


def hdfs(cluster: Cluster, *words: str | Path) -> bytes:
    command = [cluster.program, "--config", cluster.directory / "conf", *words]
    done = subprocess.run(command, env=clean_environment(), capture_output=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{words} failed: {done.stderr.decode(errors='replace')}")
    return done.stdout


def dfs(cluster: Cluster, *words: str | Path) -> bytes:
    return hdfs(cluster, "dfs", *words)


def make_files(folder: Path, count: int) -> Path:
    folder.mkdir()
    dice = random.Random(count)
    for number in range(count):
        (folder / f"file-{number:05}").write_bytes(dice.randbytes(FILE_BYTES))
    return folder


def time_acls(cluster: Cluster, remote: str, files: int) -> Times:
    """Between two snapshots, so that their diff has every file."""

    def expect(mark: bytes, *words: str) -> None:
        if hdfs(cluster, *words).count(mark) < files:
            raise RuntimeError(f"{words} left files out")

    hdfs(cluster, "dfsadmin", "-allowSnapshot", remote)
    dfs(cluster, "-createSnapshot", remote, "before")
    times = {"-setfacl -R": seconds(dfs, cluster, "-setfacl", "-R", "-m", "user:bob:r--", remote)}
    times["-getfacl -R"] = seconds(expect, b"user:bob:r--", "dfs", "-getfacl", "-R", remote)
    dfs(cluster, "-createSnapshot", remote, "after")
    times["snapshotDiff"] = seconds(expect, b"M\t", "snapshotDiff", remote, "before", "after")
    for name in ("after", "before"):
        dfs(cluster, "-deleteSnapshot", remote, name)
    return times


def time_round(cluster: Cluster, source: Path, remote: str) -> Times:
    names = [path.name for path in source.iterdir()]
    listings = [seconds(dfs, cluster, "-ls", "/listed") for _ in range(LISTINGS_A_ROUND)]
    times = {
        "-ls": statistics.median(listings),
        "-put": seconds(dfs, cluster, "-put", source, remote),
    }
    with scratch_directory(source.parent) as back:
        times["-get"] = seconds(dfs, cluster, "-get", remote, back / "copy")
        if len(filecmp.cmpfiles(source, back / "copy", names, shallow=False)[0]) != len(names):
            raise RuntimeError(f"{remote} came back changed")
    times |= time_acls(cluster, remote, len(names))
    # By a wildcard, since removing the directory would be a single call.
    times["-rm"] = seconds(dfs, cluster, "-rm", f"{remote}/*")
    dfs(cluster, "-rmdir", remote)
    return times


def markdown(count: int, medians: dict[str, Times]) -> str:
    lines = []
    for command, target in TARGETS.items():
        ours, theirs = (medians.get(name, {}).get(command) for name in (COMMAND, APACHE))
        times = ratio(theirs, ours)
        title = f"`{command}` of {LISTED_FILES if command == '-ls' else count:,} files"
        figures = [show(ours, ".3f"), show(theirs, ".3f"), show(times, ".1f")]
        lines.append([title, *figures, str(target), verdict(target, times)])
    return table(["Seconds", "Weft", "Hadoop", "Times as fast", "At least", "Verdict"], lines)


def run(rig: Rig, rounds: int) -> str:
    count = scaled(FILES, rig)
    clusters = {name: client.cluster for name, client in rig.clients(COMMAND, APACHE).items()}
    samples: dict[str, list[Times]] = {name: [] for name in clusters}
    with scratch_directory(rig.memory) as local:
        source = make_files(local / "source", count)
        listed = make_files(local / "listed", LISTED_FILES)
        for cluster in clusters.values():
            dfs(cluster, "-put", listed, "/listed")
        # Round 0 warms the daemons.
        for number in range(rounds + 1):
            for name, cluster in clusters.items():
                times = time_round(cluster, source, f"/round-{number}")
                figures = " ".join(f"{command} {time:.3f}" for command, time in times.items())
                print(f"shell, {name}, round {number}: {figures}", file=sys.stderr, flush=True)
                samples[name].append(times)
    medians = {
        name: {command: statistics.median(t[command] for t in taken[1:]) for command in TARGETS}
        for name, taken in samples.items()
    }
    return markdown(count, medians)
