"""Hadoop's DistCp copies from the file system under test to Apache HDFS, and back."""

import base64
import itertools
from dataclasses import dataclass

import pytest

from peer.client import Client
from peer.tools import local_tools
from tests.interop.ecosystem.file_system import STRIPE_WIDTH, STRIPED, file_system

pytestmark = pytest.mark.slow

DISTCP = "org.apache.hadoop.tools.DistCp"
MIB = 1 << 20
SITE = {
    "dfs.blocksize": str(MIB),
    "dfs.heartbeat.interval": "1",
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "10",
    "dfs.client.block.write.locateFollowingBlock.retries": "11",
}
# By name: layout and length.
REPLICATED_FILES = {
    "empty": ("3", 0),
    "small": ("2", 513),
    "deep/er/bl öcks 100%": ("3", 3 * MIB + 1),
}
STRIPED_FILES = {"striped/cell": (STRIPED, 1000), "striped/groups": (STRIPED, 4 * MIB + 77)}
COMPOSITE = "-Ddfs.checksum.combine.mode=COMPOSITE_CRC"
FOLDER_NUMBERS = itertools.count()


@dataclass(frozen=True)
class Side:
    """A directory on one of the two clusters."""

    client: Client
    root: str

    @property
    def uri(self):
        return self.client.cluster.uri() + self.root

    def path(self, name):
        return f"{self.root}/{name}"

    def shell(self, *words):
        status, out, err = self.client("shell", *words)
        assert status == "0", base64.b64decode(err).decode()
        return base64.b64decode(out).decode()

    def fill(self, files):
        for name, (layout, length) in files.items():
            self.client.put(self.path(name), layout, seed_of(name), length)

    def append(self, name, length):
        self.client("append", self.path(name))
        self.client("write", self.path(name), seed_of(name), length)
        self.client("close", self.path(name))

    def verify(self, name, written_as=None):
        return self.client.verify(self.path(name), seed_of(written_as or name))

    def checksum(self, name, mode="MD5MD5CRC"):
        return self.client("checksum", self.path(name), mode)

    def names(self):
        found = self.shell("-find", self.root, "-print0").split("\0")[1:-1]
        return {path.removeprefix(f"{self.root}/") for path in found}

    def blocks(self, name):
        """Tells a file from a copy of it: each new block has a later stamp."""
        return [block.stamp for block in self.client.locate(self.path(name))]


def seed_of(name):
    return sum(name.encode())


@pytest.fixture(scope="module")
def tools():
    with local_tools() as tools:
        yield tools


@pytest.fixture(scope="module")
def clusters():
    with (
        file_system(datanodes=STRIPE_WIDTH, settings=SITE) as tested,
        file_system("apache", datanodes=STRIPE_WIDTH, settings=SITE) as apache,
    ):
        for hdfs in (tested, apache):
            hdfs("ec", "-enablePolicy", "-policy", STRIPED)
        yield [tested.cluster, apache.cluster]


@pytest.fixture(params=["to-apache", "from-apache"])
def sides(request, tools, clusters):
    root = f"/copy-{next(FOLDER_NUMBERS)}"
    ordered = clusters if request.param == "to-apache" else reversed(clusters)
    return [Side(tools.client(cluster), root) for cluster in ordered]


@pytest.fixture
def distcp(tools, sides):
    source, target = sides
    return lambda *words: tools.run(target.client.cluster, DISTCP, *words, source.uri, target.uri)


def check_copies(source, target, files, mode="MD5MD5CRC"):
    assert target.names() == source.names()
    for name, (_, length) in files.items():
        assert target.verify(name) == length
        assert target.checksum(name, mode) == source.checksum(name, mode)


def test_an_update_copies_only_what_checksums_show_to_differ(sides, distcp):
    source, target = sides
    source.fill(REPLICATED_FILES | {"changed": ("3", 1000), "grown": ("3", MIB + 700)})
    distcp()
    check_copies(source, target, REPLICATED_FILES)
    before = {name: target.blocks(name) for name in [*REPLICATED_FILES, "grown"]}

    source.client.put(source.path("changed"), "3", seed_of("other bytes"), 1000)
    source.append("grown", 5000)
    target.fill({"stray": ("3", 1)})
    distcp("-update", "-append", "-delete")

    check_copies(source, target, REPLICATED_FILES | {"grown": ("3", MIB + 5700)})
    assert target.verify("changed", written_as="other bytes") == 1000
    assert target.blocks("grown")[0] == before.pop("grown")[0]
    assert {name: target.blocks(name) for name in before} == before


