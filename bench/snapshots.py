"""What a snapshot of a million files takes, and what it costs later changes."""

import statistics
from collections import defaultdict

from bench.report import show, table, verdict
from bench.rig import Rig
from bench.scale import program_figures
from bench.small import scaled
from peer.scratch import scratch_directory

FILES = 1_000_000
MAX_CREATE_MS = 10
MIN_RATE_SHARE = 0.9
CHANGES = {
    "write": "New files written",
    "touch": "Times set, each file's first change",
    "overwrite": "Files overwritten, each one's first change",
}


def markdown(files: int, samples: dict[str, list[float]]) -> str:
    middle = {name: statistics.median(figures) for name, figures in samples.items()}
    median, worst = middle["create_seconds"] * 1000, max(samples["create_seconds"]) * 1000
    taken = [f"{files:,} files", show(median, ".2f"), show(worst, ".2f")]
    heading = ["createSnapshot, ms", "Median", "Slowest", f"Under {MAX_CREATE_MS}"]
    creating = table(heading, [[*taken, verdict(worst, MAX_CREATE_MS)]])
    lines = []
    for kind, title in CHANGES.items():
        rates = [middle[f"{state}_{kind}_rate"] for state in ("plain", "snapshot")]
        cpu = [middle[f"{state}_{kind}_cpu"] * 1e6 for state in ("plain", "snapshot")]
        share = rates[1] / rates[0]
        cells = [*map(show, rates), show(share, ".0%"), f"{cpu[0]:.0f}, {cpu[1]:.0f}"]
        lines.append([title, *cells, verdict(MIN_RATE_SHARE, share)])
    heading = ["A second", "No snapshot", "After one", "Share", "NameNode's CPU µs each"]
    return creating + "\n" + table([*heading, f"At least {MIN_RATE_SHARE:.0%}"], lines)


def run(rig: Rig, rounds: int) -> str:
    files = max(scaled(FILES, rig), 4 * rounds)
    samples = defaultdict(list)
    with scratch_directory(rig.disk) as directory:
        for name, figure in program_figures(directory, files, "snapshots", rounds):
            samples[name].append(figure)
    return markdown(files, samples)
