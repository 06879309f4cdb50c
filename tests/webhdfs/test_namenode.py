"""What the comparison with Apache in tests/interop does not show."""

import getpass
import re
import subprocess
from contextlib import ExitStack
from dataclasses import replace

import pytest

from peer.cluster import APACHE, AUTOMATIC_FAILOVER, wait_until
from peer.scratch import ROOT, scratch_cluster
from tests.webhdfs.web import METHOD_OF, Web, send

STANDBY = (403, "StandbyException")


@pytest.fixture(scope="module")
def active():
    settings = {
        AUTOMATIC_FAILOVER: "false",
        "dfs.ls.limit": "3",
        "dfs.namenode.snapshot.trashroot.enabled": "true",
        "hadoop.proxyuser.hue.hosts": "*",
        "hadoop.proxyuser.hue.users": "ann",
    }
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HDFS_AUDIT_LOGGER", "INFO,RFAAUDIT")
            cluster = stack.enter_context(
                scratch_cluster(namenodes=2, journalnodes=1, datanodes=1, settings=settings)
            )
        web = Web(cluster, getpass.getuser())
        web("SETPERMISSION", "/", permission="777")
        yield web


def test_the_table_of_operations_is_true(web, folder):
    page = (ROOT / "docs" / "compatibility.md").read_text()
    section = page.split("## WebHDFS\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (Served|Refused) \| (\w+) \| (.*) \|$", section, re.M)
    listed = {
        op: (verdict, method) for verdict, method, ops in rows for op in re.findall(r"`(\w+)`", ops)
    }
    assert {op: method for op, (_, method) in listed.items()} == METHOD_OF
    # Enough for each to reach the NameNode's own code, on a path that does not exist.
    parameters = {
        "destination": f"{folder}/moved",
        "sources": f"{folder}/source",
        "aclspec": "user::rwx",
        "xattr_name": "user.a",
        "flag": "CREATE",
        "ecpolicy": "unknown",
        "storagepolicy": "HOT",
        "storagetype": "DISK",
        "snapshotname": "new",
        "oldsnapshotname": "old",
        "owner": "ann",
        "newlength": 0,
        "fsaction": "r--",
    }
    for op, (verdict, _) in listed.items():
        own = {"aclspec": "user:ann:"} if op == "REMOVEACLENTRIES" else {}
        answer = web.ask(op, f"{folder}/{op}", b"", **parameters | own)
        assert b"webhdfs parameter" not in answer.body, op
        assert b"Required param" not in answer.body, op
        assert (b"UnsupportedOperationException" in answer.body) == (verdict == "Refused"), op


def test_a_listing_goes_on_past_its_pages(active):
    names = [f"{number:02}" for number in range(10)]
    for name in names:
        active("MKDIRS", f"/wide/{name}")
    assert active.names("/wide") == names
    page = active("LISTSTATUS_BATCH", "/wide", startAfter="04")["DirectoryListing"]
    listed = page["partialListing"]["FileStatuses"]["FileStatus"]
    assert [status["pathSuffix"] for status in listed] == names[5:8]
    assert page["remainingEntries"] > 0


def test_policies_and_codecs_have_the_fields_that_javas_client_reads(active):
    listed = active("GETECPOLICIES")["ErasureCodingPolicies"]["ErasureCodingPolicyInfo"]
    [enabled] = [one["policy"] for one in listed if one["state"] == "ENABLED"]
    fields = ("id", "name", "codecName", "cellSize", "numDataUnits", "numParityUnits")
    assert [enabled[field] for field in fields] == [1, "RS-6-3-1024k", "rs", 1 << 20, 6, 3]
    assert set(active("GETECCODECS")["ErasureCodingCodecs"]) == {"rs", "rs-legacy", "xor"}


def test_the_trash_roots_of_all_users_are_those_in_sight(active):
    for name in "abcde":
        active("MKDIRS", f"/user/{name}/{'other' if name == 'b' else '.Trash'}")
    active("SETPERMISSION", "/user/c", permission="700")
    for user, names in [(active.user, "acde"), ("ann", "ade")]:
        roots = replace(active, user=user)("GETTRASHROOTS", allusers="true")["Paths"]
        assert [root["path"] for root in roots] == [f"/user/{name}/.Trash" for name in names]


