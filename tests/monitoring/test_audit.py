"""The NameNode's audit log. tests/interop compares its lines with Hadoop's."""

import getpass
import os
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from peer.cluster import kill_all, wait_until
from peer.scratch import scratch_directory
from tests.commands.host import Host
from tests.monitoring.scrape import Port
from tests.raw_ipc import CLIENT_PROTOCOL, delimited, ipc_call

LINE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} INFO FSNamesystem\.audit: (allowed=.*)")
ME = getpass.getuser()


@pytest.fixture
def host(bare_hdfs):
    with scratch_directory() as home:
        host = Host(bare_hdfs, home)
        host("namenode", "-format")
        yield host
        kill_all(home, "**/*.pid")


def start(host, **variables):
    host.env |= variables
    host("--daemon", "start", "namenode")


def events_in(*logs):
    return [LINE.fullmatch(line)[1] for log in logs for line in log.read_text().splitlines()]


def events_at_stop(host):
    host("--daemon", "stop", "namenode")
    return events_in(*host.home.glob("logs/hdfs-audit.log*"))


def event(command, source, destination="null", perm="null", user=ME, allowed="true", proto="rpc"):
    return (
        f"allowed={allowed}\tugi={user} (auth:SIMPLE)\tip=/127.0.0.1\tcmd={command}\tsrc={source}"
        f"\tdst={destination}\tperm={perm}\tproto={proto}"
    )


def test_changes_reads_and_denials_are_logged_and_names_stay_in_their_fields(host):
    start(host, HDFS_AUDIT_LOGGER="INFO,RFAAUDIT")
    host("dfs", "-mkdir", "/a", '/t\ta\nb"é😀')
    host("dfs", "-chmod", "1750", "/a")
    host("dfs", "-mv", "/a", "/b")
    host("fsck", "/b")
    host("dfsadmin", "-safemode", "get")
    host.env["HADOOP_USER_NAME"] = "eve\tcmd=none"
    host.error("dfs", "-mkdir", "/c")
    host.error("dfsadmin", "-refreshNodes")
    events, eve = events_at_stop(host), {"user": r"eve\x09cmd=none", "allowed": "false"}
    for expected in [
        event("getfileinfo", "/a"),
        event("mkdirs", "/a", perm=f"{ME}:supergroup:rwxr-xr-x"),
        event("mkdirs", r"/t\ta\nb\"\u00E9\uD83D\uDE00", perm=f"{ME}:supergroup:rwxr-xr-x"),
        event("setPermission", "/a", perm=f"{ME}:supergroup:rwxr-x--T"),
        event("rename (options=[NONE])", "/a", "/b", f"{ME}:supergroup:rwxr-x--T"),
        event("fsck", "/b", proto="null"),
        event("safemode_get", "null"),
        event("mkdirs", "/c", **eve),
        event("refreshNodes", "null", **eve),
    ]:
        assert expected in events


@pytest.mark.parametrize(
    ("variables", "logged"),
    [
        ({}, False),
        ({"HDFS_AUDIT_LOGGER": "INFO,NullAppender"}, False),
        ({"HDFS_AUDIT_LOGGER": "WARN,RFAAUDIT"}, False),
        ({"HDFS_AUDIT_LOGGER": " info, DRFAAUDIT "}, True),
        (
            {"HDFS_AUDIT_LOGGER": "OFF", "HDFS_NAMENODE_OPTS": "-Dhdfs.audit.logger=INFO,RFAAUDIT"},
            True,
        ),
    ],
)
def test_it_is_switched_as_in_hadoop(host, variables, logged):
    start(host, **variables)
    host("dfs", "-ls", "/")
    assert (event("listStatus", "/") in events_at_stop(host)) == logged
    assert (host.home / "logs/hdfs-audit.log").exists() == logged


def test_the_console_is_the_daemons_own_log(host):
    start(host, HDFS_AUDIT_LOGGER="INFO,console")
    host("dfs", "-ls", "/")
    assert events_at_stop(host) == []
    (log,) = host.home.glob("logs/*.log")
    assert event("listStatus", "/") in log.read_text()


@pytest.mark.parametrize(("level", "logged"), [("INFO", False), ("DEBUG", True)])
def test_listed_commands_are_logged_only_for_debugging(host, level, logged):
    host.configure({"dfs.namenode.audit.log.debug.cmdlist": "open, getfileinfo"})
    start(host, HDFS_AUDIT_LOGGER=f"{level},RFAAUDIT")
    host("dfs", "-ls", "/")
    events = events_at_stop(host)
    assert event("listStatus", "/") in events
    assert (event("getfileinfo", "/") in events) == logged


