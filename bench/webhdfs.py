"""Times curl against the WebHDFS of Weft and of Apache HDFS."""

import filecmp
import getpass
import itertools
import random
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path

from bench import processes
from bench.measure import APACHE, MB, MIB, WEFT, Sample, Trial, compare, seconds
from bench.report import ratio, show, table, verdict
from bench.rig import Rig
from bench.small import scaled
from bench.streaming import RS
from peer.cluster import Cluster
from peer.scratch import scratch_directory

TIMES_APACHE = 2
MAX_ROUNDS = 3
MAX_LARGE_BYTES = 512 * MIB
SMALL_BYTES = 64 << 10
PARALLEL = 16
CALLS = 5000
FILES = 300
FOLDER_NUMBERS = itertools.count()
METHODS = {"MKDIRS": "PUT", "SETECPOLICY": "PUT", "DELETE": "DELETE"}

Workload = Callable[[Cluster], AbstractContextManager[Trial]]


def curl(
    cluster: Cluster,
    op: str,
    path: str,
    query: str = "",
    *,
    upload: Path | None = None,
    output: Path = Path("/dev/null"),
) -> None:
    """Follows redirects. A range such as [1-9] in the path makes so many requests, side by side."""
    address = cluster.address("nn0", "http")
    command = ["curl", "--no-progress-meter", "--fail", "--location", "--noproxy", "*"]
    command += ["--parallel", "--parallel-immediate", "--parallel-max", str(PARALLEL)]
    command += ["--upload-file", str(upload)] if upload else ["--request", METHODS.get(op, "GET")]
    url = f"http://{address}/webhdfs/v1{path}?op={op}&user.name={getpass.getuser()}{query}"
    subprocess.run([*command, "--fail-early", "--output", str(output), url], check=True)


def new_folder(cluster: Cluster, policy: str = "") -> str:
    folder = f"/web/{next(FOLDER_NUMBERS)}"
    curl(cluster, "MKDIRS", folder)
    if policy:
        curl(cluster, "SETECPOLICY", folder, f"&ecpolicy={policy}")
    return folder


def verify(cluster: Cluster, path: str, source: Path) -> None:
    back = source.with_suffix(".back")
    curl(cluster, "OPEN", path, output=back)
    if not filecmp.cmp(source, back, shallow=False):
        raise RuntimeError(f"{path} came back changed")
    back.unlink()


def megabytes_a_second(source: Path, move: Callable[[], None]) -> Sample:
    return Sample(source.stat().st_size / MB / seconds(move))


@contextmanager
def writes(source: Path, policy: str, cluster: Cluster) -> Iterator[Trial]:
    path = f"{new_folder(cluster, policy)}/file"

    def trial() -> Sample:
        with processes.space_returned(cluster):
            rate = megabytes_a_second(source, partial(curl, cluster, "CREATE", path, upload=source))
            curl(cluster, "DELETE", path)
        return rate

    yield trial


@contextmanager
def reads(source: Path, policy: str, cluster: Cluster) -> Iterator[Trial]:
    path = f"{new_folder(cluster, policy)}/file"
    with processes.space_returned(cluster):
        curl(cluster, "CREATE", path, upload=source)
        verify(cluster, path, source)
        yield partial(megabytes_a_second, source, partial(curl, cluster, "OPEN", path))
        curl(cluster, "DELETE", path)


@contextmanager
def makes(op: str, count: int, source: Path | None, cluster: Cluster) -> Iterator[Trial]:
    def trial() -> Sample:
        paths = f"{new_folder(cluster)}/[1-{count}]"
        return Sample(count / seconds(partial(curl, cluster, op, paths, upload=source)))

    yield trial


@contextmanager
def fetches(op: str, count: int, source: Path | None, cluster: Cluster) -> Iterator[Trial]:
    folder = new_folder(cluster)
    paths = f"{folder}/[1-{count}]"
    curl(cluster, "CREATE" if source else "MKDIRS", paths, upload=source)
    if source:
        verify(cluster, f"{folder}/{count}", source)
    yield lambda: Sample(count / seconds(curl, cluster, op, paths))


def workloads(rig: Rig, local: Path) -> dict[str, Workload]:
    large, small, dice = local / "large", local / "small", random.Random(0)
    small.write_bytes(dice.randbytes(SMALL_BYTES))
    with large.open("wb") as file:
        file.writelines(dice.randbytes(MIB) for _ in range(min(rig.size, MAX_LARGE_BYTES) // MIB))
    calls, files = scaled(CALLS, rig), scaled(FILES, rig)
    return {
        "3-replica write, MB/s": partial(writes, large, ""),
        "Replicated read, MB/s": partial(reads, large, ""),
        "RS-6-3 write, MB/s": partial(writes, large, RS.name),
        "RS-6-3 read, MB/s": partial(reads, large, RS.name),
        "MKDIRS a second": partial(makes, "MKDIRS", calls, None),
        "GETFILESTATUS a second": partial(fetches, "GETFILESTATUS", calls, None),
        "64 KiB files written a second": partial(makes, "CREATE", files, small),
        "64 KiB files read a second": partial(fetches, "OPEN", files, small),
    }


def run(rig: Rig, rounds: int) -> str:
    clusters = {name: client.cluster for name, client in rig.clients(WEFT, APACHE).items()}
    lines = []
    with scratch_directory(rig.memory) as local:
        for title, workload in workloads(rig, local).items():
            with ExitStack() as undo:
                trials = {name: undo.enter_context(workload(c)) for name, c in clusters.items()}
                medians = compare(title, trials, min(rounds, MAX_ROUNDS), apache_warm_runs=4)
            ours, theirs = (medians[n].rate if n in medians else None for n in (WEFT, APACHE))
            times = ratio(ours, theirs)
            figures = [show(ours, ",.0f"), show(theirs, ",.0f"), show(times, ".1f")]
            lines.append([title, *figures, str(TIMES_APACHE), verdict(TIMES_APACHE, times)])
    return table(["WebHDFS", "Weft", "Apache", "Times as fast", "At least", "Verdict"], lines)
