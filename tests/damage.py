"""Ways to spoil a file's blocks, on Weft and on Apache HDFS alike."""

import re

from peer.cluster import wait_until

# With these a DataNode that has left is given up within a second.
GIVES_UP_SOON = {"dfs.namenode.heartbeat.recheck-interval": "0", "dfs.heartbeat.interval": "100ms"}


def block_ids(hdfs, path):
    """Of the file's blocks or groups, in order."""
    report = hdfs.run("fsck", path, "-files", "-blocks").stdout
    return [int(number) for number in re.findall(r"^\d+\. \S+:blk_(-?\d+)_", report, re.MULTILINE)]


def replica_files(cluster, block_id):
    """On every DataNode. A replica under 256 KiB has none on Weft."""
    return sorted(cluster.directory.glob(f"dn*/disk*/**/blk_{block_id}"))


def flip(replica, offset):
    with replica.open("r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 1]))


def await_report(hdfs, path, condition):
    """The first `fsck -files -blocks` of the path that satisfies the condition."""
    reports = []

    def holds():
        reports[:] = [hdfs.run("fsck", path, "-files", "-blocks").stdout]
        return condition(reports[0])

    try:
        wait_until(holds, "a report", 90)
    except TimeoutError as error:
        raise TimeoutError(f"{error}; the last was:\n{reports[0]}") from None
    return reports[0]


def await_whole(hdfs, path):
    """A file may close before the NameNode has heard of every holder."""
    await_report(hdfs, path, lambda report: "HEALTHY" in report and "Under repl" not in report)
