"""Plays a history of calls on both systems, and stops at the first difference."""

import re
import time
from collections import Counter
from contextlib import suppress
from itertools import zip_longest
from pathlib import PurePosixPath
from posixpath import dirname

from tests.interop.differential.dice import CHANGES, MIXES, Dice
from tests.interop.differential.excuses import excused, is_lifted
from tests.interop.differential.pair import SUPERUSER, Call, InodeNumbers, is_within, parse_entry

SURVEY_PERIOD = 25
SHRINK_SECONDS = 60
SNAPSHOT_PART = re.compile(r"/\.snapshot/[^/]+")
MOVES = ("rename", "rename2", "raw-rename")
DETAILS = ["acl", "xattrs", "quota", "summary", "storage-policy", "ec-policy"]

# What shows that the dice got somewhere: a pattern for `CALL -> FIELDS` of a call that succeeded.
DEEP_STATES = {
    "a read in a snapshot": r" read \S*/\.snapshot/.* -> length=[1-9]",
    "a rename in a diff": r" diff .* -> .*\bR \./",
    "a deletion in a diff": r" diff .* -> .*- \./",
    "bytes that only a snapshot holds": r" summary .*snapshot-length=[1-9]",
    "a default ACL": r" acl .* -> .*default:(user|group):\w",
    "a striped file": r" (status|list) .*type=file [^|]* length=[1-9][^|]* ec=XOR",
    "a file of three blocks": r" (blocks|list-located) .* -> .*\[[^\]]*,[^\]]*,",
    "a listing in pages": r" list .* -> ([^|]*\|){5}",
    "a deep path": r" put (/[^/ ]+){4}",
    "a change by inode number": r" (put|delete|rename2?|chmod) /\.reserved/\.inodes/",
    "an open file": r" open-files .* -> /",
}


class DifferenceError(AssertionError):
    def __init__(self, call, apache, weft):
        self.call, self.apache, self.weft = call, apache, weft
        lines = [f"The systems differ on: {call}"]
        if apache.exception or weft.exception:
            lines += [f"  Apache: {_brief(apache)}", f"  Weft:   {_brief(weft)}"]
        else:
            pairs = zip_longest(apache.fields, weft.fields, fillvalue="(nothing)")
            for theirs, ours in [pair for pair in pairs if pair[0] != pair[1]][:4]:
                lines += [f"  Apache: {theirs}", f"  Weft:   {ours}"]
        super().__init__("\n".join(lines))

    @property
    def sort(self):
        return self.call.command, self.apache.kind, self.weft.kind


def _brief(outcome):
    return f"{outcome.exception}: {outcome.message}" if outcome.exception else outcome.fields[:3]


class _PartedError(Exception):
    """An excused difference has left the two namespaces unlike each other."""


