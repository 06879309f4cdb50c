"""The clusters and clients of a run, each started when a row first needs it."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from bench import processes
from bench.measure import APACHE, COMMAND, WEFT
from peer import client, cluster
from peer.client import Client, Driver
from peer.cluster import Cluster, Settings
from peer.scratch import scratch_cluster

# Apache deletes blocks on these two timers; they touch no transfer.
PROMPT_DELETION = {"dfs.heartbeat.interval": "1", "dfs.namenode.redundancy.interval.seconds": "1"}


class Rig(ExitStack):
    def __init__(self, contenders: list[str], size: int, memory: Path, disk: Path) -> None:
        super().__init__()
        self.contenders, self.size, self.memory, self.disk = contenders, size, memory, disk
        self._clusters: dict[str, Cluster] = {}
        self.peak_datanode_bytes: dict[str, int] = {}

    @cached_property
    def weft_driver(self) -> Driver:
        return self.enter_context(client.weft_driver())

    @cached_property
    def java_driver(self) -> Driver:
        return self.enter_context(client.java_driver(quiet=True))

    def clients(self, *wanted: str) -> dict[str, Client]:
        """For those of `wanted` that take part. The command's client prepares and checks files."""
        return {name: self._client(name) for name in wanted if name in self.contenders}

    def note_memory(self, *others: Cluster) -> None:
        """To be called before DataNodes end, since their peaks go with them."""
        for system, running in [*self._clusters.items(), *((WEFT, other) for other in others)]:
            peak = processes.peak_datanode_bytes(running)
            self.peak_datanode_bytes[system] = max(peak, self.peak_datanode_bytes.get(system, 0))

    def _client(self, contender: str) -> Client:
        system = APACHE if contender == APACHE else WEFT
        if system not in self._clusters:
            self._clusters[system] = (
                self.start_apache(PROMPT_DELETION)
                if system == APACHE
                else self.enter_context(scratch_cluster(parent=self.memory))
            )
        driver = self.weft_driver if contender in (WEFT, COMMAND) else self.java_driver
        return Client(driver, self._clusters[system])

    def start_apache(self, settings: Settings, datanodes: int = 9) -> Cluster:
        apache = self.enter_context(
            scratch_cluster(cluster.APACHE, self.memory, settings=settings, datanodes=datanodes)
        )
        coders = Client(self.java_driver, apache)("coders")
        if coders != ["NativeRSRawEncoder", "NativeRSRawDecoder"]:
            raise RuntimeError(f"Hadoop's client uses {coders}, not ISA-L")
        if not processes.datanodes_have_loaded(apache, "libhadoop.so"):
            raise RuntimeError("Apache's DataNodes have not loaded their native checksums")
        return apache
