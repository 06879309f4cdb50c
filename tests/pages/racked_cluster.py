"""An HA cluster whose DataNodes have names and racks."""

from peer.cluster import Cluster
from peer.scratch import WEFT, built

RACKS = 3


def rack_of(datanode):
    return f"/rack{int(datanode.removeprefix('dn')) % RACKS + 1}"


def racked_cluster(directory, settings, **counts):
    """It is not started yet."""
    table = directory / "racks"
    racks = {
        "net.topology.node.switch.mapping.impl": "org.apache.hadoop.net.TableMapping",
        "net.topology.table.file.name": str(table),
    }
    cluster = Cluster(
        directory, built(WEFT), namenodes=2, journalnodes=3, settings=racks | settings, **counts
    )
    table.write_text("".join(f"{name} {rack_of(name)}\n" for name in cluster.datanodes))
    for name in cluster.datanodes:
        cluster.configure(name, {"dfs.datanode.hostname": name})
    return cluster
