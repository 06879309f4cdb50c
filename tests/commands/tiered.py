"""Files on a cluster whose disks have types, and where their bytes really are."""

import json
import random
import re
import subprocess
from contextlib import contextmanager

from peer.cluster import wait_until
from peer.scratch import clean_environment

MIB = 1 << 20
RS = "RS-3-2-1024k"
SUCCESS = "Mover Successful: all blocks satisfy the specified storage policy. Exiting...\n"


class Tiered:
    def __init__(self, hdfs, disk_types):
        self.hdfs, self.cluster = hdfs, hdfs.cluster
        self.disks = {
            self.cluster.directory / name / f"disk{number}": kind
            for name, kinds in zip(self.cluster.datanodes, disk_types, strict=True)
            for number, kind in enumerate(kinds.split(","))
        }
        self.files = {}
        hdfs("ec", "-enablePolicy", "-policy", RS)

    def set(self, path, policy):
        self.hdfs("storagepolicies", "-setStoragePolicy", "-path", path, "-policy", policy)

    def put(self, path, length, *options):
        self.files[path] = random.Random(path).randbytes(length)
        self.hdfs("dfs", *options, "-put", "-", path, stdin=self.files[path])

    def fill(self, top, policy=None):
        """Large and packed replicas in `top`, and groups in `top`/ec."""
        self.hdfs("dfs", "-mkdir", "-p", f"{top}/ec")
        self.hdfs("ec", "-setPolicy", "-path", f"{top}/ec", "-policy", RS)
        if policy:
            self.set(top, policy)
        self.put(f"{top}/large", MIB + 400_001, "-Ddfs.blocksize=1m")
        self.put(f"{top}/small", 5003)
        self.put(f"{top}/ec/wide", 3 * MIB - 5)
        self.put(f"{top}/ec/narrow", 70_001)

    def blocks(self, path):
        report = json.loads(self.hdfs.run("fsck", path, "-files", "-blocks", "--json").stdout)
        return [block for file in report["files"] for block in file.get("blocks", [])]

    def types(self, path):
        """Each distinct mix of types among the blocks at and below `path`, by the NameNode."""
        mixes = (sorted(r["storage_type"] for r in b["replicas"]) for b in self.blocks(path))
        return {" ".join(mix) for mix in mixes}

    def only_on(self, path):
        return {kind for mix in self.types(path) for kind in mix.split()}

    def holders(self, path):
        return [sorted(r["address"] for r in block["replicas"]) for block in self.blocks(path)]

    def stored_on(self, piece):
        """The types of the disks that have a file with exactly these bytes."""
        return sorted(
            kind
            for disk, kind in self.disks.items()
            for file in disk.rglob("blk_*")
            if re.fullmatch(r"blk_-?\d+(\.\d+)?", file.name) and read_if_there(file) == piece
        )

    def await_stored(self, path, kinds):
        """For the first MiB of a file, which is a block or an internal block."""
        piece = self.files[path][:MIB]
        wait_until(lambda: self.stored_on(piece) == kinds, f"{path} to lie on {kinds}", 30)

    def verify(self, top):
        files = {path: data for path, data in self.files.items() if path.startswith(f"{top}/")}
        assert files
        assert self.hdfs("dfs", "-cat", *files, text=False) == b"".join(files.values())

    def move(self, *paths):
        assert SUCCESS in self.hdfs("mover", "-p", *paths)

    def limit(self, bandwidth):
        self.hdfs("dfsadmin", "-setBalancerBandwidth", bandwidth)

    @contextmanager
    def in_mid_move(self, path):
        """A mover whose copies between DataNodes take minutes, until the limit is lifted."""
        before = {file for disk in self.disks for file in disk.rglob("blk_*")}
        self.limit(1000)
        command = [*self.hdfs.command, "mover", "-p", path]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, text=True, env=clean_environment(), **pipes) as mover:
            try:
                wait_until(
                    lambda: any(set(disk.rglob("blk_*")) - before for disk in self.disks),
                    "a copy to begin",
                    30,
                )
                yield mover
            finally:
                mover.kill()
                self.limit(1 << 30)

    def finish(self, mover):
        self.limit(1 << 30)
        output = mover.communicate(timeout=90)[0]
        assert (mover.returncode, SUCCESS in output) == (0, True), output


def read_if_there(file):
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None