def test_a_snapshottable_directory_has_trashes_of_its_own(active):
    own, anns = f"/snapped/.Trash/{active.user}", "/snapped/.Trash/ann"
    active("MKDIRS", own)
    active("MKDIRS", anns)
    active("ALLOWSNAPSHOT", "/snapped")
    assert active("GETTRASHROOT", "/snapped/f")["Path"] == own
    assert active("GETTRASHROOT", "/snapped2")["Path"] == f"/user/{active.user}/.Trash"
    assert [root["path"] for root in active("GETTRASHROOTS")["Paths"]] == [own]
    everyones = active("GETTRASHROOTS", allusers="true")["Paths"]
    assert {own, anns} <= {root["path"] for root in everyones}
    active("DELETE", "/snapped", recursive="true")


@pytest.mark.parametrize(
    "name", ["%FF", "..", "%2E%2E/x", "a//b", "x" * 300], ids=lambda name: name[:9]
)
def test_a_name_that_no_client_could_use_is_refused(web, folder, name):
    web("MKDIRS", f"{folder}/in")
    for daemon, op in [("nn0", "MKDIRS"), ("dn0", "CREATE")]:
        url = replace(web, daemon=daemon).url(op, f"{folder}/in/NAME").replace("NAME", name)
        assert send("PUT", url).failure[0] in (400, 403), op
    assert (web.names(folder), web.names(f"{folder}/in")) == (["in"], [])


def test_a_request_without_a_name_is_the_static_users(active):
    replace(active, user=None)("CREATE", "/anonymous", b"x")
    assert active.status("/anonymous")["owner"] == "dr.who"


def test_doas_follows_the_proxy_rules_in_both_steps(active):
    hue = replace(active, user="hue")
    hue("CREATE", "/for-ann/file", b"x", doas="ann")
    assert active.status("/for-ann/file")["owner"] == "ann"
    for daemon in ("nn0", "dn0"):
        for user, other in [("hue", "bob"), ("bob", "ann")]:
            refused = replace(active, user=user, daemon=daemon).ask("CREATE", "/no", doas=other)
            assert refused.status == 403
            assert f"{user} is not allowed to impersonate {other}" in refused.message
    assert not active.exists("/no")


def test_calls_are_audited_and_a_name_forges_no_line(active):
    replace(active, user="hue")("MKDIRS", "/audited\nforged", doas="ann")

    def lines():
        logs = active.cluster.directory.glob("nn0/logs/*audit*")
        return [line for log in logs for line in log.read_text().split("\n") if "forged" in line]

    wait_until(lines, "the audit line")
    [line] = lines()
    assert re.search(r"ugi=ann .*via hue.*cmd=mkdirs\tsrc=/audited.*proto=webhdfs", line)


def test_safe_mode_refuses_changes_in_either_step(active):
    active.cluster.hdfs("dfsadmin", "-safemode", "enter")
    try:
        for op in ("MKDIRS", "CREATE"):
            assert active.ask(op, "/unsafe").failure == (403, "SafeModeException")
    finally:
        active.cluster.hdfs("dfsadmin", "-safemode", "leave")


def test_only_the_active_serves_and_datanodes_follow_it(active):
    cluster, other = active.cluster, replace(active, daemon="nn1")
    active("CREATE", "/log", b"before ")
    for role in ("-transitionToObserver", "-transitionToStandby"):
        cluster.hdfs("haadmin", role, "nn1")
        for op in ("GETFILESTATUS", "LISTSTATUS", "OPEN", "CREATE", "APPEND", "MKDIRS"):
            assert other.ask(op, "/log", noredirect="true").failure == STANDBY, (role, op)
    cluster.hdfs("haadmin", "-failover", "nn0", "nn1")
    assert active.ask("OPEN", "/log").failure == STANDBY
    other("APPEND", "/log", b"after")
    assert other("OPEN", "/log") == b"before after"
    java = [APACHE, "--config", cluster.directory / "conf", "dfs"]
    assert subprocess.check_output([*java, "-cat", "webhdfs://peer/log"]) == b"before after"
    cluster.hdfs("haadmin", "-failover", "nn1", "nn0")
