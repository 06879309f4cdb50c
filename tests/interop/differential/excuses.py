"""Where Weft differs from Apache HDFS on purpose. docs/compatibility.md tells users of each."""

import re
from dataclasses import dataclass
from posixpath import dirname, join

from tests.interop.differential.pair import SUPERUSER, ById, Call, Outcome, is_within, parse_entry

DENIED = "AccessControlException"
NO_INODE = re.compile(r"^/\.snapshot/|/\.snapshot$|^/\.reserved(/\.inodes)?$")
EXCEEDED = re.compile(r"(?:of|of directory|on path :) (/.*?) is exceeded")
TYPES = {"SSD", "DISK", "ARCHIVE"}


def is_lifted(call, apache):
    """Whether Apache's refusal is one that Weft does not make. Weft is then spared the call."""
    if call.command in ("extend", "truncate"):
        return re.search("EC file|striped block", apache.message)
    if call.command in ("allow-snapshot", "disallow-snapshot", "snapshots"):
        reserved = isinstance(call.arguments[0], ById) or call.arguments[0].startswith("/.reserved")
        return reserved and apache.kind == "FileNotFoundException"
    if call.command not in ("rename", "rename2"):
        return False
    if "descendant directories and / is a descent" in apache.message:
        return True  # Apache takes its root for snapshottable.
    if "Quota" in apache.kind:
        return is_within(call.paths[0], EXCEEDED.search(apache.message)[1])
    return "OVERWRITE" in call.arguments and "MaxDirectoryItems" in apache.kind


@dataclass(frozen=True)
class Difference:
    call: Call
    apache: Outcome
    weft: Outcome
    history: object

    def of(self, *commands):
        return self.call.command in commands

    def ask_weft(self, command, *arguments):
        return self.history.sides[1](Call(SUPERUSER, command, arguments)).fields

    def weft_id(self, path):
        return parse_entry(self.ask_weft("status", path)[0])["id"]

    @property
    def answered(self):
        return not (self.apache.exception or self.weft.exception)

    @property
    def in_snapshot(self):
        return any("/.snapshot/" in path for path in self.call.paths)


def waits_for_recovery(d):
    answers = d.apache.fields + d.weft.fields
    return d.of("truncate", "recover-lease") and answers == ("false", "true")


def rounds_a_striped_block_size(d):
    if "must divide block size" not in d.apache.message or d.weft.exception:
        return False
    return "ec=XOR" in d.ask_weft("status", d.call.paths[0])[0]


def refuses_an_impossible_path_otherwise(d):
    """Apache trips over some malformed paths, and takes its root for snapshottable."""
    if d.call.command.startswith("raw-") and d.weft.exception:
        return d.apache.kind in ("AssertionError", "IllegalArgumentException")
    named = [path for path in d.call.paths if NO_INODE.search(path)]
    if d.of("status", "list", "list-located", "list-batched"):
        return any(is_within(path, "/.snapshot") for path in named)
    return named and d.weft.kind != "ok"


def refuses_a_snapshot_name_that_no_path_could_have(d):
    """Apache checks the name of a new snapshot, but not of a renamed one."""
    return (
        d.of("rename-snapshot")
        and "Invalid snapshot name" in d.weft.message
        and ":" in d.call.arguments[2]
    )


def refuses_any_change_in_a_snapshot_alike(d):
    return d.in_snapshot and d.apache.exception and d.weft.kind == "SnapshotAccessControlException"


def hides_what_the_user_cannot_reach(d):
    if d.weft.kind != DENIED:
        return False
    closed = re.search(r'access=EXECUTE, inode="(.*?)"', d.weft.message)
    if closed and any(path.startswith(f"{closed[1]}/.snapshot/") for path in d.call.paths):
        return True
    if closed and d.of("diff") and "/.snapshot/" in closed[1]:
        return True
    return closed and d.of("read", "blocks", "checksum") and "NotFound" in d.apache.kind


def overwrites_within_a_full_quota(d):
    """Apache deletes the file, and then finds no room for the new one."""
    if not (d.of("put") and d.apache.kind == "NSQuotaExceededException"):
        return False
    return d.weft.kind == "ok" and d.call.paths[0] in d.history.known


def sums_a_file_that_was_empty(d):
    """Hadoop's client trips over the blocks that Apache's file has gained since the snapshot."""
    if not (d.of("checksum") and d.in_snapshot and "ArrayIndexOutOfBounds" in d.apache.kind):
        return False
    return parse_entry(d.ask_weft("status", *d.call.paths)[0])["length"] == "0"


def minds_the_sticky_bit(d):
    return d.of("rename2", "concat") and "sticky bit" in d.weft.message


def asks_less_for_a_diff(d):
    of_a_file = d.weft.kind == "PathIsNotDirectoryException"
    return d.of("diff") and d.apache.kind == DENIED and (of_a_file or d.call.user != SUPERUSER)


def refuses_to_compare_a_replaced_directory(d):
    replaced = re.search(
        r"(/.*) has been replaced since snapshot (.*); compare (.*) instead", d.weft.message
    )
    if not (d.of("diff") and replaced):
        return False
    scope, name, root = replaced.groups()
    then = f"{root}/.snapshot/{name}{scope.removeprefix(root)}"
    return d.weft_id(then) != d.weft_id(scope)


def names_a_new_snapshot_by_its_plain_path(d):
    if not (d.of("create-snapshot") and d.answered):
        return False
    return d.weft.fields == (join(d.call.paths[0], ".snapshot", d.call.arguments[1]),)