def test_a_change_of_layout_needs_composite_checksums(sides, distcp):
    source, target = sides
    files = {"large": ("3", 4 * MIB + 77)}
    source.fill(files)
    target.client("mkdirs", target.root)
    target.client("set-policy", target.root, STRIPED)
    with pytest.raises(RuntimeError, match="Checksum mismatch"):
        distcp("-update")
    distcp(COMPOSITE, "-update")
    check_copies(source, target, files, "COMPOSITE_CRC")
    assert target.client("stat", target.path("large"))[1] == STRIPED


def test_a_file_copied_in_chunks_is_joined(sides, distcp):
    source, target = sides
    source.fill(REPLICATED_FILES)
    distcp("-blocksperchunk", 1)
    check_copies(source, target, REPLICATED_FILES)


def attributes(side, name):
    path = side.path(name)
    return [
        side.shell("-stat", "%F %a %u %g %r %o %Y", path),
        side.shell("-ls", "-d", "-e", path),
        side.shell("-getfacl", path),
        sorted(side.shell("-getfattr", "-d", path).splitlines()),
    ]


def test_all_attributes_are_preserved(sides, distcp):
    source, target = sides
    source.client("mkdirs", source.path("striped"))
    source.client("set-policy", source.path("striped"), STRIPED)
    source.fill(REPLICATED_FILES | STRIPED_FILES)
    source.shell("-Ddfs.checksum.type=CRC32", "-cp", source.path("small"), source.path("crc32"))
    source.shell("-Ddfs.blocksize=2m", "-cp", source.path("small"), source.path("wide"))
    source.shell("-chown", "-R", "ann:staff", source.path("deep"))
    source.shell("-chmod", "1750", source.path("deep"))
    source.shell("-setfacl", "-m", "user:bob:r-x,default:group:audit:r--", source.path("deep"))
    source.shell("-setfacl", "-m", "user:bob:rw-", source.path("small"))
    for name in ("deep", "small", "striped/groups"):
        source.shell("-setfattr", "-n", "user.origin", "-v", name, source.path(name))
        source.shell("-setfattr", "-n", "trusted.mark", "-v", "0x00ff", source.path(name))
    source.shell("-touch", "-m", "-t", "20200229:123456", source.path("small"))

    distcp("-prbugpcaxte")

    check_copies(source, target, REPLICATED_FILES | STRIPED_FILES)
    assert target.checksum("crc32") == source.checksum("crc32") != source.checksum("small")
    for name in source.names():
        assert attributes(target, name) == attributes(source, name)
    assert "default:group:audit:r--" in target.shell("-getfacl", target.path("deep"))
    assert 'user.origin="small"' in target.shell("-getfattr", "-d", target.path("small"))


def test_a_snapshot_diff_brings_a_copy_up_to_date(tools, sides, distcp):
    source, target = sides
    source.fill(REPLICATED_FILES | {"grown": ("3", 700), "left": ("3", 1), "right": ("3", 2)})
    distcp()
    for side in sides:
        admin = "org.apache.hadoop.hdfs.tools.DFSAdmin"
        tools.run(side.client.cluster, admin, "-allowSnapshot", side.root)
        side.shell("-createSnapshot", side.root, "before")
    moved = target.blocks("deep/er/bl öcks 100%")

    for old, new in [("deep", "moved"), ("left", "swap"), ("right", "left"), ("swap", "right")]:
        source.shell("-mv", source.path(old), source.path(new))
    source.client("remove", source.path("small"))
    source.append("grown", 5000)
    source.fill({"moved/er/new": ("3", 9)})
    source.shell("-createSnapshot", source.root, "after")
    expected = source.names()
    source.fill({"too-late": ("3", 1)})
    source.append("grown", 1)

    distcp("-update", "-diff", "before", "after")

    assert target.names() == expected
    assert target.verify("grown") == 5700
    assert target.verify("moved/er/new") == 9
    assert (target.verify("left", "right"), target.verify("right", "left")) == (2, 1)
    assert target.blocks("moved/er/bl öcks 100%") == moved
    assert target.verify(".snapshot/before/small", "small") == 513