@pytest.mark.parametrize("enabled", [True, False])
def test_a_callers_context_ends_the_line_if_it_is_wanted(host, enabled):
    limits = {"max.size": "20", "signature.max.size": "3", "enabled": str(enabled)}
    host.configure({f"hadoop.caller.context.{key}": value for key, value in limits.items()})
    start(host, HDFS_AUDIT_LOGGER="INFO,RFAAUDIT")
    host("dfs", "-ls", "/")
    shown = {
        (b"SPARK_JId_1", b""): "\tcallerContext=SPARK_JId_1",
        (b"a\tcmd=b\n", b"\t\n"): "\tcallerContext=" + r"a\tcmd=b\n:\t\n",
        (b"x" * 21, b"long"): "\tcallerContext=" + "x" * 20,
        (b"", b"sig"): "",
    }
    for text, signature in shown:
        context = b"\x3a" + delimited(b"\x0a" + delimited(text) + b"\x12" + delimited(signature))
        call = ipc_call(CLIENT_PROTOCOL, "getFileInfo", b"\x0a\x02/c", more_header=context)
        with socket.create_connection(host.settings["fs.defaultFS"][7:].split(":")) as connection:
            connection.sendall(call)
            assert connection.recv(1)
    assert events_at_stop(host)[-len(shown) :] == [
        event("getfileinfo", "/c", user="root") + (ending if enabled else "")
        for ending in shown.values()
    ]


def test_monitoring_sees_a_disk_that_loses_lines_or_holds_calls_up(start_cluster, monkeypatch):
    monkeypatch.setenv("HDFS_AUDIT_LOGGER", "INFO,RFAAUDIT")
    hdfs = start_cluster(datanodes=0)
    cluster, port = hdfs.cluster, Port(hdfs.cluster, "nn0")
    log = cluster.directory / "nn0/logs/hdfs-audit.log"
    cluster.kill("nn0")
    log.unlink()
    os.mkfifo(log)
    with ThreadPoolExecutor() as pool, log.open("r+b", buffering=0):
        cluster.start("nn0")
        port.await_health(200)
        paths = [f"/{i}" + f"/{'x' * 200}" * 30 for i in range(200)]
        # A MiB may be in a write that hangs, and another may wait.
        asked = [pool.submit(hdfs.run, "dfs", "-ls", *paths) for _ in range(2)]
        port.await_health(503, "audit log")
        assert port.metric("weft_namenode_audit_lost_lines_total") == 0
    # Nobody reads the pipe any more.
    assert [each.result().stderr.count("No such file") for each in asked] == [len(paths)] * 2
    port.await_health(200)
    assert port.metric("weft_namenode_audit_lost_lines_total") > 100


def test_a_namenode_that_cannot_audit_does_not_start(host):
    host.env["HDFS_AUDIT_LOGGER"] = "RFAAUDIT"
    assert 'HDFS_AUDIT_LOGGER is "RFAAUDIT"' in host.error("--daemon", "start", "namenode")
    host.env["HDFS_AUDIT_LOGGER"] = "INFO,RFAAUDIT"
    (host.home / "logs/hdfs-audit.log").mkdir()
    assert "hdfs-audit.log: Is a directory" in host.error("--daemon", "start", "namenode")


def test_no_line_is_lost_or_split_when_it_rotates(host):
    host.configure({"weft.log.max.size": "4k", "weft.log.backups": "1000"})
    start(host, HDFS_AUDIT_LOGGER="INFO,RFAAUDIT")
    made = []

    def make_more_until_rotated():
        batches = [[f"/{len(made)}-{i}-{j}" for j in range(50)] for i in range(3)]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda paths: host("dfs", "-mkdir", *paths), batches))
        made.extend(path for paths in batches for path in paths)
        return (host.home / "logs/hdfs-audit.log.1").exists()

    wait_until(make_more_until_rotated, "a rotation")
    logged = re.findall(r"cmd=mkdirs\tsrc=(\S+)", "\n".join(events_at_stop(host)))
    assert sorted(logged) == sorted(made)


def test_browsing_is_audited(start_cluster, monkeypatch):
    monkeypatch.setenv("HDFS_AUDIT_LOGGER", "INFO,RFAAUDIT")
    hdfs = start_cluster(datanodes=0)
    hdfs("dfs", "-mkdir", "/private")
    hdfs("dfs", "-chmod", "700", "/private")
    port = Port(hdfs.cluster, "nn0")
    assert [port.get("/browse", path=path)[0] for path in ("/", "/private")] == [200, 403]
    hdfs.cluster.stop("nn0")
    assert events_in(hdfs.cluster.directory / "nn0/logs/hdfs-audit.log")[-2:] == [
        event("listStatus", "/", user="dr.who", proto="null"),
        event("listStatus", "/private", user="dr.who", proto="null", allowed="false"),
    ]
