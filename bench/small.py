"""Rows of many small operations. Their counts shrink with a file size below 1 GiB."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial

from bench import streaming
from bench.measure import APACHE, GIB, JAVA, WEFT, Sample, Trials, seconds
from bench.rig import Rig
from peer.client import Client

FOLDER_NUMBERS = itertools.count()


@dataclass(frozen=True)
class Batch:
    """One run of a driver's `repeat`."""

    operation: str
    count: int
    threads: int
    # What must make the paths first, and what checks them afterwards, off the clock.
    before: str = ""
    after: str = ""


FILE_WRITES = Batch("write", 1000, 16, after="verify")
FILE_READS = Batch("read", 2000, 16, before="write", after="verify")
MKDIRS = Batch("mkdir", 20_000, 32, after="stat")
STATS = Batch("stat", 20_000, 32, before="mkdir")
RANDOM_READS = 5000


def scaled(count: int, rig: Rig) -> int:
    return count * min(rig.size, GIB) // GIB


def batches(batch: Batch, rig: Rig) -> AbstractContextManager[Trials]:
    return batches_by(rig.clients(WEFT, JAVA, APACHE), batch, rig)


@contextmanager
def batches_by(
    clients: Mapping[str, Callable[..., object]], batch: Batch, rig: Rig
) -> Iterator[Trials]:
    """Deletes nothing, since deleting many small files would run on into the next timing."""
    count = scaled(batch.count, rig)
    folders: dict[str, str] = {}

    def repeat(name: str, operation: str) -> None:
        clients[name]("repeat", folders[name], operation, count, batch.threads)

    def trial(name: str) -> Sample:
        if not batch.before or name not in folders:
            folders[name] = f"/small/{next(FOLDER_NUMBERS)}"
            if batch.before:
                repeat(name, batch.before)
        return Sample(count / seconds(repeat, name, batch.operation))

    yield {name: partial(trial, name) for name in clients}
    if batch.after:
        for name in clients:
            repeat(name, batch.after)


@contextmanager
def random_reads(rig: Rig) -> Iterator[Trials]:
    count = scaled(RANDOM_READS, rig)

    def trial(client: Client) -> Sample:
        return Sample(count / seconds(client, "random-reads", streaming.FILE, count))

    clients = rig.clients(WEFT, JAVA, APACHE)
    with streaming.readable(rig, clients, streaming.REPLICATED):
        yield {name: partial(trial, client) for name, client in clients.items()}
