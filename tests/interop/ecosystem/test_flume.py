"""Flume drains a Kafka topic into files, which it flushes, closes and renames as it goes."""

from pathlib import Path

import pytest

from peer.cluster import listening
from peer.java import Java, compiled, maven_jars, peer_jars
from peer.processes import ProcessGroup
from peer.scratch import scratch_directory
from tests.interop.ecosystem.file_system import POMS, file_system, files, read

pytestmark = pytest.mark.slow

TOPIC = "events"
SINK = "/flume"
EVENTS_IN_A_FILE = 1000
ANY_CLUSTER_ID = "AAAAAAAAAAAAAAAAAAAAAQ"


def write_properties(path, settings):
    path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    return path


class Kafka:
    def __init__(self, processes, cluster):
        self.address, controller = cluster.address("kafka", "data"), cluster.address("kafka", "rpc")
        jars = maven_jars(POMS / "kafka.xml")
        producer = compiled(Path(__file__).resolve().parents[1] / "java/Produce.java", jars)
        self.java = Java([producer, jars], environment=processes.environment, native=False)
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "log.dirs": processes.directory / "kafka",
            "log.cleaner.enable": "false",
            "num.partitions": 3,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "group.initial.rebalance.delay.ms": 0,
        }
        file = write_properties(processes.directory / "kafka.properties", settings)
        self.java.run(None, "kafka.tools.StorageTool", "format", "-t", ANY_CLUSTER_ID, "-c", file)
        processes.start("kafka", self.java.command(None, "kafka.Kafka", file))
        processes.wait_until(lambda: listening(self.address), "Kafka")

    def produce(self, first, end):
        self.java.run(None, "Produce", self.address, TOPIC, first, end)


def start_flume(processes, cluster, kafka):
    source, sink = "agent.sources.in", "agent.sinks.out"
    settings = {
        "agent.sources": "in",
        "agent.channels": "queue",
        "agent.sinks": "out",
        "agent.channels.queue.type": "memory",
        "agent.channels.queue.capacity": 10_000,
        f"{source}.channels": "queue",
        f"{source}.type": "org.apache.flume.source.kafka.KafkaSource",
        f"{source}.batchSize": 100,
        f"{source}.kafka.bootstrap.servers": kafka.address,
        f"{source}.kafka.topics": TOPIC,
        f"{source}.kafka.consumer.auto.offset.reset": "earliest",
        f"{sink}.channel": "queue",
        f"{sink}.type": "hdfs",
        f"{sink}.hdfs.path": f"{cluster.uri()}{SINK}/%{{topic}}",
        f"{sink}.hdfs.fileType": "DataStream",
        f"{sink}.hdfs.rollCount": EVENTS_IN_A_FILE,
        f"{sink}.hdfs.rollInterval": 0,
        f"{sink}.hdfs.rollSize": 0,
    }
    file = write_properties(processes.directory / "flume.properties", settings)
    java = Java([peer_jars(), maven_jars(POMS / "flume.xml")])
    main = "org.apache.flume.node.Application"
    processes.start("flume", java.command(cluster, main, "--name", "agent", "--conf-file", file))


def drained(hdfs):
    """A file may be renamed between the listing and the read; the next look then finds it."""
    return sorted(hdfs.run("dfs", "-cat", f"{SINK}/{TOPIC}/*").stdout.splitlines())


def events(count):
    return sorted(f"event {number}" for number in range(count))


def test_flume_drains_a_topic():
    with (
        file_system(datanodes=3) as hdfs,
        scratch_directory() as directory,
        ProcessGroup(directory) as processes,
    ):
        kafka = Kafka(processes, hdfs.cluster)
        kafka.produce(0, 2500)
        start_flume(processes, hdfs.cluster, kafka)
        processes.wait_until(lambda: drained(hdfs) == events(2500), "the backlog")
        kafka.produce(2500, 4200)
        processes.wait_until(lambda: drained(hdfs) == events(4200), "the later events")

        # Flume would have rolled more often, had it seen a pipeline short of replicas.
        names = list(files(hdfs, SINK))
        counts = [read(hdfs, f"{SINK}/{name}").count(b"\n") for name in names]
        assert counts == [*[EVENTS_IN_A_FILE] * 4, 200]
        assert [name.endswith(".tmp") for name in names] == [*[False] * 4, True]
