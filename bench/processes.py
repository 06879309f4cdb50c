"""What a cluster's daemons use: CPU, memory and disk."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bench.measure import MIB
from peer.cluster import Cluster, wait_until

# Indexes and logs grow a little with every file.
LEFTOVER_BYTES = 16 * MIB
QUIET_SECONDS = 0.1
QUIET_CPU_SECONDS = 0.01
MAX_QUIET_WAITS = 20


def _process_files(cluster: Cluster, daemons: list[str], name: str) -> list[str]:
    return [Path(f"/proc/{pid}/{name}").read_text() for pid in map(cluster.pid, daemons) if pid]


def _cpu_clock(pid: int) -> int:
    """As clock_getcpuclockid gives it. The figures in /proc count only whole ticks."""
    return (~pid << 3) | 2


def cpu_seconds(cluster: Cluster, daemons: list[str]) -> float:
    return sum(time.clock_gettime(_cpu_clock(pid)) for pid in map(cluster.pid, daemons) if pid)


def peak_datanode_bytes(cluster: Cluster) -> int:
    """The highest resident size that any running DataNode has reached."""
    statuses = "".join(_process_files(cluster, cluster.datanodes, "status"))
    return max(int(kib) for kib in re.findall(r"VmHWM:\s*(\d+)", statuses)) * 1024


def datanodes_have_loaded(cluster: Cluster, library: str) -> bool:
    return all(library in maps for maps in _process_files(cluster, cluster.datanodes, "maps"))


def stored_bytes(cluster: Cluster) -> int:
    total = 0
    for disk in cluster.directory.glob("dn*/disk*"):
        for folder, _, names in os.walk(disk):
            for name in names:
                with suppress(FileNotFoundError):
                    total += Path(folder, name).stat().st_size
    return total


def settle(cluster: Cluster) -> None:
    """Lets background work, such as freeing pages or compiling, end before the next timing."""
    daemons = cluster.namenodes + cluster.journalnodes + cluster.datanodes
    for _ in range(MAX_QUIET_WAITS):
        before = cpu_seconds(cluster, daemons)
        time.sleep(QUIET_SECONDS)
        if cpu_seconds(cluster, daemons) - before <= QUIET_CPU_SECONDS:
            return


@contextmanager
def space_returned(cluster: Cluster) -> Iterator[None]:
    """On exit, waits until the DataNodes have removed what the body wrote and deleted."""
    limit = stored_bytes(cluster) + LEFTOVER_BYTES
    yield
    wait_until(lambda: stored_bytes(cluster) <= limit, "deleted blocks to leave the disks")
    settle(cluster)
