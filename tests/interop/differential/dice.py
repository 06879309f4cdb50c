"""Random calls, most of them on things that exist and some of them wrong."""

import random
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from posixpath import dirname, join

from tests.interop.differential.pair import (
    BLOCK,
    CLEAR,
    HANDLES,
    KEEP,
    POLICY,
    SUPERUSER,
    ById,
    Call,
)

USERS = ["alice", "bob", "carol"]
GROUPS = ["staff", "dev", "guests", "supergroup"]
NAMES = list("abcdefghijk")
ODD_NAMES = ["A", "two words", "%41+&?#", "ü名", "😀", "n" * 255, "n" * 256, "é" * 128, "..."]
ODD_NAMES += [".snapshot", ".reserved", ".inodes"]
RESERVED = ["", "/raw", "/.inodes", "/other", "/.inodes/x", "/.inodes/7", "/raw/.reserved"]
MALFORMED = ["", "relative", "{}/", "{}//a", "{}/./a", "{}/../a", "{}/..", "{}/a:b", "/{}"]
MODES = ["777", "777", "1777", "1777", "775", "755", "770", "750", "711", "700", "666", "444", "0"]
ACTIONS = ["rwx", "rwx", "r-x", "rw-", "r--", "-wx", "--x", "---"]
LENGTHS = [0, 0, 1, 511, 1024, BLOCK, BLOCK + 1, 2 * BLOCK, 2 * BLOCK + 700]
SNAPSHOTS = ["s1", "s2", "s3", "s4", "ü s"]
BAD_SNAPSHOTS = [".snapshot", "a/b", "n" * 256, "..", "a:b", "missing"]
XATTRS = ["user.a", "user.b", "user.c", "user.ü", "trusted.t"]
ODD_XATTRS = ["USER.a", "user.A", "system.s", "security.s", "raw.r", "other.x", "user." + "n" * 70]
STORAGE_POLICIES = ["HOT", "WARM", "COLD", "ONE_SSD", "ALL_SSD"]
ODD_STORAGE_POLICIES = ["LAZY_PERSIST", "cold", "TEPID"]
ODD_EC_POLICIES = ["replication", "RS-3-2-1024k", "missing"]
MAKES_OR_MOVES = re.compile("raw-|mkdir|put|rename|delete")


class _NothingFitsError(Exception):
    pass


