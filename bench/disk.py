"""The row that writes to a real disk, beside the disk alone and the floor on tmpfs."""

import errno
import mmap
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from bench import streaming
from bench.measure import DISK, FLOOR, MB, MIB, WEFT, Sample, Trials, seconds
from bench.rig import Rig
from peer.client import Client
from peer.scratch import scratch_cluster, scratch_directory

DATA_BLOCKS = 6
STORED_BLOCKS = 9
# A CRC of 4 bytes for each chunk of 512.
WITH_CHECKSUMS = 1 + 4 / 512


def write_synced(flags: int, buffer: mmap.mmap, length: int, path: Path) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | flags)
    try:
        while length > 0:
            length -= os.write(descriptor, memoryview(buffer)[:length])
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def time_disk(rig: Rig, flags: int) -> float:
    """The user's MB a second, were RS-6-3 nothing but writing its nine blocks at once."""
    pages = -(-int(rig.size / DATA_BLOCKS * WITH_CHECKSUMS) // mmap.PAGESIZE)
    with (
        mmap.mmap(-1, 4 * MIB) as buffer,
        scratch_directory(rig.disk) as directory,
        ThreadPoolExecutor(STORED_BLOCKS) as pool,
    ):
        buffer.write(os.urandom(len(buffer)))
        write = partial(write_synced, flags, buffer, pages * mmap.PAGESIZE)
        paths = [directory / str(i) for i in range(STORED_BLOCKS)]
        os.sync()
        return rig.size / MB / seconds(lambda: list(pool.map(write, paths)))


def best_of_disk(rig: Rig) -> Sample:
    """Through the page cache or past it, whichever this disk does faster."""
    cached = time_disk(rig, 0)
    try:
        return Sample(max(cached, time_disk(rig, os.O_DIRECT)))
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return Sample(cached)


def time_weft(client: Client, size: int) -> Sample:
    os.sync()
    return streaming.time_pour(client, streaming.RS, size)


@contextmanager
def writes(rig: Rig) -> Iterator[Trials]:
    trials: Trials = {}
    if FLOOR in rig.contenders:
        trials[DISK] = partial(best_of_disk, rig)
        trials[FLOOR] = partial(streaming.time_floor_write, streaming.RS, rig)
    with ExitStack() as undo:
        if WEFT in rig.contenders:
            cluster = undo.enter_context(scratch_cluster(parent=rig.disk))
            undo.callback(rig.note_memory, cluster)
            trials[WEFT] = partial(time_weft, Client(rig.weft_driver, cluster), rig.size)
        yield trials
