"""The ways to store a file, and the lengths at which each changes shape."""

from dataclasses import dataclass

CHUNK = 512
MIB = 1 << 20
BLOCK = 2 * MIB


@dataclass(frozen=True)
class Layout:
    """A policy by its name, or a number of replicas: one data unit, and copies for parity."""

    name: str
    data: int
    tolerance: int
    cell: int = MIB

    def __str__(self):
        return self.name if self.striped else f"{self.name}-replicas"

    @property
    def striped(self):
        return not self.name.isdigit()

    @property
    def width(self):
        return self.data + self.tolerance

    @property
    def stripe(self):
        return self.data * self.cell

    @property
    def group(self):
        return self.data * BLOCK

    @property
    def boundaries(self):
        return sorted({CHUNK, self.cell, self.stripe, self.group})

    @property
    def lengths(self):
        return [0, 1, *(edge + step for edge in self.boundaries for step in (-1, 0, 1))]


REPLICAS = Layout("3", 1, 2)
XOR_2_1 = Layout("XOR-2-1-1024k", 2, 1)
RS_3_2 = Layout("RS-3-2-1024k", 3, 2)
BUILT_IN = [
    XOR_2_1,
    RS_3_2,
    Layout("RS-6-3-1024k", 6, 3),
    Layout("RS-LEGACY-6-3-1024k", 6, 3),
    Layout("RS-10-4-1024k", 10, 4),
]
USER_DEFINED = Layout("RS-2-3-64k", 2, 3, 64 << 10)
POLICIES = [*BUILT_IN, USER_DEFINED]
LAYOUTS = [REPLICAS, *POLICIES]
