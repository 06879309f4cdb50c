"""The same calls, through one Java client, on Apache HDFS and on Weft."""

import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from peer import client
from peer.client import Client, ClientError
from peer.cluster import wait_until
from peer.java import Java, compiled, peer_jars

CALLS = Path(__file__).parents[1] / "java" / "differential"
SUPERUSER = ""
BLOCK = 2048
POLICY = "XOR-2-1-1k"
SHAPE = {"datanodes": 3, "disk_types": ["DISK,SSD,ARCHIVE"]}
# Small limits, so that the dice meet them and lists come in pages.
SITE = {
    "dfs.blocksize": str(BLOCK),
    "dfs.replication": "2",
    "dfs.ls.limit": "4",
    "dfs.snapshotdiff.listing.limit": "4",
    "dfs.namenode.list.openfiles.num.responses": "2",
    "dfs.namenode.fs-limits.min-block-size": "1024",
    "dfs.namenode.fs-limits.max-directory-items": "9",
    "dfs.namenode.fs-limits.max-xattrs-per-inode": "3",
    "dfs.namenode.fs-limits.max-xattr-size": "64",
    "dfs.namenode.snapshot.max.limit": "4",
    "hadoop.user.group.static.mapping.overrides": (
        "alice=staff,dev;bob=dev;carol=guests;dave=supergroup"
    ),
    # Apache finishes a truncation at a heartbeat, and a file once the DataNodes have reported.
    "dfs.heartbeat.interval": "100ms",
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "3",
    "dfs.client.block.write.locateFollowingBlock.retries": "13",
}
HANDLES = ["h1", "h2"]
# The last kind is the name of a file that was listed by its number.
INODE_ID = re.compile(r"(?<=\bid=)\d+|(?<=/\.inodes/)\d+|^\d{5,}(?= \[)")
KEEP, CLEAR = 2**63 - 1, -1
NO_INODE = 999_999_999


@dataclass(frozen=True)
class ById:
    """A path through /.reserved/.inodes: the inode at `path`, and then `rest`."""

    path: str
    rest: str = ""

    def __str__(self):
        return f"/.reserved/.inodes/<{self.path}>{self.rest}"


def _plain(word):
    if isinstance(word, ById):
        return word.path.rstrip("/") + word.rest or "/"
    return re.sub(r"^/\.reserved/raw(/|$)", "/", str(word))


@dataclass(frozen=True)
class Call:
    user: str
    command: str
    arguments: tuple = ()

    @property
    def paths(self):
        """Those that it names, without a detour through /.reserved."""
        return [path for path in map(_plain, self.arguments) if path.startswith("/")]

    def __str__(self):
        words = (str(word) or "''" for word in self.arguments)
        return " ".join([self.user or "root", self.command, *words])


@dataclass(frozen=True)
class Outcome:
    """A reply's fields, or an exception's class. Messages may differ."""

    fields: tuple = ()
    exception: str = ""
    message: str = field(default="", compare=False)

    @property
    def kind(self):
        """`ok`, `false`, or the exception's short name."""
        refused = self.fields == ("false",)
        return self.exception.rpartition(".")[2] or ("false" if refused else "ok")


class InodeNumbers:
    """Each system has its own. Two that first appear in the same place must always do so."""

    def __init__(self):
        self.apaches, self.wefts = {}, {}

    def as_on_apache(self, weft, apache):
        for ours, theirs in zip(weft.fields, apache.fields, strict=False):
            if ours.partition(" path=")[2] == theirs.partition(" path=")[2]:
                for one, other in zip(*map(INODE_ID.findall, (ours, theirs)), strict=False):
                    if self.wefts.setdefault(other, one) == one:
                        self.apaches.setdefault(one, other)

        def translate(match):
            return self.apaches.get(match[0], f"weft-{match[0]}")

        return replace(weft, fields=tuple(INODE_ID.sub(translate, text) for text in weft.fields))


def is_within(path, top):
    return f"{path}/".startswith(f"{top.rstrip('/')}/")


def parse_entry(text):
    """An entry of a listing as a dictionary."""
    head, _, path = text.partition(" path=")
    return dict(pair.split("=") for pair in head.split()) | {"path": path}


class Side:
    """One of the two clusters."""

    def __init__(self, driver, cluster):
        self.root = Client(driver, cluster)
        self.root("enable-policy", *self.root("add-policy", "xor", 2, 1, 1024))

    def __call__(self, call):
        arguments = [self._spell(word) for word in call.arguments]
        try:
            fields = self.root.as_user(call.user)(call.command, *arguments)
        except ClientError as error:
            return Outcome(exception=error.kind, message=error.message[:300])
        return Outcome(tuple(fields))

    def has(self, path):
        return self(Call(SUPERUSER, "status", (path,))).kind == "ok"

    def wait_until_closed(self, path):
        closed = Call(SUPERUSER, "is-closed", (path,))
        wait_until(lambda: self(closed).kind != "false", f"{path} to close", 60)

    def empty(self):
        """Leaves nothing but a root, always in the same state."""
        for handle in HANDLES:
            self(Call(SUPERUSER, "finish", (handle,)))
        for directory in map(parse_entry, self.root("snapshottable")):
            for snapshot in map(parse_entry, self.root("snapshots", directory["path"])):
                self.root("delete-snapshot", directory["path"], Path(snapshot["path"]).name)
            self.root("disallow-snapshot", directory["path"])
        for entry in map(parse_entry, self.root("list", "/")):
            self.root("delete", entry["path"], "recursive")
        self.root("chmod", "/", "777")
        self.root("set-times", "/", 1, 1)

    def recount(self):
        """Takes every quota off and puts it back, which makes Apache count afresh."""
        for entry in map(parse_entry, reversed(self.root("tree", "/")[1:])):
            path = entry["path"]
            if entry["type"] == "directory" and "/.snapshot/" not in path:
                pairs = (re.split("=.*/", text) for text in self.root("quota", path))
                limits = {kind: int(limit) for kind, limit in pairs if int(limit) != CLEAR}
                for kind, limit in [*((kind, CLEAR) for kind in limits), *limits.items()]:
                    self._set_limit(path, kind, limit)

    def _set_limit(self, path, kind, limit):
        if kind in ("names", "space"):
            self.root("set-quota", path, *((limit, KEEP) if kind == "names" else (KEEP, limit)))
        else:
            self.root("set-type-quota", path, kind, limit)

    def _spell(self, word):
        if not isinstance(word, ById):
            return word
        try:
            inode = parse_entry(*self.root("status", word.path))["id"]
        except ClientError:
            inode = NO_INODE
        return f"/.reserved/.inodes/{inode}{word.rest}"


@contextmanager
def sides(*clusters):
    """A Side for each cluster, which has SHAPE and SITE."""
    driver_classes = compiled(client.SOURCES, peer_jars())
    class_path = [driver_classes, peer_jars()]
    command = Java([compiled(CALLS, *class_path), *class_path]).command(None, "Calls")
    with client.running_driver("Java", command, subprocess.DEVNULL) as driver:
        yield [Side(driver, cluster) for cluster in clusters]
