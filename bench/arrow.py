"""pyarrow on Weft's libhdfs, beside Hadoop's Java client on Apache HDFS."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from bench import measure, small, streaming
from bench.measure import APACHE, MB, MIB, WEFT, Sample, Trials, seconds
from bench.report import ratio, show, table, verdict
from bench.rig import Rig
from bench.streaming import FILE, REPLICATED, RS, Layout
from peer.client import Client, Driver, running_driver
from peer.scratch import BUILD, ROOT, built, scratch_cluster
from peer.sockets import short_circuit_site

TIMES_APACHE = 2
SAMPLE = "/arrow-sample"
APACHE_WARM_RUNS = 4


class Arrow:
    """pyarrow on one cluster of Weft's, with libweft to prepare and check its files."""

    def __init__(self, driver: Driver, helper: Client, *settings: str) -> None:
        self.driver, self.helper, self.settings = driver, helper, settings
        helper("pour", SAMPLE, REPLICATED.name, 0, 6 * MIB)
        self("learn", SAMPLE)

    def __call__(self, *request: object) -> None:
        self.driver.ask("use", self.helper.cluster.uri(), *self.settings)
        self.driver.ask(*request)


@contextmanager
def writes(layout: Layout, arrow: Arrow, rig: Rig) -> Iterator[Trials]:
    folder = str(Path(FILE).parent)
    arrow.helper.cluster.hdfs("dfs", "-mkdir", "-p", folder)
    policy = ["-policy", layout.name] if layout == RS else ["-replicate"]
    arrow.helper.cluster.hdfs("ec", "-setPolicy", "-path", folder, *policy)
    pour = partial(arrow, "pour", FILE, rig.size)
    trials: Trials = {WEFT: partial(streaming.time_write, arrow.helper, layout, rig.size, pour)}
    for name, java in rig.clients(APACHE).items():
        trials[name] = partial(streaming.time_pour, java, layout, rig.size)
    yield trials


@contextmanager
def reads(layout: Layout, arrow: Arrow, rig: Rig) -> Iterator[Trials]:
    def trial(reader: Callable[..., object], *arguments: object) -> Sample:
        return Sample(rig.size / MB / seconds(reader, "drain", FILE, *arguments))

    apache = rig.clients(APACHE)
    trials: Trials = {name: partial(trial, java) for name, java in apache.items()}
    with streaming.readable(rig, apache | {WEFT: arrow.helper}, layout):
        yield {WEFT: partial(trial, arrow, rig.size)} | trials
        arrow("verify", FILE)


def batches(batch: small.Batch, arrow: Arrow, rig: Rig) -> AbstractContextManager[Trials]:
    return small.batches_by({WEFT: arrow, **rig.clients(APACHE)}, batch, rig)


def start_short_circuit(driver: Driver, rig: Rig) -> Arrow:
    site = rig.enter_context(short_circuit_site())
    cluster = rig.enter_context(scratch_cluster(parent=rig.memory, settings=site))
    return Arrow(driver, Client(rig.weft_driver, cluster), *(f"{k}={v}" for k, v in site.items()))


def run(rig: Rig, rounds: int) -> str:
    python = built(ROOT / "build/venv/bin/python")
    command = ["env", f"JAVA_HOME={built(BUILD / 'lib/weft')}", str(python), "-P"]
    driver = rig.enter_context(
        running_driver("pyarrow", [*command, ROOT / "bench/arrow_driver.py"])
    )
    cluster = rig.enter_context(scratch_cluster(parent=rig.memory))
    remote, local = (
        Arrow(driver, Client(rig.weft_driver, cluster)),
        start_short_circuit(driver, rig),
    )
    # The target, and how many runs warm Apache.
    large = TIMES_APACHE, APACHE_WARM_RUNS
    rows = [
        ("RS-6-3 write, MB/s", writes(RS, remote, rig), *large),
        ("RS-6-3 read, MB/s", reads(RS, remote, rig), *large),
        ("3-replica write, MB/s", writes(REPLICATED, remote, rig), *large),
        ("Replicated read, MB/s", reads(REPLICATED, remote, rig), *large),
        # Hadoop's client reads by TCP in these two: the peer has no domain sockets.
        ("RS-6-3 read, short-circuit, MB/s", reads(RS, local, rig), *large),
        ("Replicated read, short-circuit, MB/s", reads(REPLICATED, local, rig), *large),
        ("64 KiB files written a second", batches(small.FILE_WRITES, remote, rig), None, 12),
        ("64 KiB files read a second", batches(small.FILE_READS, remote, rig), None, 6),
    ]
    lines = []
    for title, prepared, target, warm_runs in rows:
        with prepared as trials:
            medians = measure.compare(title, trials, rounds, warm_runs)
        ours, theirs = medians[WEFT].rate, medians[APACHE].rate if APACHE in medians else None
        times = ratio(ours, theirs)
        figures = [show(ours), show(theirs), show(times, ".2f"), show(target, "g")]
        lines.append([title, *figures, verdict(target, times)])
    return table(["", "pyarrow on Weft", "Java on Apache", "Ratio", "At least", "Verdict"], lines)
