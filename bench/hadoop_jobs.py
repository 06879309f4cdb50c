"""Times Hadoop's own benchmarks, TestDFSIO, NNBench and TeraSort, on Weft and on Apache HDFS.

Their tasks are threads of one warm JVM. On YARN, starting a JVM for each would be most of the time.
"""

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial

from bench import processes
from bench.measure import APACHE, JAVA, MB, MIB, Medians, Sample, Trial, compare, seconds
from bench.report import ratio, show, table, verdict
from bench.rig import Rig
from bench.small import scaled
from bench.streaming import REPLICATED, RS, Layout
from peer.cluster import Cluster
from peer.tools import Tools, local_tools

FULL_SPEED_JVM = ("-XX:TieredStopAtLevel=4", "-XX:-UseSerialGC", "-XX:+UseParallelGC", "-Xmx3g")
MAX_ROUNDS = 5
STREAMS = 2
NNBENCH_MAPS = 16
NNBENCH_FILES_A_MAP = 500
SORTED_SHARE_OF_SIZE = 4
ROW_BYTES = 100
TERA = "org.apache.hadoop.examples.terasort"
FOLDER_NUMBERS = itertools.count()


@dataclass(frozen=True)
class Jobs:
    """On one system."""

    tools: Tools
    cluster: Cluster
    rig: Rig
    # NNBench's folders whose files are still to be renamed or deleted.
    created: list[str] = field(default_factory=list)

    def run(self, tool: str, maps_at_once: int, *words: object) -> None:
        threads = [f"-Dmapreduce.local.{t}.tasks.maximum={maps_at_once}" for t in ("map", "reduce")]
        self.tools.run(self.cluster, tool, *threads, *words)

    def report(self, name: str) -> dict[str, str]:
        """Takes the `KEY: VALUE` lines that a benchmark left."""
        file = self.tools.directory / name
        lines = re.findall(r"^ *(.+): +(\S+)$", file.read_text(), re.MULTILINE)
        file.unlink()
        return dict(lines)

    @contextmanager
    def folder(self, layout: Layout) -> Iterator[str]:
        """A new one. On exit, what was stored in it has left the disks."""
        path, client = f"/jobs/{next(FOLDER_NUMBERS)}", self.tools.client(self.cluster)
        with processes.space_returned(self.cluster):
            client("mkdirs", path)
            if layout == RS:
                client("set-policy", path, layout.name)
            yield path
            client("remove", path)


def dfsio(jobs: Jobs, folder: str, operation: str) -> Sample:
    """Its own figure: the bytes of all streams, over the sum of their times."""
    mib = jobs.rig.size // MIB // STREAMS
    settings = [f"-Dtest.build.data={folder}", "-Dmapreduce.task.io.sort.mb=1"]
    words = [f"-{operation}", "-nrFiles", STREAMS, "-size", f"{mib}MB", "-resFile", "dfsio.log"]
    jobs.run("org.apache.hadoop.fs.TestDFSIO", STREAMS, *settings, *words)
    report = jobs.report("dfsio.log")
    if float(report["Total MBytes processed"]) != mib * STREAMS:
        raise RuntimeError(f"TestDFSIO did not move {mib * STREAMS} MiB: {report}")
    return Sample(float(report["Throughput mb/sec"]) * MIB / MB)


@contextmanager
def dfsio_writes(layout: Layout, jobs: Jobs) -> Iterator[Trial]:
    def trial() -> Sample:
        with jobs.folder(layout) as folder:
            return dfsio(jobs, folder, "write")

    yield trial


@contextmanager
def dfsio_reads(layout: Layout, jobs: Jobs) -> Iterator[Trial]:
    with jobs.folder(layout) as folder:
        dfsio(jobs, folder, "write")
        yield partial(dfsio, jobs, folder, "read")


def nnbench(jobs: Jobs, folder: str, operation: str) -> Sample:
    """In files a second. Its own figure counts a creation twice."""
    count = scaled(NNBENCH_FILES_A_MAP, jobs.rig)
    words = ["-operation", operation, "-maps", NNBENCH_MAPS, "-numberOfFiles", count]
    words += ["-baseDir", folder, "-startTime", 0, "-blockSize", MIB, "-bytesPerChecksum", 512]
    jobs.run(
        "org.apache.hadoop.hdfs.NNBench", NNBENCH_MAPS, "-Dmapreduce.task.io.sort.mb=1", *words
    )
    report = jobs.report("NNBench_results.log")
    done = int(report["Successful file operations"])
    if done != count * NNBENCH_MAPS or int(report["# exceptions"]):
        raise RuntimeError(f"NNBench failed: {report}")
    processes.settle(jobs.cluster)
    return Sample(done * 1000 / float(report["RAW DATA: Longest Map Time (ms)"]))