class History:
    """Begins with two empty namespaces. It counts how commands end, and the deep states."""

    def __init__(self, apache, weft):
        self.sides = apache, weft
        self.played, self.tally, self.reached = [], Counter(), Counter()
        self.known, self.has_quotas, self.numbers = {}, False, InodeNumbers()
        self.moved_since_snapshot = False
        # Weft's inode numbers.
        self.open_in_snapshots = set()
        for side in self.sides:
            side.empty()
        self.survey()

    def compare(self, call):
        apache = self.sides[0](call)
        if is_lifted(call, apache):
            return apache
        weft = self.numbers.as_on_apache(self.sides[1](call), apache)
        if apache != weft and call.command == "quota" and call.paths != ["/"]:
            # Apache's running totals drift from what is stored, even below zero.
            self.sides[0].recount()
            apache = self.sides[0](call)
        if apache != weft and not excused(call, apache, weft, self):
            raise DifferenceError(call, apache, weft)
        if call.command in CHANGES and bool(apache.exception) != bool(weft.exception):
            raise _PartedError
        return apache

    def ask(self, command, *arguments):
        return self.compare(Call(SUPERUSER, command, arguments))

    def play(self, call):
        self.played.append(call)
        if call.command in CHANGES and self.has_quotas:
            self._compare_usage_above(call)
        outcome = self.compare(call)
        self.has_quotas |= "-quota" in call.command and outcome.kind == "ok"
        if call.command in MOVES and outcome.kind == "ok":
            self.moved_since_snapshot |= any("/.snapshot/" in path for path in self.known)
        if call.command == "create-snapshot" and outcome.kind == "ok":
            self._note_open_files()
        self.tally[call.command, outcome.kind] += 1
        if outcome.kind == "ok":
            line = f"{call} -> {'|'.join(outcome.fields)}"
            self.reached.update(name for name, sign in DEEP_STATES.items() if re.search(sign, line))
        if call.command in CHANGES:
            self._settle(call, outcome)
            if call.command in ("mkdirs", "put", "raw-mkdirs", "raw-put") and outcome.exception:
                self._clear_half_done(call)
            if outcome.kind == "ok" or "Quota" in outcome.kind:
                self._look_at_changes(call)
        return outcome

    def roll(self, seed, mix, count):
        dice = Dice(f"{mix} {seed}", self.known, MIXES[mix])
        with suppress(_PartedError):
            for step in range(1, count + 1):
                self.play(dice.roll())
                if step % SURVEY_PERIOD == 0:
                    self.survey()
            self.compare_everything()

    def survey(self, top="/"):
        """Compares the listings from there down, and notes them for the dice."""
        below = [path for path in self.known if is_within(path, top)]
        before = {path: self.known.pop(path) for path in below}
        for entry in map(parse_entry, self.ask("tree", top).fields):
            path = entry["path"]
            if not path.startswith("/.reserved"):
                self.known[path] = before.get(path, {}) | entry
                if "/.snapshot/" in path and path not in before:
                    present = self.known.get(SNAPSHOT_PART.sub("", path), {})
                    self.known[path]["xattrs"] = present.get("xattrs")

    def compare_everything(self):
        self.survey()
        self.ask("open-files", "/")
        self.ask("snapshottable")
        for path, entry in self.known.items():
            for command in DETAILS + ["read"] * (entry["type"] == "file"):
                self.ask(command, path)
            if dirname(path).endswith("/.snapshot"):
                self.ask("diff", dirname(dirname(path)), path.rpartition("/")[2], "")

    def _note_open_files(self):
        weft = self.sides[1]
        for path in weft(Call(SUPERUSER, "open-files", ("/",))).fields:
            status = weft(Call(SUPERUSER, "status", (path,))).fields[0]
            self.open_in_snapshots.add(parse_entry(status)["id"])

    def _settle(self, call, outcome):
        """Waits for what a call leaves to the DataNodes, so that no later one depends on time."""
        if call.command in ("truncate", "recover-lease") and outcome.kind == "false":
            for side in self.sides:
                side.wait_until_closed(call.arguments[0])

    def _clear_half_done(self, call):
        """Refused, Apache may have made the directories above, or removed the file to replace."""
        apache, weft = self.sides
        for path in map(PurePosixPath, call.paths):
            for step in [*reversed(path.parents[:-1]), path]:
                had = str(step) in self.known
                if had and step != path:
                    continue
                odd, other = (weft, apache) if had else (apache, weft)
                if ".snapshot" not in step.parts and odd.has(step) and not other.has(step):
                    odd.root("delete", step, "recursive")
                    self.ask("set-times", str(step.parent), 1, -1)
                    self.survey(str(step.parent))
                    return

    def _compare_usage_above(self, call):
        paths = list(self.known) if call.command == "finish" else call.paths
        for folder in sorted(
            {str(above) for path in paths for above in PurePosixPath(path, "x").parents}
        ):
            if folder != "/" and self.known.get(folder, {}).get("type") == "directory":
                self.ask("quota", folder)

    def _look_at_changes(self, call):
        paths = call.paths
        for path in paths:
            self.ask("status", dirname(path))
            self.survey(path)
        if entry := paths and self.known.get(paths[0]):
            if entry["acl"] == "true":
                self.ask("acl", paths[0])
            if "quota" in call.command:
                entry["quota"] = "true"
            if "xattr" in call.command:
                entry["xattrs"] = self.ask("xattr-names", paths[0]).fields


def shrink(apache, weft, calls, difference):
    """Fewer calls that still end in the same sort of difference, and how they end."""
    deadline = time.monotonic() + SHRINK_SECONDS

    def replay(candidate):
        try:
            history = History(apache, weft)
            for call in candidate:
                history.play(call)
            history.compare(difference.call)
        except DifferenceError as found:
            return found if found.sort == difference.sort else None
        except _PartedError:
            pass
        return None

    size = len(calls)
    while size > 1:
        size = (size + 1) // 2
        for end in range(len(calls), 0, -size):
            candidate = calls[: max(0, end - size)] + calls[end:]
            if time.monotonic() < deadline and (found := replay(candidate)):
                calls, difference = candidate, found
    return calls, difference
