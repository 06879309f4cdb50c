"""One NameNode with millions of files, on simulated DataNodes."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from bench.measure import GIB, MIB
from bench.report import ABSENT, Cells, show, table, verdict
from peer.scratch import BUILD, WEFT, built, clean_environment, scratch_directory

PROGRAM = BUILD / "bench" / "scale"
BUDGET_BYTES = 2 * GIB
MAX_DELETED_FILES = 1_000_000
MAX_RESTART_SECONDS = 3
MIN_RANDOM_SHARE = 1 / 3
MAX_P99_FACTOR = 2
# A short run needs no long look at each rate.
FILES_PER_SECOND_MEASURED = 200_000
MAX_SECONDS_MEASURED = 10

Figures = dict[str, float]


def program_figures(directory: Path, *arguments: object) -> Iterator[tuple[str, float]]:
    """Each name and figure, as the program prints them."""
    command = [built(PROGRAM), directory, *arguments, BUDGET_BYTES]
    with subprocess.Popen(
        list(map(str, command)), env=clean_environment(), stdout=subprocess.PIPE, text=True
    ) as program:
        try:
            for line in program.stdout or []:
                print("scale:", line, end="", file=sys.stderr, flush=True)
                name, figure = line.split()
                yield name, float(figure)
        except BaseException:
            program.kill()
            stop = [str(built(WEFT)), "minicluster", "stop", "--dir", str(directory / "cluster")]
            subprocess.run(stop, env=clean_environment(), stdout=subprocess.DEVNULL)
            raise
    if program.returncode:
        raise subprocess.CalledProcessError(program.returncode, program.args)


def run_program(directory: Path, files: int, deleted: int) -> Figures:
    seconds = min(1 + files // FILES_PER_SECOND_MEASURED, MAX_SECONDS_MEASURED)
    return dict(program_figures(directory, files, deleted, seconds))


def limits_table(figures: Figures, files: int) -> str:
    def line(title: str, figure: float, most: float | None = None, style: str = ".2f") -> Cells:
        return [title, show(figure, style), show(most), verdict(figure, most)]

    lines = [
        line("Peak resident MiB", figures["peak_bytes"] / MIB, BUDGET_BYTES / MIB, ",.0f"),
        *(
            line(f"Seconds from a restart to {words}", figures[name], MAX_RESTART_SECONDS)
            for name, words in [
                ("first_read_seconds", "a read with locations"),
                ("first_write_seconds", "a written file"),
            ]
        ),
        line("Seconds for one saveNamespace", figures["first_save_seconds"]),
        line("Files written a second", figures["write_rate"], style=",.0f"),
    ]
    return table([f"{files:,} files", "Weft", "At most", "Verdict"], lines)


def lookups_table(figures: Figures) -> str:
    lines = []
    for name, method in [("stat", "getFileInfo"), ("locate", "getBlockLocations")]:
        hot, random = figures[f"{name}_hot_rate"], figures[f"{name}_random_rate"]
        share = [show(random / hot, ".0%"), verdict(MIN_RANDOM_SHARE, random / hot)]
        lines.append([method, show(hot), show(random), *share])
    return table(["Calls a second", "1,000 files", "All files", "Share", "At least a third"], lines)


def latency_table(figures: Figures, deleted: int) -> str:
    phases = [
        ("alone", "Alone", False),
        ("save", "During saveNamespace", True),
        ("delete", f"Until {deleted:,} deleted files have no replicas", True),
        ("reports", "During full reports, after the restart", False),
    ]
    kinds, lines = ("read", "write"), []
    for name, title, judged in phases:
        p99s = {kind: figures[f"{name}_{kind}_p99"] for kind in kinds}
        factor = max(p99s[kind] / figures[f"alone_{kind}_p99"] for kind in kinds)
        cells = [show(p99 * 1000, ".2f") for p99 in p99s.values()]
        cells.append(show(max(figures[f"{name}_{kind}_worst"] for kind in kinds) * 1000, ".1f"))
        outcome = verdict(factor, MAX_P99_FACTOR) if judged else ABSENT
        lines.append([title, *cells, show(figures[f"{name}_seconds"], ".1f"), outcome])
    heading = ["p99, ms", "getBlockLocations", "setTimes", "Slowest call"]
    return table([*heading, "Seconds", "At most doubled"], lines)


def report(files: int, disk: Path, kept: Path | None) -> None:
    """Without a directory to keep, it works in a scratch one on `disk`."""
    deleted = min(files // 2, MAX_DELETED_FILES)
    with ExitStack() as stack:
        directory = kept.absolute() if kept else stack.enter_context(scratch_directory(disk))
        directory.mkdir(parents=True, exist_ok=True)
        figures = run_program(directory, files, deleted)
    tables = limits_table(figures, files), lookups_table(figures), latency_table(figures, deleted)
    print("\n".join(tables), end="")
