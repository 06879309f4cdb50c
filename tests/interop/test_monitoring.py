"""The same calls of Hadoop's client leave the same audit lines in Weft and in Apache HDFS, and
Weft's beans and /prom have only names and types that Apache's have."""

import json
import re
from contextlib import suppress

import pytest

from peer.client import Client, ClientError, java_driver
from peer.cluster import APACHE, wait_until
from peer.scratch import WEFT, scratch_cluster
from tests.interop.conftest import JAVA_CLIENT, SMALL_QUICK_JVM
from tests.monitoring.scrape import Port, samples_in

pytestmark = pytest.mark.slow

SITE = {"dfs.replication": "1", "hadoop.prometheus.endpoint.enabled": "true"}
# As in the log4j.properties that Hadoop ships.
LOG4J = """
log4j.rootLogger=OFF
log4j.logger.org.apache.hadoop.hdfs.server.namenode.FSNamesystem.audit=INFO,audit
log4j.appender.audit=org.apache.log4j.FileAppender
log4j.appender.audit.File=${hadoop.log.dir}/hdfs-audit.log
log4j.appender.audit.layout=org.apache.log4j.PatternLayout
log4j.appender.audit.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
"""
# A line that starts with `bob` runs as that user.
CALLS = """
    mkdirs /a/b
    mkdirs /a/"é😀\\
    chmod /a 1755
    chown /a/b alice staff
    set-times /a/b 1000 2000
    touch /a/empty
    stat /a/none
    list /a
    list /none
    summary /a
    is-closed /a/one
    set-replication /a/one 2
    set-replication /a/one 1
    concat /a/one /a/two /a/three
    truncate /a/one 0
    rename /a/empty /a/b
    rename /a/none /a/other
    rename2 /a/b/empty /a/one OVERWRITE
    rename2 /a/one /a/moved NONE
    delete /a/moved flat
    delete /a/none flat
    add-policy rs 2 2 65536
    enable-policy XOR-2-1-1024k
    set-policy /a/b XOR-2-1-1024k
    shell -cat /a/kept
    shell -appendToFile /dev/null /a/kept
    shell -test -r /a/kept
    chmod /a/b 700
    bob mkdirs /a/c
    bob touch /a/c
    bob list /a/b
    bob stat /a/b/c
    bob summary /a
    bob chmod /a 777
    bob chown /a bob bob
    bob rename /a/kept /a/c
    bob rename2 /a/kept /a/c NONE
    bob delete /a recursive
    bob truncate /a/kept 0
    bob set-replication /a/kept 2
    bob enable-policy RS-3-2-1024k
"""
DAEMONS = ("nn0", "dn0", "jn0")
# The parts of beans' names that differ between any two clusters.
OWN_PART = re.compile(r"(?<=ForPort)\d+|(?<=Activity-).*|(?<=FSDatasetState-).*")


def play(client):
    for name in ("one", "two", "three", "kept"):
        client.put(f"/a/{name}", "1", 1, 100)
    for line in CALLS.strip().splitlines():
        words = line.split()
        with suppress(ClientError):
            client.as_user(words.pop(0))(*words) if words[0] == "bob" else client(*words)
    client("mkdirs", "/end")


def observe(program, java):
    with scratch_cluster(program, datanodes=1, journalnodes=1, settings=SITE) as cluster:
        play(Client(java, cluster))
        log = cluster.directory / "nn0/logs/hdfs-audit.log"
        wait_until(lambda: "src=/end" in log.read_text(), "the last line")
        lines = [re.sub(r"^[\d :,-]{24}", "", line) for line in log.read_text().splitlines()]
        ports = [Port(cluster, daemon) for daemon in DAEMONS]
        # Apache's /prom shows the last period's figures.
        for port, sign in zip(ports, ("rpcdetailed_delete", "datanode_", "journal_"), strict=True):
            wait_until(lambda port=port, sign=sign: sign in port.text("/prom"), "metrics")
        return {
            "audit": lines[next(i for i, line in enumerate(lines) if "src=/a/one" in line) :],
            "beans": {
                OWN_PART.sub("", name): bean
                for port in ports
                for name, bean in port.beans("Hadoop:*").items()
            },
            "prom": {name for port in ports for name, _, _ in samples_in(port.text("/prom"))},
        }


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    log4j = tmp_path_factory.mktemp("apache") / "log4j.properties"
    log4j.write_text(LOG4J)
    with java_driver(JAVA_CLIENT, quiet=True) as java, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HDFS_AUDIT_LOGGER", "INFO,RFAAUDIT")
        ours = observe(WEFT, java)
        patch.setenv("HADOOP_HEAPSIZE_MAX", SMALL_QUICK_JVM["HADOOP_HEAPSIZE_MAX"])
        options = f"{SMALL_QUICK_JVM['HADOOP_OPTS']} -Dlog4j.configuration=file:{log4j}"
        patch.setenv("HADOOP_OPTS", options)
        return ours, observe(APACHE, java)


def test_the_audit_lines_are_hadoops(seen):
    ours, hadoops = seen
    assert len(hadoops["audit"]) > len(CALLS.splitlines())
    assert ours["audit"] == hadoops["audit"]


def shapes(value, path):
    """The type of every value within, also inside the strings that hold JSON."""
    if isinstance(value, str) and re.match(r'\[?(\{["}]|\]$)', value):
        yield path, "JSON"
        value = json.loads(value)
    yield path, type(value).__name__
    if isinstance(value, list):
        for item in value:
            yield from shapes(item, f"{path}[]")
    if isinstance(value, dict):
        for key, item in value.items():
            is_a_place = re.search(r"^/|^127\.|^localhost", key)
            yield from shapes(item, f"{path}.{'*' if is_a_place else key}")


def test_beans_have_hadoops_names_and_types(seen):
    ours, hadoops = (set(shapes(side["beans"], "")) for side in seen)
    assert len(ours) > 250
    # Hadoop lists a method only once it has been called, and Weft has some of its own.
    assert {shape for shape in ours - hadoops if "RpcDetailed" not in shape[0]} == set()


def test_figures_that_both_systems_must_agree_on_are_equal(seen):
    def figures(side):
        system = side["beans"]["Hadoop:service=NameNode,name=FSNamesystemState"]
        return [system[name] for name in ("FilesTotal", "BlocksTotal", "NumLiveDataNodes")]

    assert figures(seen[0]) == figures(seen[1])


def test_prom_has_hadoops_names(seen):
    ours, hadoops = (side["prom"] for side in seen)
    borrowed = {name for name in ours if not name.startswith(("weft_", "process_"))}
    assert len(borrowed) > 80
    assert {name for name in borrowed - hadoops if not name.startswith("rpcdetailed")} == set()
    assert "rpcdetailed_delete_num_ops" in borrowed & hadoops
