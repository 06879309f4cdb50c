"""A cluster of either system with both clients, and files whose contents follow from a seed."""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass

from peer.client import Client, ClientError
from peer.cluster import wait_until
from tests.interop.layouts import BUILT_IN, USER_DEFINED, Layout

CLIENTS = ["java", "ours"]
CHECKSUM_MODES = ["MD5MD5CRC", "COMPOSITE_CRC"]
FOLDER = "/files"
# Reads of this size start and end inside chunks.
ODD_PIECE_BYTES = 300_007
SEEDS = itertools.count(1)


@dataclass(frozen=True)
class File:
    layout: Layout
    length: int
    seed: int

    @classmethod
    def new(cls, layout, length):
        return cls(layout, length, next(SEEDS))

    @property
    def path(self):
        return f"{FOLDER}/{self.layout}-{self.length}-{self.seed}"

    @property
    def ranges(self):
        """Positional reads: across each boundary, of the whole file, and past its end."""
        edges = (edge for edge in self.layout.boundaries if edge <= self.length)
        inside = [(edge - 3, 1000) for edge in edges] + [(0, self.length), (self.length - 1, 2)]
        return [*(inside if self.length else []), (self.length, 1)]


class System:
    def __init__(self, cluster, java_driver, weft_driver):
        self.cluster = cluster
        self.java, self.ours = Client(java_driver, cluster), Client(weft_driver, cluster)
        self.clients = {"java": self.java, "ours": self.ours}
        added = self.java(
            "add-policy", "rs", USER_DEFINED.data, USER_DEFINED.tolerance, USER_DEFINED.cell
        )
        for name in [*added, *(policy.name for policy in BUILT_IN)]:
            self.java("enable-policy", name)
        self.wait_until_all_serve()

    def write(self, writer, file):
        self.clients[writer].put(file.path, file.layout.name, file.seed, file.length)
        return file

    def check(self, file):
        """Both clients see the file's length, layout and bytes."""
        counts = [min(length, file.length - offset) for offset, length in file.ranges]
        for reader in self.clients.values():
            assert reader("stat", file.path) == [str(file.length), file.layout.name]
            assert reader.verify(file.path, file.seed) == file.length
            assert reader.verify_at(file.path, file.seed, file.ranges) == counts
        assert self.ours.verify(file.path, file.seed, ODD_PIECE_BYTES) == file.length

    def check_writer_survives(self, writer, layout):
        """Kills holders of data in mid-stripe and mid-group, and writes on into the next group."""
        client, start = self.clients[writer], layout.group // 2 + layout.cell + 1
        file = File.new(layout, layout.group + layout.stripe + 1)
        client.create(file.path, layout.name)
        client("write", file.path, file.seed, start)
        wait_until(lambda: self.java.locate(file.path), "the first group", 30)
        with self.down(self.java.first_holders(file.path, layout.tolerance)):
            client("write", file.path, file.seed, file.length - start)
            client("close", file.path)
            self.check(file)
        self.check(file)

    def checksums(self, client, file):
        return [self.clients[client]("checksum", file.path, mode) for mode in CHECKSUM_MODES]

    def victims(self, file):
        """As many holders as the layout can lose, those of data first. An empty file has none."""
        count = file.layout.tolerance
        if not file.length:
            return self.cluster.datanodes[:count]
        self.wait_until_reported(file)
        return self.java.first_holders(file.path, count)

    def wait_until_reported(self, file):
        """A file closes before the NameNode has heard of every holder."""
        layout = file.layout

        def whole(block):
            cells = -(-block.length // layout.cell)
            return len(block.holders) == min(cells, layout.data) + layout.tolerance

        wait_until(lambda: all(map(whole, self.java.locate(file.path))), "every holder", 30)

    @contextmanager
    def down(self, datanodes):
        """Kills them. On exit, restarts them and waits until every DataNode serves."""
        self.cluster.kill(*datanodes)
        try:
            yield
        finally:
            self.cluster.start(*datanodes)
            self.wait_until_all_serve()

    def wait_until_all_serve(self):
        """A DataNode listens before it has registered, and a NameNode counts a killed one live."""
        count = len(self.cluster.datanodes)

        def all_take_a_replica():
            try:
                self.java.put("/probe", str(count), 1, 1)
            except ClientError:
                return False
            return len(self.java.locate("/probe")[0].holders) == count

        wait_until(all_take_a_replica, "every DataNode to serve", 90)

    def tidy(self):
        self.java("delete", FOLDER, "recursive")