class Dice:
    """`known` maps each path that was last seen, in snapshots too, to its entry."""

    def __init__(self, seed, known, mix):
        self.random, self.known, self.mix = random.Random(seed), known, mix

    def roll(self):
        while True:
            (command,) = self.random.choices(list(self.mix.weights), self.mix.weights.values())
            with suppress(_NothingFitsError):
                arguments = tuple(ARGUMENTS[command](self))
                call = Call(self.user(command, arguments), command, arguments)
                # What is set on the root would outlast the history.
                if (
                    call.paths[:1] != ["/"]
                    or command not in CHANGES
                    or MAKES_OR_MOVES.match(command)
                ):
                    return call

    def one(self, choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def mostly(self, usual, odd, share=0.12):
        return self.one(odd if self.chance(share) else usual)

    def some(self, shares):
        """Each key, with the chance that it maps to."""
        return [word for word, share in shares.items() if self.chance(share)]

    def user(self, command, arguments):
        if self.chance(0.85 if command in ADMINISTRATION else self.mix.privileged):
            return self.mostly([SUPERUSER], ["dave"], 0.3)
        path = arguments[0] if arguments and isinstance(arguments[0], str) else "/"
        entry = self.known.get(path) or self.known.get(dirname(path), {"owner": ""})
        owner = entry["owner"].partition(":")[0]
        return owner if owner in USERS and self.chance(0.6) else self.one(USERS)

    def among(self, test, past=0.03):
        """A known path whose entry passes; `past` is the chance of one in a snapshot."""
        passing = [path for path, entry in self.known.items() if path != "/" and test(entry)]
        old = [path for path in passing if "/.snapshot/" in path]
        return self.prefer_covered(old if old and self.chance(past) else set(passing) - set(old))

    def fresh(self):
        """A name in a directory, which may be taken."""
        folder = self.prefer_covered(
            path
            for path, entry in self.known.items()
            if entry["type"] == "directory" and "/.snapshot/" not in path and path.count("/") < 5
        )
        return join(folder, self.mostly(NAMES, ODD_NAMES, 0.08))

    def prefer_covered(self, paths):
        """Snapshots and quotas get interesting when what they cover changes."""
        paths = sorted(paths)
        if not paths:
            raise _NothingFitsError
        covering = tuple(
            f"{path}/"
            for path, entry in self.known.items()
            if "true" in (entry["snapshottable"], entry.get("quota"))
        )
        covered = [path for path in paths if f"{path}/".startswith(covering)]
        return self.one(covered if covered and self.chance(0.6) else paths)

    def snapshot_root(self, path):
        while path != "/" and self.known.get(path, {}).get("snapshottable") != "true":
            path = dirname(path)
        return path if path != "/" else None

    def astray(self, path):
        """Mostly the path itself. Otherwise another way to it, or one that leads nowhere."""
        if not self.chance(0.14):
            return path
        parent, _, name = path.rpartition("/")
        anything = self.among(lambda _: True, past=0.3)
        others = [f"/.reserved/raw{path}", ById(path), ById(parent or "/", f"/{name}")] * 2
        wrong = [self.fresh(), anything, f"{anything}/x", f"{anything}/x/y", f"{parent}/.snapshot"]
        return self.one([*others, *wrong, "/.reserved" + self.one(RESERVED)])

    def path(self, past=0.03):
        return self.astray(self.among(lambda _: True, past))

    def seen(self):
        """For calls that only read, which may as well look at the past or at the root."""
        return "/" if self.chance(0.03) else self.path(past=0.35)

    def file(self, past=0.03):
        return self.astray(self.among(lambda entry: entry["type"] == "file", past))

    def directory(self, past=0.03):
        return self.astray(self.among(lambda entry: entry["type"] == "directory", past))

    def having(self, key, past=0.03):
        return self.astray(self.among(lambda entry: entry.get(key) == "true", past))

    def new(self):
        return self.astray(self.fresh() + self.mostly([""], ["/a", "/b/c"]))

    def malformed(self):
        return self.one(MALFORMED).format(self.among(lambda entry: entry["type"] == "directory"))

    def contents(self):
        return [self.random.randrange(1, 1000), self.one(LENGTHS)]

    def put(self):
        options = {
            "parents": 0.5,
            "overwrite": 0.3,
            "replicate": 0.05,
            f"mode={self.one(MODES)}": 0.6,
            f"replicas={self.mostly([1, 3], [0, 600])}": 0.2,
            f"block={self.mostly([1024, 2 * BLOCK], [512, 1100])}": 0.1,
            f"ec={self.mostly([POLICY], ODD_EC_POLICIES)}": 0.08,
            f"storage={self.mostly(STORAGE_POLICIES, ODD_STORAGE_POLICIES)}": 0.05,
            f"hold={self.one(HANDLES)}": 0.07,
        }
        path = self.file() if self.chance(0.15) else self.new()
        return [path, *self.contents(), *self.some(options)]

    def extend(self):
        options = {"new-block": 0.3, f"hold={self.one(HANDLES)}": 0.08}
        return [self.file(), *self.contents(), *self.some(options)]

    def concat(self):
        files = [path for path, entry in self.known.items() if int(entry["length"])]
        counts = Counter(map(dirname, files))
        target = self.among(lambda e: e["type"] == "file" and counts[dirname(e["path"])] > 1)
        siblings = sorted({path for path in files if dirname(path) == dirname(target)} - {target})
        sources = self.random.sample(siblings, min(len(siblings), self.one([1, 1, 2])))
        return [self.astray(target), *sources, *self.some({self.file(): 0.15, target: 0.03})]

    def truncate(self):
        path = self.among(lambda entry: entry["type"] == "file" and entry["length"] != "0")
        length = int(self.known[path]["length"])
        shorter = [shorter for shorter in LENGTHS if shorter <= length]
        return [self.astray(path), self.mostly(shorter, [-1, length + 1])]

    def rename(self):
        return [self.path(), self.path() if self.chance(0.3) else self.new()]

    def acl(self, *, whole=False, actions=True):
        named = [f"user:{user}" for user in USERS] + [f"group:{group}" for group in GROUPS[:3]]
        base = ["user:", "group:", "other:"]
        entries = []
        for scope in self.mostly([[""], [""], ["default:"], ["", "default:"]], [[]], 0.02):
            chosen = self.some(dict.fromkeys(base, 0.97 if whole else 0.1) | {"mask:": 0.25})
            chosen += self.random.sample(named, self.one([0, 1, 1, 2, 3]))
            chosen += self.some({self.one([*chosen, "mask:bob", "other:bob"]): 0.04})
            if self.chance(0.02):
                chosen += [f"user:u{i}" for i in range(self.one([27, 28, 29]))]
            entries += [scope + entry for entry in chosen]
        self.random.shuffle(entries)
        return ",".join(f"{entry}:{self.one(ACTIONS)}" if actions else entry for entry in entries)

    def xattr(self, past=0.03):
        """A path with extended attributes, and mostly the name of one."""
        path = self.among(lambda entry: entry.get("xattrs"), past)
        return [
            self.astray(path),
            self.mostly(self.known[path]["xattrs"], XATTRS + ODD_XATTRS, 0.3),
        ]

    def set_xattr(self):
        path = self.xattr()[0] if self.chance(0.5) else self.path()
        value = self.mostly(["", "one", "twö"], ["v" * 63, "v" * 64])
        flags = self.mostly([["CREATE", "REPLACE"]], [["CREATE"], ["REPLACE"], []], 0.4)
        return [path, self.mostly(XATTRS, ODD_XATTRS), value, *flags]

    def space(self):
        return self.mostly([4 * BLOCK, 10 * BLOCK, 30 * BLOCK, 99 * BLOCK, CLEAR], [0, 1, -2])

    def set_quota(self):
        names = self.mostly([3, 6, 12, 40, CLEAR], [0, 1, -2])
        return [self.directory(), *self.one([(names, KEEP), (KEEP, self.space()), (names, CLEAR)])]

    def snapshot_of(self, directory):
        folder = f"{directory}/.snapshot"
        names = sorted(path.rpartition("/")[2] for path in self.known if dirname(path) == folder)
        if not names:
            raise _NothingFitsError
        return self.mostly(names, SNAPSHOTS + BAD_SNAPSHOTS, 0.08)

    def snapshot(self):
        directory = self.among(lambda entry: entry["snapshottable"] == "true")
        return [self.astray(directory), self.snapshot_of(directory)]

    def diff(self):
        path = self.among(lambda entry: self.snapshot_root(entry["path"]))
        root = self.snapshot_root(path)
        ends = [self.snapshot_of(root), self.mostly([self.snapshot_of(root)], ["", "."], 0.5)]
        self.random.shuffle(ends)
        return [self.astray(self.mostly([root], [path], 0.2)), *ends]


def _is_top_folder(entry):
    return entry["type"] == "directory" and entry["path"].count("/") == 1


ADMINISTRATION = {"chown", "set-quota", "set-type-quota", "allow-snapshot", "disallow-snapshot"}
ADMINISTRATION |= {"open-files"}

CHANGES = {
    "mkdirs": lambda d: [d.new(), d.one(MODES)],
    "mkdir": lambda d: [d.new(), d.one(MODES)],
    "put": Dice.put,
    "extend": Dice.extend,
    "finish": lambda d: [d.one(HANDLES)],
    "recover-lease": lambda d: [d.file()],
    "truncate": Dice.truncate,
    "concat": Dice.concat,
    "rename": Dice.rename,
    "rename2": lambda d: [*d.rename(), d.one(["NONE", "OVERWRITE", "OVERWRITE", "TO_TRASH"])],
    "delete": lambda d: [d.path(), d.one(["recursive", "alone"])],
    "chmod": lambda d: [d.path(), d.one(MODES)],
    "chown": lambda d: [d.path(), d.one([*USERS, ""]), d.one([*GROUPS, "", ""])],
    "set-times": lambda d: [d.path(), d.one([-1, 0, 1000, 2000]), d.one([-1, 0, 3000])],
    "set-replication": lambda d: [d.file(), d.mostly([1, 2, 3], [0, 600])],
    "set-acl": lambda d: [d.path(), d.acl(whole=True)],
    "modify-acl": lambda d: [d.path(), d.acl()],
    "remove-acl-entries": lambda d: [d.having("acl"), d.acl(actions=False)],
    "remove-default-acl": lambda d: [d.having("acl")],
    "remove-acl": lambda d: [d.having("acl")],
    "set-xattr": Dice.set_xattr,
    "remove-xattr": Dice.xattr,
    "set-quota": Dice.set_quota,
    "set-type-quota": lambda d: [
        d.directory(),
        d.mostly(["DISK", "SSD", "ARCHIVE"], ["RAM_DISK"]),
        d.space(),
    ],
    "allow-snapshot": lambda d: [d.directory() if d.chance(0.3) else d.among(_is_top_folder)],
    "disallow-snapshot": lambda d: [d.having("snapshottable")],
    "create-snapshot": lambda d: [d.having("snapshottable"), d.mostly(SNAPSHOTS, BAD_SNAPSHOTS)],
    "rename-snapshot": lambda d: [*d.snapshot(), d.mostly(SNAPSHOTS, BAD_SNAPSHOTS)],
    "delete-snapshot": Dice.snapshot,
    "set-storage-policy": lambda d: [d.path(), d.mostly(STORAGE_POLICIES, ODD_STORAGE_POLICIES)],
    "unset-storage-policy": lambda d: [d.path()],
    "set-ec-policy": lambda d: [d.directory(), d.mostly([POLICY], ODD_EC_POLICIES, 0.4)],
    "unset-ec-policy": lambda d: [d.astray(d.among(lambda entry: entry["ec"] != "none"))],
    "raw-mkdirs": lambda d: [d.malformed()],
    "raw-put": lambda d: [d.malformed()],
    "raw-delete": lambda d: [d.malformed()],
    "raw-rename": lambda d: d.one([(d.malformed(), d.new()), (d.path(), d.malformed())]),
}
QUESTIONS = {
    "status": lambda d: [d.seen()],
    "list": lambda d: [d.seen()],
    "list-located": lambda d: [d.seen()],
    "list-batched": lambda d: [d.seen() for _ in range(d.one([1, 2, 4]))],
    "open-files": lambda d: [d.one(["/", d.among(lambda entry: entry["type"] == "directory")])],
    "read": lambda d: [d.file(past=0.5)],
    "blocks": lambda d: [d.file(past=0.3), d.mostly(LENGTHS, [-1]), d.mostly(LENGTHS, [-1])],
    "checksum": lambda d: [d.file(past=0.3), d.one(["MD5MD5CRC", "COMPOSITE_CRC"])],
    "is-closed": lambda d: [d.file(past=0.1)],
    "access": lambda d: [d.seen(), d.one(ACTIONS)],
    "acl": lambda d: [d.having("acl", past=0.3) if d.chance(0.7) else d.seen()],
    "xattr": lambda d: d.xattr(past=0.3),
    "xattrs": lambda d: [*d.xattr(past=0.3)[: d.one([1, 2])], *d.some({d.one(XATTRS): 0.2})],
    "xattr-names": lambda d: [d.xattr(past=0.3)[0] if d.chance(0.7) else d.seen()],
    "quota": lambda d: [d.seen()],
    "summary": lambda d: [d.seen()],
    "storage-policy": lambda d: [d.seen()],
    "ec-policy": lambda d: [d.seen()],
    "snapshottable": lambda _: [],
    "snapshots": lambda d: [d.having("snapshottable")],
    "diff": Dice.diff,
    "raw-status": lambda d: [d.malformed()],
    "raw-list": lambda d: [d.malformed()],
}
ARGUMENTS = CHANGES | QUESTIONS

_OFTEN = {"put": 12, "mkdirs": 6, "extend": 4, "rename": 4, "rename2": 4, "delete": 3, "read": 3}
_OFTEN |= {"chmod": 3, "set-times": 3, "concat": 3, "truncate": 3, "set-xattr": 2}
_OFTEN |= {"create-snapshot": 2, "disallow-snapshot": 0.2, "snapshottable": 0.3, "snapshots": 0.3}
_BASE = {command: _OFTEN.get(command, 0.4 if "raw-" in command else 1) for command in ARGUMENTS}


@dataclass(frozen=True)
class Mix:
    # The share of calls that a superuser makes.
    privileged: float
    weights: dict


def _mix(privileged, **factors):
    """Scales the weights of the commands whose names hold each word."""
    weights = dict(_BASE)
    for word, factor in factors.items():
        weights |= {name: weight * factor for name, weight in weights.items() if word in name}
    return Mix(privileged, weights)


# A history that dwells on one feature gets deeper into it than one that has them all.
MIXES = {
    "plain": _mix(0.5, snapshot=0, diff=0, quota=0, acl=0, xattr=0, policy=0.3),
    "access": _mix(0.15, snapshot=0, diff=0, quota=0, acl=4, xattr=3, access=5, chown=3),
    "quotas": _mix(
        0.85, snapshot=0, diff=0, quota=4, summary=3, acl=0, xattr=0, replication=3, policy=2
    ),
    "snapshots": _mix(
        0.85, snapshot=2, diff=10, quota=0, acl=0.3, xattr=0.3, policy=0.3, rename=1.5
    ),
    "everything": _mix(0.6, snapshot=2, diff=4),
}
