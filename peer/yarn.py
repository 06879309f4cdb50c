"""Apache YARN on loopback, storing on a cluster of either system."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from peer.cluster import HOST, Cluster, Settings, listening, write_site_file
from peer.java import OPENED_PACKAGES, QUICK_JVM, Java, maven_jars
from peer.processes import ProcessGroup

POM = Path(__file__).resolve().with_name("yarn.xml")
SERVER = "org.apache.hadoop.yarn.server"
DAEMONS = {
    "resourcemanager": f"{SERVER}.resourcemanager.ResourceManager",
    "nodemanager": f"{SERVER}.nodemanager.NodeManager",
}
ADDRESS_KEYS = (
    "yarn.resourcemanager.address",
    "yarn.resourcemanager.admin.address",
    "yarn.resourcemanager.resource-tracker.address",
    "yarn.resourcemanager.scheduler.address",
    "yarn.resourcemanager.webapp.address",
    "yarn.nodemanager.address",
    "yarn.nodemanager.collector-service.address",
    "yarn.nodemanager.localizer.address",
    "yarn.nodemanager.webapp.address",
    # Nothing serves these, but a client must not dial a stranger on the default ports.
    "mapreduce.jobhistory.address",
    "mapreduce.jobhistory.webapp.address",
    "yarn.timeline-service.address",
    "yarn.timeline-service.webapp.address",
    "yarn.timeline-service.reader.webapp.address",
)
# On the file system.
STAGING = "/yarn/staging"
AGGREGATED_LOGS = "/yarn/logs"

CONTAINER_MIB = 512
CONTAINERS = 4
# A job should take seconds, not wait out timers that suit a thousand nodes.
PROMPT: Settings = {
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200",
    "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "200",
    "yarn.resourcemanager.connect.retry-interval.ms": "500",
    "mapreduce.client.completion.pollinterval": "200",
    "mapreduce.client.progressmonitor.pollinterval": "200",
}
SMALL: Settings = {
    "yarn.nodemanager.resource.memory-mb": str(CONTAINERS * CONTAINER_MIB),
    "yarn.scheduler.minimum-allocation-mb": str(CONTAINER_MIB),
    "yarn.scheduler.maximum-allocation-mb": str(CONTAINERS * CONTAINER_MIB),
    "yarn.scheduler.capacity.root.queues": "default",
    "yarn.scheduler.capacity.root.default.capacity": "100",
    "yarn.scheduler.capacity.maximum-am-resource-percent": "1",
    "yarn.nodemanager.pmem-check-enabled": "false",
    "yarn.nodemanager.vmem-check-enabled": "false",
    "yarn.nodemanager.container-monitor.enabled": "false",
    "yarn.nodemanager.disk-health-checker.enable": "false",
    "yarn.app.mapreduce.am.resource.mb": str(CONTAINER_MIB),
    "yarn.app.mapreduce.am.command-opts": "-Xmx400m",
    "mapreduce.map.memory.mb": str(CONTAINER_MIB),
    "mapreduce.reduce.memory.mb": str(CONTAINER_MIB),
    "mapreduce.task.io.sort.mb": "32",
}
# A second attempt would hide a fault of the file system's.
STRICT: Settings = {
    "mapreduce.am.max-attempts": "1",
    "mapreduce.map.maxattempts": "1",
    "mapreduce.reduce.maxattempts": "1",
    "mapreduce.map.speculative": "false",
    "mapreduce.reduce.speculative": "false",
}


def yarn_jars() -> Path:
    """A class path entry: YARN, MapReduce, their example and test jobs, and DistCp."""
    return maven_jars(POM)


class Yarn:
    """A ResourceManager and a NodeManager. On exit they and all containers are gone.

    `conf` holds all four site files. `class_path` is added for daemons, containers and clients.
    """

    def __init__(
        self,
        cluster: Cluster,
        directory: Path,
        settings: Settings | None = None,
        class_path: Sequence[Path] = (),
    ) -> None:
        self.cluster, self.processes = cluster, ProcessGroup(directory)
        self.conf = self.processes.directory / "conf"
        self.java = Java(
            [self.conf, yarn_jars(), *class_path], environment=self.processes.environment
        )
        self.settings = (
            PROMPT | SMALL | STRICT | self._places() | self._containers() | (settings or {})
        )
        shutil.copytree(cluster.directory / "conf", self.conf)
        # Whichever file of defaults a JVM loads last, a site file then follows it.
        for name in ("yarn-site.xml", "mapred-site.xml"):
            write_site_file(self.conf / name, self.settings)

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self.processes.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.processes.close()

    def run(self, main: str, *arguments: object) -> str:
        """The output of a client, such as a job's main class, which must succeed."""
        return self.java.run(None, main, *arguments)

    def _start(self) -> None:
        daemon = Java(self.java.class_path, ["-Dpeer.log.level=INFO"])
        java_home = Path(shutil.which("java") or "java").resolve().parents[1]
        for name, main in DAEMONS.items():
            self.processes.start(name, daemon.command(None, main), {"JAVA_HOME": str(java_home)})
        self.processes.wait_until(self._serves, "YARN to start")

    def _serves(self) -> bool:
        registered = "Registered with ResourceManager" in self.processes.log("nodemanager")
        return registered and listening(self.settings["yarn.resourcemanager.address"])

    def _places(self) -> Settings:
        home = self.processes.directory
        return {key: self.cluster.address("yarn", key) for key in ADDRESS_KEYS} | {
            "yarn.resourcemanager.hostname": HOST,
            "yarn.nodemanager.hostname": HOST,
            "yarn.timeline-service.hostname": HOST,
            "yarn.timeline-service.collector.bind-host": HOST,
            "mapreduce.shuffle.port": "0",
            "hadoop.tmp.dir": f"{home}/tmp",
            "yarn.nodemanager.local-dirs": f"{home}/local",
            "yarn.nodemanager.log-dirs": f"{home}/userlogs",
            "yarn.app.mapreduce.am.staging-dir": STAGING,
            "yarn.log-aggregation-enable": "true",
            "yarn.nodemanager.remote-app-log-dir": AGGREGATED_LOGS,
        }

    def _containers(self) -> Settings:
        class_path = ",".join(map(str, self.java.class_path))
        options = " ".join(["-XX:+UseSerialGC", *QUICK_JVM, *OPENED_PACKAGES])
        environment = self.processes.environment | {
            "HADOOP_CONF_DIR": str(self.conf),
            "JAVA_TOOL_OPTIONS": options,
        }
        return {f"yarn.nodemanager.admin-env.{key}": text for key, text in environment.items()} | {
            "mapreduce.framework.name": "yarn",
            "yarn.application.classpath": class_path,
            "mapreduce.application.classpath": class_path,
            "yarn.nodemanager.aux-services": "mapreduce_shuffle",
        }