def lists_only_the_blocks_of_the_time(d):
    """Apache gives those that the file has now."""
    if not (d.of("list-located") and d.in_snapshot and d.answered):
        return False
    lengths = [int(parse_entry(entry)["length"]) for entry in d.ask_weft("list", *d.call.paths)]
    located = [sum(map(int, re.findall(r"\d\+(\d+)", entry))) for entry in d.weft.fields]
    return located == lengths and len(d.apache.fields) == len(lengths)


def has_the_policies_of_the_time(d):
    return d.of("storage-policy", "ec-policy") and d.in_snapshot and d.answered


def lists_what_a_status_would_say(d):
    """In Apache's listings a snapshot has today's number of entries and policies, and a striped
    file a storage policy that does not apply to it."""

    def blurred(text):
        if "/.snapshot/" in text:
            text = re.sub(r" storage=\d+", "", text)
            text = re.sub(r"^(type=directory .*) ec=\S+", r"\1", text)
        if re.search(r"/\.snapshot/[^/]+$", text):
            text = re.sub(r" children=\d+", "", text)
        return re.sub(r"^(type=file .*) storage=\d+( ec=XOR)", r"\1\2", text)

    return d.answered and [*map(blurred, d.apache.fields)] == [*map(blurred, d.weft.fields)]


def counts_what_is_stored(d):
    if not (d.of("quota", "summary") and d.answered):
        return False
    if d.of("quota") and d.call.paths == ["/"]:
        return True  # Apache's totals have drifted, and those of the root cannot be made afresh.
    theirs, ours = (dict(f.split("=") for f in side.fields) for side in (d.apache, d.weft))
    keys = {key for key in theirs if theirs[key] != ours[key]}
    if theirs.get("ec") == "" and ours["ec"] in (
        "replication",
        *d.ask_weft("ec-policy", *d.call.paths),
    ):
        keys.discard("ec")  # Apache's search upwards stops at any extended attribute.
    if _counts_types_otherwise(d):
        keys -= TYPES
    if keys and d.history.moved_since_snapshot:
        return _present(theirs) == _present(ours)
    return not keys


def _present(summary):
    """What is left without all that only snapshots hold."""
    keys = [key for key in ("directories", "files", "length") if key in summary]
    return [int(summary[key]) - int(summary[f"snapshot-{key}"]) for key in keys]


def _counts_types_otherwise(d):
    """For a type of storage, Apache counts striped and open files in ways that disagree."""
    entries = d.history.known.values()
    striped = any(entry["type"] == "file" and entry["ec"] != "none" for entry in entries)
    return striped or d.ask_weft("open-files", "/")


def charges_what_is_stored(d):
    kinds = [side.kind for side in (d.apache, d.weft) if "Quota" in side.kind]
    if "QuotaByStorageTypeExceededException" in kinds:
        return "storage-policy" in d.call.command or _counts_types_otherwise(d)
    return kinds and d.history.moved_since_snapshot


def lists_as_modified_what_differs(d):
    """Apache goes by what was touched, and Weft by what it holds."""
    if not (d.of("diff") and d.answered):
        return False
    disputed = set(d.apache.fields) ^ set(d.weft.fields)
    return all(
        line.startswith("M ") and (line in d.weft.fields) in _right_verdicts(d, line[4:])
        for line in disputed
    )


def _right_verdicts(d, relative):
    """Whether the path has changed. A file that a snapshot had open may also count as changed."""
    scope = d.call.paths[0]
    root = scope
    while d.history.known[root]["snapshottable"] != "true":
        root = dirname(root)
    tops = [
        f"{root}/.snapshot/{name}{scope.removeprefix(root)}" if name else scope
        for name in d.call.arguments[1:]
    ]
    trees = [[*map(parse_entry, d.ask_weft("tree", top))] for top in tops]
    paths = [join(top, relative).rstrip("/") for top in tops]
    inodes = {e["id"] for tree in trees for e in tree if e["path"] in paths}

    def state(tree, inode):
        entry = next((entry for entry in tree if entry["id"] == inode), None)
        if not entry:
            return None
        path = entry["path"]
        inside = [
            (e["path"].removeprefix(path), e["id"]) for e in tree if dirname(e["path"]) == path
        ]
        details = [d.ask_weft(command, path) for command in ("acl", "xattrs", "read")]
        return inside, details, entry["replicas"]

    states = [[state(tree, inode) for tree in trees] for inode in inodes]
    changed = any(before and after and before != after for before, after in states)
    return {changed, changed or bool(inodes & d.history.open_in_snapshots)}


EXCUSES = [
    waits_for_recovery,
    rounds_a_striped_block_size,
    refuses_an_impossible_path_otherwise,
    refuses_a_snapshot_name_that_no_path_could_have,
    refuses_any_change_in_a_snapshot_alike,
    hides_what_the_user_cannot_reach,
    overwrites_within_a_full_quota,
    sums_a_file_that_was_empty,
    minds_the_sticky_bit,
    asks_less_for_a_diff,
    refuses_to_compare_a_replaced_directory,
    names_a_new_snapshot_by_its_plain_path,
    lists_only_the_blocks_of_the_time,
    has_the_policies_of_the_time,
    lists_what_a_status_would_say,
    counts_what_is_stored,
    charges_what_is_stored,
    lists_as_modified_what_differs,
]


def excused(call, apache, weft, history):
    difference = Difference(call, apache, weft, history)
    return any(excuse(difference) for excuse in EXCUSES)
