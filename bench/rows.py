"""Every row of the benchmark, with its target."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from bench import disk, flushing, small, streaming
from bench.measure import APACHE, DISK, FLOOR, Trials
from bench.rig import Rig
from bench.streaming import REPLICATED, RS

FLOOR_SHARE = 0.85


@dataclass(frozen=True)
class Row:
    title: str
    trials: Callable[[Rig], AbstractContextManager[Trials]]
    # libweft must reach this multiple of that contender. A row of small operations has none.
    target: tuple[float, str] | None = None
    # Enough for 4 GiB of streaming, 12,000 small files or 150,000 calls.
    apache_warm_runs: int = 4
    # For a row of small operations: the multiple of Apache's rate that libweft must reach.
    times_apache: float | None = None


# In running order: the degraded read restarts Apache's DataNodes, which leaves them cold.
ROWS = {
    "rs-write": Row("RS-6-3 write", partial(streaming.writes, RS), (2.4, APACHE)),
    "rs-read": Row("RS-6-3 read", partial(streaming.reads, RS), (2.5, APACHE)),
    "replicated-write": Row(
        "3-replica write", partial(streaming.writes, REPLICATED), (FLOOR_SHARE, FLOOR)
    ),
    "replicated-read": Row(
        "Replicated read", partial(streaming.reads, REPLICATED), (FLOOR_SHARE, FLOOR)
    ),
    "random-read": Row("Random 4 KiB read, 1 thread", small.random_reads),
    "small-write": Row(
        "Write a 64 KiB file, 16 threads", partial(small.batches, small.FILE_WRITES), None, 12
    ),
    "small-read": Row(
        "Read a 64 KiB file, 16 threads", partial(small.batches, small.FILE_READS), None, 6
    ),
    "mkdir": Row("mkdir, 32 threads", partial(small.batches, small.MKDIRS), None, 8),
    "stat": Row("stat, 32 threads", partial(small.batches, small.STATS), None, 8),
    "hflush": Row("1 KiB and hflush", partial(flushing.flushes, "hflush"), times_apache=2),
    "hsync": Row("1 KiB and hsync", partial(flushing.flushes, "hsync"), times_apache=2),
    "degraded-read": Row(
        "RS-6-3 read, 3 DataNodes down", partial(streaming.reads, RS, degraded=True), (2, APACHE)
    ),
    "disk-hsync": Row("1 KiB and hsync, real disk", flushing.syncs_on_disk, times_apache=2),
    "disk-write": Row("RS-6-3 write, real disk", disk.writes, (0.85, DISK)),
}