def nnbench_create(jobs: Jobs) -> Sample:
    """Its folder is never removed, since deleting the files would run on into the next timing."""
    jobs.created.append(f"/nnbench/{next(FOLDER_NUMBERS)}")
    return nnbench(jobs, jobs.created[-1], "create_write")


def nnbench_on_created(operation: str, jobs: Jobs) -> Sample:
    if not jobs.created:
        nnbench_create(jobs)
    folder = jobs.created[-1] if operation == "open_read" else jobs.created.pop()
    return nnbench(jobs, folder, operation)


def nnbenches(operation: str, jobs: Jobs) -> AbstractContextManager[Trial]:
    if operation == "create_write":
        return nullcontext(partial(nnbench_create, jobs))
    return nullcontext(partial(nnbench_on_created, operation, jobs))


def validate(jobs: Jobs, folder: str) -> None:
    jobs.run(f"{TERA}.TeraValidate", STREAMS, f"{folder}/out", f"{folder}/report")
    copy = jobs.tools.directory / f"report-{next(FOLDER_NUMBERS)}"
    jobs.tools.client(jobs.cluster)("shell", "-get", f"{folder}/report/part-r-00000", copy)
    if not re.fullmatch(r"checksum\t\w+\n", copy.read_text()):
        raise RuntimeError(f"TeraSort's output is not in order: {copy.read_text()}")


@contextmanager
def terasorts(jobs: Jobs) -> Iterator[Trial]:
    """From submission to the end of the job. The last output is validated."""
    rows = jobs.rig.size // SORTED_SHARE_OF_SIZE // ROW_BYTES
    # Each map's output fits in its buffer, and so is written once.
    settings = [f"-Dmapreduce.job.reduces={STREAMS}", "-Dmapreduce.task.io.sort.mb=64"]
    settings += [f"-Dmapreduce.input.fileinputformat.split.maxsize={32 * MIB}"]
    with jobs.folder(RS) as source, ExitStack() as last_output:
        generate = [f"-Dmapreduce.job.maps={STREAMS}", rows, f"{source}/in"]
        jobs.run(f"{TERA}.TeraGen", STREAMS, *generate)
        outputs = []

        def trial() -> Sample:
            last_output.close()
            outputs.append(last_output.enter_context(jobs.folder(RS)))
            words = [*settings, f"{source}/in", f"{outputs[-1]}/out"]
            took = seconds(jobs.run, f"{TERA}.TeraSort", STREAMS, *words)
            processes.settle(jobs.cluster)
            return Sample(rows * ROW_BYTES / MB / took)

        yield trial
        validate(jobs, outputs[-1])


@dataclass(frozen=True)
class Row:
    trial: Callable[[Jobs], AbstractContextManager[Trial]]
    # Enough for 4 GiB of streaming or 150,000 calls, with the rows before it.
    apache_warm_runs: int


ROWS = {
    "TestDFSIO write, RS-6-3, MB/s a stream": Row(partial(dfsio_writes, RS), 4),
    "TestDFSIO read, RS-6-3, MB/s a stream": Row(partial(dfsio_reads, RS), 4),
    "TestDFSIO write, 3 replicas, MB/s a stream": Row(partial(dfsio_writes, REPLICATED), 2),
    "TestDFSIO read, 3 replicas, MB/s a stream": Row(partial(dfsio_reads, REPLICATED), 2),
    "NNBench create, files a second": Row(partial(nnbenches, "create_write"), 10),
    "NNBench open, files a second": Row(partial(nnbenches, "open_read"), 6),
    "NNBench rename, files a second": Row(partial(nnbenches, "rename"), 3),
    "NNBench delete, files a second": Row(partial(nnbenches, "delete"), 3),
    "TeraSort, RS-6-3, MB/s": Row(terasorts, 2),
}


def markdown(results: dict[str, Medians]) -> str:
    lines = []
    for title, medians in results.items():
        ours, theirs = (medians[name].rate if name in medians else None for name in (JAVA, APACHE))
        times = ratio(ours, theirs)
        lines.append([title, show(ours), show(theirs), show(times, ".2f"), verdict(1, times)])
    return table(["Hadoop's job", "On Weft", "On Apache", "Times as fast", "Faster"], lines)


def run(rig: Rig, rounds: int) -> str:
    tools = rig.enter_context(local_tools(FULL_SPEED_JVM, rig.memory))
    systems = {name: Jobs(tools, c.cluster, rig) for name, c in rig.clients(JAVA, APACHE).items()}
    results = {}
    for title, row in ROWS.items():
        with ExitStack() as prepared:
            trials = {name: prepared.enter_context(row.trial(j)) for name, j in systems.items()}
            results[title] = compare(title, trials, min(rounds, MAX_ROUNDS), row.apache_warm_runs)
    return markdown(results)
