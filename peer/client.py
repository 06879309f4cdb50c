"""Hadoop's Java client and libweft behind one interface, through the programs in drivers/."""

import select
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from peer.cluster import APACHE, Cluster, Settings
from peer.java import compiled, peer_jars
from peer.scratch import BUILD, built, clean_environment

SOURCES = Path(__file__).resolve().with_name("drivers")
REPLY_SECONDS = 180
# The pattern that `pour` and `repeat` write.
LOAD_SEED = 0


class ClientError(Exception):
    """A failure that the client reported. From Java, `kind` is the exception's class."""

    def __init__(self, driver: str, kind: str, message: str) -> None:
        super().__init__(f"{driver}: {kind}: {message}")
        self.kind, self.message = kind, message


@dataclass(frozen=True)
class Driver:
    """A running driver. It serves any number of clusters, one request at a time."""

    name: str
    process: subprocess.Popen[str]

    def ask(self, *fields: object) -> list[str]:
        requests, replies = self.process.stdin, self.process.stdout
        assert requests
        assert replies
        print(*fields, sep="\t", file=requests, flush=True)
        if not select.select([replies], [], [], REPLY_SECONDS)[0]:
            # A late reply would pass for that to the next request.
            self.process.kill()
            raise TimeoutError(f"{self.name} gave no reply to {fields} in {REPLY_SECONDS} s")
        status, *reply = replies.readline().removesuffix("\n").split("\t")
        if status == "error":
            raise ClientError(self.name, *reply)
        if status != "ok":
            self.process.kill()
            raise RuntimeError(f"{self.name} ended on {fields}: {self.process.wait()} {status}")
        return reply


@contextmanager
def running_driver(
    name: str, command: Sequence[str | Path], log: int | None = None
) -> Iterator[Driver]:
    pipe = subprocess.PIPE
    with (
        suppress(BrokenPipeError),  # From closing the input of a driver that has died.
        subprocess.Popen(
            command, env=clean_environment(), stdin=pipe, stdout=pipe, stderr=log, encoding="utf-8"
        ) as process,
    ):
        try:
            yield Driver(name, process)
        finally:
            process.kill()


def weft_driver() -> AbstractContextManager[Driver]:
    return running_driver("libweft", [built(BUILD / "bench" / "weft_driver")])


def java_driver(
    settings: Settings | None = None, *, quiet: bool = False
) -> AbstractContextManager[Driver]:
    """`settings` win over each cluster's site files. `quiet` discards Hadoop's warnings."""
    classes = compiled(SOURCES, peer_jars())
    pairs = [f"{key}={value}" for key, value in (settings or {}).items()]
    # The configuration directory leads the class path.
    command: list[str | Path] = [APACHE, "--config", classes, "Driver", *pairs]
    return running_driver("Java", command, subprocess.DEVNULL if quiet else None)


@dataclass(frozen=True)
class Block:
    """A block or a block group."""

    offset: int
    length: int
    stamp: int
    # Each holder's index in the group (0 for a replica) and its name, data blocks first.
    holders: list[tuple[int, str]]


@dataclass(frozen=True)
class Client:
    """One driver's view of one cluster. A layout is a policy's name or a number of replicas."""

    driver: Driver
    cluster: Cluster
    user: str = ""

    def __call__(self, command: str, *arguments: object) -> list[str]:
        return self.driver.ask(self.cluster.directory / "conf", self.user, command, *arguments)

    def as_user(self, user: str) -> Self:
        return replace(self, user=user)

    def create(self, path: str, layout: str, block_bytes: int = 0) -> None:
        self("create", path, layout, block_bytes)

    def put(self, path: str, layout: str, seed: int, length: int) -> None:
        self.create(path, layout)
        self("write", path, seed, length)
        self("close", path)

    def verify(self, path: str, seed: int, piece_bytes: int = 0) -> int:
        """Reads the file through, comparing every byte, and gives its length."""
        return int(self("verify", path, seed, piece_bytes)[0])

    def verify_at(self, path: str, seed: int, ranges: Sequence[tuple[int, int]]) -> list[int]:
        """Compares each (offset, length) by a positional read, and gives the counts read."""
        return [int(n) for n in self("verify-at", path, seed, *(n for r in ranges for n in r))]

    def locate(self, path: str) -> list[Block]:
        blocks = []
        for field in self("locate", path):
            offset, length, stamp, *places = field.split()
            pairs = (place.split("@") for place in places)
            holders = [(int(index), self._name_at(address)) for index, address in pairs]
            holders.sort(key=lambda holder: holder[0])
            blocks.append(Block(int(offset), int(length), int(stamp), holders))
        return blocks

    def pipeline(self, path: str) -> list[str]:
        """The DataNodes that this client's writer is writing to, in order."""
        return [self._name_at(address) for address in self("pipeline", path)]

    def _name_at(self, address: str) -> str:
        return next(n for n in self.cluster.datanodes if self.cluster.address(n, "data") == address)

    def first_holders(self, path: str, count: int) -> list[str]:
        """Holders of the first block: data before parity, replicas in reading order."""
        names = [name for _, name in self.locate(path)[0].holders]
        if len(names) < count:
            raise LookupError(f"only {names} hold the first block of {path}")
        return names[:count]
