"""A log's writer: small records that are each flushed, and the recovery of its lease."""

import getpass
import itertools
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from bench import streaming
from bench.measure import APACHE, JAVA, WEFT, Sample, Trials, seconds
from bench.rig import Rig
from bench.small import scaled
from peer.client import Client, ClientError

RECORD_BYTES = 1 << 10
RECORDS = 10_000
RECORDS_ON_DISK = 3_000
RECORDS_BEFORE_RECOVERY = 100
POLL_SECONDS = 0.005
SEED = 1
FILE_NUMBERS = itertools.count()


def begin_log(client: Client) -> str:
    path = f"/logs/{next(FILE_NUMBERS)}"
    client.create(path, streaming.REPLICATED.name)
    return path


def verify(client: Client, path: str, records: int) -> None:
    if (length := client.verify(path, SEED)) != records * RECORD_BYTES:
        raise RuntimeError(f"flushed {records} records, but {path} has {length} bytes")


@contextmanager
def flushes(call: str, rig: Rig, records: int = RECORDS) -> Iterator[Trials]:
    count = scaled(records, rig)

    def trial(client: Client) -> Sample:
        path = begin_log(client)
        took = seconds(client, "flushes", path, SEED, call, count)
        verify(client, path, count)
        client("close", path)
        client("remove", path)
        return Sample(count / took)

    yield {name: partial(trial, c) for name, c in rig.clients(WEFT, JAVA, APACHE).items()}


@contextmanager
def syncs_on_disk(rig: Rig) -> Iterator[Trials]:
    with (
        Rig(rig.contenders, rig.size, memory=rig.disk, disk=rig.disk) as on_disk,
        flushes("hsync", on_disk, RECORDS_ON_DISK) as trials,
    ):
        yield trials


def time_recovery(client: Client) -> float:
    """From a second client's call until it knows the file to be closed."""
    path = begin_log(client)
    client("flushes", path, SEED, "hflush", RECORDS_BEFORE_RECOVERY)
    # Naming the user gives another client, with the same rights.
    rescuer = client.as_user(getpass.getuser())
    rescuer("is-closed", path)

    def recover() -> None:
        closed = rescuer("recover-lease", path)
        while closed != ["true"]:
            time.sleep(POLL_SECONDS)
            closed = rescuer("is-closed", path)

    took = seconds(recover)
    verify(rescuer, path, RECORDS_BEFORE_RECOVERY)
    with suppress(ClientError):
        client("close", path)
    client("remove", path)
    return took


def recovery_milliseconds(rig: Rig, rounds: int) -> dict[str, float]:
    return {
        name: 1000 * statistics.median(time_recovery(client) for _ in range(rounds))
        for name, client in rig.clients(WEFT, APACHE).items()
    }
