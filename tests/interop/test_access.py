"""Java's client on inotify, proxy users, batched listings and the features that Weft lacks."""

import re
import socket
import struct
import subprocess
from collections import defaultdict
from pathlib import Path
from threading import Timer
from types import SimpleNamespace

import pytest

from peer.cluster import wait_until
from peer.java import Java, compiled, peer_jars
from peer.scratch import clean_environment, scratch_cluster
from tests.conftest import COMMAND_SECONDS, Hdfs
from tests.interop.conftest import SMALL_QUICK_JVM, small_apache
from tests.interop.test_monitoring import LOG4J
from tests.raw_ipc import CLIENT_PROTOCOL, ipc_call
from tests.webhdfs.web import METHOD_OF

HERE = Path(__file__).parent
SITE = {
    "dfs.replication": "1",
    "dfs.ls.limit": "3",
    "dfs.namenode.inotify.max.events.per.rpc": "2",
    "hadoop.user.group.static.mapping.overrides": "ann=staff;bob=ops;eve=",
    "hadoop.proxyuser.oozie.hosts": "127.0.0.0/8",
    "hadoop.proxyuser.oozie.groups": "staff",
    "hadoop.proxyuser.hive.hosts": "*",
    "hadoop.proxyuser.hive.users": "bob",
    "hadoop.proxyuser.remote.hosts": "127.0.1.0/24",
    "hadoop.proxyuser.remote.users": "*",
}
SHARED_PARTS = ["events", "proxies", "listings", "absent", "audited"]


@pytest.fixture(scope="module")
def java():
    return Java([compiled(HERE / "java/AccessProbe.java", peer_jars()), peer_jars()])


def probe(java, cluster, *parts):
    lines = defaultdict(list)
    for line in java.run(cluster, "AccessProbe", *parts, seconds=300).splitlines():
        part, text = line.split("\t", 1)
        lines[part].append(text)
    log = cluster.directory / "nn0/logs/hdfs-audit.log"
    wait_until(lambda: "listOpenFiles" in log.read_text(), "the last audit line")
    return SimpleNamespace(lines=lines, audit=re.findall(r"allowed=.*", log.read_text()))


@pytest.fixture(scope="module")
def ours(java):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HDFS_AUDIT_LOGGER", "INFO,RFAAUDIT")
        with scratch_cluster(datanodes=1, settings=SITE) as cluster:
            return probe(java, cluster, *SHARED_PARTS, "refusals", "methods", "operations")


@pytest.fixture(scope="module")
def theirs(java, tmp_path_factory):
    log4j = tmp_path_factory.mktemp("apache") / "log4j.properties"
    log4j.write_text(LOG4J)
    options = f"{SMALL_QUICK_JVM['HADOOP_OPTS']} -Dlog4j.configuration=file:{log4j}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SMALL_QUICK_JVM, "HADOOP_OPTS", options)
        with small_apache(datanodes=1, settings=SITE) as cluster:
            return probe(java, cluster, *SHARED_PARTS)


@pytest.mark.parametrize("part", SHARED_PARTS)
def test_answers_are_apaches(ours, theirs, part):
    assert theirs.lines[part]
    assert ours.lines[part] == theirs.lines[part]


def test_every_kind_of_event_is_compared(ours):
    text = "\n".join(ours.lines["events"])
    kinds = {"Create", "Close", "Append", "Rename", "MetadataUpdate", "Unlink", "Truncate"}
    assert set(re.findall(r"^(\w+)Event", text, re.MULTILINE)) == kinds
    changes = {"TIMES", "REPLICATION", "OWNER", "PERMS", "ACLS", "XATTRS"}
    assert set(re.findall(r"metadataType=(\w+)", text)) == changes


def test_audit_lines_are_apaches(ours, theirs):
    def chosen(lines):
        return [line for line in lines if re.search("/audited|PROXY|allowed=false", line)]

    assert any("(auth:PROXY) via oozie" in line for line in theirs.audit)
    assert chosen(ours.audit) == chosen(theirs.audit)


