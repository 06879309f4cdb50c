"""A DataNode whose first disk is a third full, and whose second is new."""

import json
import random
import re
import shutil

from peer.cluster import wait_until

MIB = 1 << 20
CAPACITY = 64 * MIB


class Lopsided:
    SETTINGS = {"dfs.replication": "1", "dfs.blocksize": "1m"}  # noqa: RUF012

    def __init__(self, hdfs):
        self.hdfs, self.address = hdfs, hdfs.cluster.address("dn0", "rpc")
        home = self.home = hdfs.cluster.directory / "dn0"
        dice = random.Random(1)
        sizes = [MIB + 300_000, 20_000] * 16
        self.files = {f"{i:02}": dice.randbytes(size) for i, size in enumerate(sizes)}
        (home / "data").mkdir()
        for name, data in self.files.items():
            (home / "data" / name).write_bytes(data)
        hdfs("dfs", "-put", home / "data", "/data")

        hdfs.cluster.kill("dn0")
        reserved = shutil.disk_usage(home).total - CAPACITY
        hdfs.cluster.configure("dn0", self._disks(2) | {"dfs.datanode.du.reserved": str(reserved)})
        hdfs.cluster.start("dn0")
        wait_until(lambda: len(self.used()) == 2, "the new disk")

    def _disks(self, count):
        return {"dfs.datanode.data.dir": ",".join(f"{self.home}/disk{i}" for i in range(count))}

    def reconfigure(self, changes):
        self.hdfs.cluster.configure("dn0", changes)
        command = ["dfsadmin", "-reconfig", "datanode", self.address]
        self.hdfs(*command, "start")
        wait_until(lambda: "finished" in self.hdfs(*command, "status"), "the new settings")

    def use_disks(self, count):
        self.reconfigure(self._disks(count))
        wait_until(lambda: len(self.used()) == count, "the new disk")

    def set_limit(self, mib):
        self.reconfigure({"dfs.disk.balancer.max.disk.throughputInMBperSec": str(mib)})

    def used(self):
        """By disk, as the NameNode has it; empty while the DataNode is away."""
        report = self.hdfs.run("diskbalancer", "-report", "-node", self.address, "--json").stdout
        disks = [disk for node in json.loads(report)["nodes"] for disk in node["disks"]]
        return [disk["used_bytes"] for disk in sorted(disks, key=lambda disk: disk.get("path", ""))]

    def plan(self, *options):
        """The path of a new plan."""
        return self.hdfs("diskbalancer", "-plan", self.address, *options).splitlines()[-1]

    def state(self):
        return re.search(r"Result: (\w+)", self.hdfs("diskbalancer", "-query", self.address))[1]

    def work(self):
        """The figures of the plan's only pair of disks."""
        status = self.hdfs("diskbalancer", "-query", self.address, "-v")
        (pair,) = json.loads(status[status.index("\n[") :])
        return pair["workItem"]

    def await_level(self):
        wait_until(lambda: self.state() == "PLAN_DONE", "the plan's end")

        def level():
            used = self.used()
            return used and max(used) - min(used) < 6 * MIB

        wait_until(level, "level disks", 30)

    def verify(self):
        expected = b"".join(data for _, data in sorted(self.files.items()))
        assert self.hdfs("dfs", "-cat", "/data/*", text=False) == expected
