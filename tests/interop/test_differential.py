"""Seeded random calls by several users end alike on Weft and on Apache HDFS.

WEFT_SEED gives the first seed, and WEFT_SEEDS how many the slow test plays.
"""

import os
from collections import Counter

import pytest

from peer.scratch import scratch_cluster
from tests.interop.conftest import small_apache
from tests.interop.differential.dice import ARGUMENTS, MIXES
from tests.interop.differential.history import DEEP_STATES, DifferenceError, History, shrink
from tests.interop.differential.pair import POLICY, SHAPE, SITE, SUPERUSER, Call, sides

FIRST_SEED = int(os.environ.get("WEFT_SEED", "1"))
CALLS = 500
EXCEPTIONS = """
    AccessControlException AclException AlreadyBeingCreatedException DSQuotaExceededException
    FSLimitException$MaxDirectoryItemsExceededException
    FSLimitException$PathComponentTooLongException FileAlreadyExistsException
    FileNotFoundException HadoopIllegalArgumentException IOException IllegalArgumentException
    InvalidPathException NSQuotaExceededException NoECPolicySetException
    ParentNotDirectoryException PathIsNotDirectoryException PathIsNotEmptyDirectoryException
    QuotaByStorageTypeExceededException SnapshotAccessControlException SnapshotException
    UnsupportedOperationException XAttrNotFoundException
"""


@pytest.fixture(scope="module")
def systems():
    with (
        scratch_cluster(settings=SITE, **SHAPE) as weft,
        small_apache(settings=SITE, **SHAPE) as apache,
        sides(apache, weft) as both,
    ):
        yield both


def play(systems, seeds):
    """Plays each mix with each seed; counts how calls ended, and the deep states reached."""
    tally, reached = Counter(), Counter()
    for seed in seeds:
        for mix in MIXES:
            history = History(*systems)
            try:
                history.roll(seed, mix, CALLS)
            except DifferenceError as difference:
                calls, shrunk = shrink(*systems, history.played, difference)
                listed = "".join(f"  {call}\n" for call in calls)
                heading = f"Seed {seed}, mix {mix}, call {len(history.played)}. {difference}"
                pytest.fail(f"{heading}\nThese suffice:\n{listed}{shrunk}", pytrace=False)
            tally += history.tally
            reached += history.reached
    return tally, reached


def play_what_dice_seldom_roll(systems):
    history = History(*systems)
    for number in range(1, 6):
        top = f"/top{number}"
        for command, *arguments in [
            ("mkdirs", top, "755"),
            ("allow-snapshot", top),
            ("put", f"{top}/f", number, number * 1000),
            ("create-snapshot", top, "s1"),
            ("delete", f"{top}/f", "alone"),
            ("summary", top),
            ("disallow-snapshot", top),
            ("delete-snapshot", top, "s1"),
            ("disallow-snapshot", top),
            ("set-ec-policy", top, POLICY),
            ("unset-ec-policy", top),
            *(("mkdirs", f"{top}/{entry}", "755") for entry in range(5 + number)),
            ("list", top),
        ]:
            history.play(Call(SUPERUSER, command, tuple(arguments)))
    history.compare_everything()
    return history


def test_random_histories_end_alike(systems):
    scripted = play_what_dice_seldom_roll(systems)
    tally, reached = play(systems, range(FIRST_SEED, FIRST_SEED + 3))
    tally += scripted.tally
    reached += scripted.reached

    rare = {name for name in ARGUMENTS if tally[name, "ok"] < 5 and not name.startswith("raw-")}
    assert not rare, "these seldom succeed"
    assert set(EXCEPTIONS.split()) <= {kind for _, kind in tally}
    assert not {state for state in DEEP_STATES if reached[state] < 3}, "these are seldom reached"


@pytest.mark.slow
def test_many_random_histories_end_alike(systems):
    play(systems, range(FIRST_SEED + 3, FIRST_SEED + 3 + int(os.environ.get("WEFT_SEEDS", "30"))))