def test_absent_features_are_refused_by_name(ours):
    assert len(ours.lines["refusals"]) == 5
    for line in ours.lines["refusals"]:
        assert re.match(r"(.+) \S+\.UnsupportedOperationException: Weft does not support \1", line)


def answer_to(address, method):
    """The frame that answers a request without fields."""
    with socket.create_connection(address.split(":"), timeout=COMMAND_SECONDS) as connection:
        connection.sendall(ipc_call(CLIENT_PROTOCOL, method, b""))
        with connection.makefile("rb") as stream:
            return stream.read(*struct.unpack(">I", stream.read(4)))


def test_the_compatibility_page_agrees_with_hadoop_and_with_the_server(ours, start_cluster):
    page = (HERE.parents[1] / "docs/compatibility.md").read_text()
    section = page.split("\n## ClientProtocol\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \| (served|refused) \|", section, re.MULTILINE)
    listed = [(name, state) for names, state in rows for name in re.findall(r"`(\w+)`", names)]
    assert sorted(name for name, _ in listed) == sorted(ours.lines["methods"])

    address = start_cluster(datanodes=0).cluster.address("nn0", "rpc")

    def state_of(method):
        answer = answer_to(address, method)
        if b"RpcNoSuchMethodException" in answer:
            return "unknown"
        return "refused" if b"UnsupportedOperationException" in answer else "served"

    assert state_of("noSuchCall") == "unknown"
    assert [(name, state_of(name)) for name, _ in listed] == listed


def test_the_webhdfs_operations_that_the_page_is_held_to_are_hadoops(ours):
    assert dict(line.split() for line in ours.lines["operations"]) == METHOD_OF


def test_proxy_rules_are_refreshed_and_bind_data_nodes_too(start_cluster):
    hdfs = start_cluster(datanodes=1, settings=SITE)
    cluster = hdfs.cluster
    eve = {"HADOOP_USER_NAME": "eve", "HADOOP_PROXY_USER": "bob"}
    refusal = "User: eve is not allowed to impersonate bob"
    assert refusal in hdfs.fails("dfs", "-ls", "/", env=eve).stderr
    assert refusal in hdfs.fails("groups", "ann", env=eve).stderr
    ask_data_node = ("dfsadmin", "-getDatanodeInfo", cluster.address("dn0", "rpc"))
    assert refusal in hdfs.fails(*ask_data_node, env=eve).stderr
    hive = eve | {"HADOOP_USER_NAME": "hive"}
    hdfs(*ask_data_node, env=hive)
    assert hdfs("groups", env=hive) == "bob : ops\n"

    cluster.configure("nn0", {f"hadoop.proxyuser.eve.{key}": "*" for key in ("hosts", "users")})
    assert refusal in hdfs.fails("dfs", "-ls", "/", env=eve).stderr
    hdfs("dfsadmin", "-refreshSuperUserGroupsConfiguration")
    assert "user=bob" in hdfs.fails("dfs", "-mkdir", "/x", env=eve).stderr


def test_a_stream_of_events_outlives_failovers_and_a_wiped_name_node(java):
    with scratch_cluster(namenodes=2, journalnodes=1, datanodes=0) as cluster:
        hdfs, command = Hdfs(cluster), java.command(cluster, "AccessProbe", "follow")
        with subprocess.Popen(
            command, env=clean_environment(), stdout=subprocess.PIPE, text=True
        ) as reader:
            limit = Timer(2 * COMMAND_SECONDS, reader.kill)
            limit.start()
            try:
                assert reader.stdout.readline() == "follow\tready\n"
                made = []
                for fault in (cluster.kill, cluster.wipe, cluster.kill):
                    made.append(f"/before-{len(made)}")
                    hdfs("dfs", "-mkdir", made[-1])
                    active = cluster.active()
                    fault(active)
                    made.append(f"/after-{len(made)}")
                    hdfs("dfs", "-mkdir", made[-1])
                    cluster.start(active)
                    wait_until(lambda name=active: cluster.state(name) == "standby", "a standby")
                hdfs("dfs", "-rmdir", made[0])
                assert reader.stdout.read().splitlines() == [f"follow\t{path}" for path in made]
            finally:
                limit.cancel()
                reader.kill()
