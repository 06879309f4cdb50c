"""Hadoop's jobs on its local runner, all in one JVM, so that none pays for starting another."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from peer.client import SOURCES, Client, Driver, running_driver
from peer.cluster import Cluster
from peer.java import SHOWN_CHARACTERS, Java, compiled, peer_jars
from peer.scratch import scratch_directory
from peer.yarn import yarn_jars

SOURCE = Path(__file__).resolve().with_name("ToolDriver.java")
LOG = "tools.log"
POLL_MILLISECONDS = 10


@dataclass(frozen=True)
class Tools:
    driver: Driver
    # Where they run and leave their reports.
    directory: Path

    def client(self, cluster: Cluster) -> Client:
        """For the Java driver's other commands."""
        return Client(self.driver, cluster)

    def run(self, cluster: Cluster, tool: str, *words: object) -> None:
        """Runs the Tool of that class, which must succeed, with `cluster` as its default."""
        log = self.directory / LOG
        start = log.stat().st_size
        (status,) = self.client(cluster)("tool", tool, *words)
        if status != "0":
            said = log.read_bytes()[start:].decode(errors="replace")
            raise RuntimeError(f"{tool} {words}: exit {status}\n{said[-SHOWN_CHARACTERS:]}")


@contextmanager
def local_tools(options: Sequence[str] = (), parent: Path | None = None) -> Iterator[Tools]:
    """`options` are the JVM's. Maps spill below `parent`."""
    hadoop = [compiled(SOURCES, peer_jars()), peer_jars()]
    java = Java([compiled(SOURCE, *hadoop), *hadoop, yarn_jars()], options)
    with scratch_directory(parent) as directory, (directory / LOG).open("ab") as log:
        settings = [
            f"hadoop.tmp.dir={directory}",
            f"mapreduce.jobtracker.staging.root.dir={directory}/staging",
            f"mapreduce.client.completion.pollinterval={POLL_MILLISECONDS}",
            f"mapreduce.client.progressmonitor.pollinterval={POLL_MILLISECONDS}",
        ]
        command = ["env", "-C", str(directory), *java.command(None, "ToolDriver", *settings)]
        with running_driver("Hadoop's tools", command, log.fileno()) as driver:
            yield Tools(driver, directory)
