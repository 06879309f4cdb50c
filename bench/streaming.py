"""Rows that move one large file. Each yields a trial for every contender, then cleans up."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import processes
from bench.measure import APACHE, COMMAND, FLOOR, GIB, JAVA, MB, MIB, WEFT, Sample, Trials, seconds
from bench.rig import Rig
from peer.client import LOAD_SEED, Client
from peer.cluster import wait_until
from peer.scratch import BUILD, built, scratch_directory

FILE = "/large/file"
LOSSES = 3


@dataclass(frozen=True)
class Layout:
    name: str
    # How the names of the floor's workloads begin.
    floor: str


RS = Layout("RS-6-3-1024k", "rs")
REPLICATED = Layout("3", "replicated")


def pour(client: Client, layout: Layout, size: int, block_bytes: int = 0) -> None:
    client("pour", FILE, layout.name, block_bytes, size)


def verify(client: Client, layout: Layout, size: int) -> None:
    found = [str(client.verify(FILE, LOAD_SEED)), client("stat", FILE)[1]]
    if found != [str(size), layout.name]:
        raise RuntimeError(f"wrote {size} bytes as {layout.name}, but found {found}")


def dfs(client: Client, *arguments: str | Path) -> None:
    """Runs `hdfs dfs`, with its output going to /dev/null."""
    command = [str(client.cluster.program), "--config", f"{client.cluster.directory}/conf", "dfs"]
    subprocess.check_call([*command, *arguments], stdout=subprocess.DEVNULL)


def run_floor(directory: Path, workload: str, size: int) -> Sample:
    program = built(BUILD / "bench" / "floor")
    moved, took = subprocess.check_output([program, directory, workload, str(size)]).split()
    return Sample(int(moved) / MB / float(took))


def time_floor_write(layout: Layout, rig: Rig) -> Sample:
    with scratch_directory(rig.memory) as directory:
        return run_floor(directory, f"{layout.floor}-write", rig.size)


@contextmanager
def stored(client: Client, layout: Layout, size: int, block_bytes: int = 0) -> Iterator[None]:
    with processes.space_returned(client.cluster):
        pour(client, layout, size, block_bytes)
        yield
        client("remove", FILE)


def time_write(client: Client, layout: Layout, size: int, write: Callable[[], None]) -> Sample:
    cluster = client.cluster
    with processes.space_returned(cluster):
        before = processes.cpu_seconds(cluster, cluster.datanodes)
        took = seconds(write)
        cpu = processes.cpu_seconds(cluster, cluster.datanodes) - before
        verify(client, layout, size)
        client("remove", FILE)
    return Sample(size / MB / took, cpu * GIB / size)


def time_pour(client: Client, layout: Layout, size: int) -> Sample:
    return time_write(client, layout, size, partial(pour, client, layout, size))


@contextmanager
def writes(layout: Layout, rig: Rig) -> Iterator[Trials]:
    clients = rig.clients(WEFT, JAVA, APACHE)
    trials: Trials = {name: partial(time_pour, c, layout, rig.size) for name, c in clients.items()}
    with scratch_directory(rig.memory) as local:
        for client in rig.clients(COMMAND).values():
            with stored(client, layout, rig.size):
                dfs(client, "-get", FILE, local / "source")
            policy = ["-policy", layout.name] if layout == RS else ["-replicate"]
            client.cluster.hdfs("ec", "-setPolicy", "-path", str(Path(FILE).parent), *policy)
            put = partial(dfs, client, "-put", local / "source", FILE)
            trials[COMMAND] = partial(time_write, client, layout, rig.size, put)
        yield trials | (
            {FLOOR: partial(time_floor_write, layout, rig)} if FLOOR in rig.contenders else {}
        )


@contextmanager
def data_holders_down(rig: Rig, client: Client) -> Iterator[None]:
    cluster = client.cluster
    wait_until(lambda: len(client.locate(FILE)[0].holders) == len(cluster.datanodes), "reports")
    victims = client.first_holders(FILE, LOSSES)
    rig.note_memory()
    cluster.kill(*victims)
    yield
    cluster.start(*victims)
    cluster.wait_until_ready()


@contextmanager
def readable(
    rig: Rig, clients: dict[str, Client], layout: Layout, *, degraded: bool = False
) -> Iterator[None]:
    """Stores the file on each client's cluster; on exit every client verifies it."""
    # As one group, so that every stripe loses three cells of data on both systems.
    block_bytes = -(-rig.size // MIB) * MIB if degraded else 0
    with ExitStack() as undo:
        for client in {client.cluster: client for client in clients.values()}.values():
            undo.enter_context(stored(client, layout, rig.size, block_bytes))
            if degraded:
                undo.enter_context(data_holders_down(rig, client))
        yield
        for client in clients.values():
            verify(client, layout, rig.size)


@contextmanager
def reads(layout: Layout, rig: Rig, *, degraded: bool = False) -> Iterator[Trials]:
    def trial(name: str, client: Client) -> Sample:
        if name == COMMAND:
            return Sample(rig.size / MB / seconds(dfs, client, "-cat", FILE))
        return Sample(rig.size / MB / seconds(client, "drain", FILE))

    clients = rig.clients(WEFT, COMMAND, JAVA, APACHE)
    trials: Trials = {name: partial(trial, name, client) for name, client in clients.items()}
    with readable(rig, clients, layout, degraded=degraded), scratch_directory(rig.memory) as local:
        if FLOOR in rig.contenders:
            run_floor(local, f"{layout.floor}-write", rig.size)
            trials[FLOOR] = partial(run_floor, local, f"{layout.floor}-read", rig.size)
        yield trials
