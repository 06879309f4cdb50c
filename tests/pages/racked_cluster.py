"""A cluster, HA by default, whose DataNodes have names and racks."""

from peer.cluster import Cluster
from peer.scratch import WEFT, built

RACKS = 3


def rack_of(datanode):
    return f"/rack{int(datanode.removeprefix('dn')) % RACKS + 1}"


def racked_cluster(directory, settings, rack_of=rack_of, **counts):
    """It is not started yet."""
    table = directory / "racks"
    racks = {
        "net.topology.node.switch.mapping.impl": "org.apache.hadoop.net.TableMapping",
        "net.topology.table.file.name": str(table),
    }
    counts = {"namenodes": 2, "journalnodes": 3} | counts
    cluster = Cluster(directory, built(WEFT), settings=racks | settings, **counts)
    table.write_text("".join(f"{name} {rack_of(name)}\n" for name in cluster.datanodes))
    for name in cluster.datanodes:
        cluster.configure(name, {"dfs.datanode.hostname": name})
    return cluster
