"""Hadoop's admin commands and ours give the same answers."""

import json
import subprocess
import zipfile
from functools import partial
from pathlib import Path

import pytest

from peer.cluster import APACHE, wait_until
from peer.scratch import clean_environment
from tests.commands.test_dfsadmin_control import writing
from tests.conftest import Hdfs
from tests.interop.conftest import SMALL_QUICK_JVM

VIEWER = "org.apache.hadoop.hdfs.tools.offlineImageViewer.OfflineImageViewerPB"


def java(cluster, *words):
    command = [APACHE, "--config", cluster.directory / "conf", *map(str, words)]
    return subprocess.check_output(command, env=clean_environment() | SMALL_QUICK_JVM, text=True)


def test_doctor_takes_no_key_or_default_of_hadoops_for_a_mistake(bare_hdfs, tmp_path):
    jars = Path(subprocess.check_output([APACHE.with_name("setup")], text=True).strip()) / "jars"
    for jar, stem in (("hadoop-common-3*", "core"), ("hadoop-hdfs-3*", "hdfs")):
        with zipfile.ZipFile(next(jars.glob(jar))) as archive:
            (tmp_path / f"{stem}-site.xml").write_bytes(archive.read(f"{stem}-default.xml"))
    words = ("--config", tmp_path, "doctor", "-fs", "hdfs://127.0.0.1:1", "--offline", "--json")
    findings = json.loads(bare_hdfs.run(*words).stdout)["findings"]
    assert len(findings) > 400
    assert [f for f in findings if f["severity"] != "note" and "/tmp" not in f["problem"]] == []


@pytest.mark.slow
def test_javas_tools_work_on_weft(start_cluster):
    hdfs = start_cluster(
        datanodes=1,
        settings={"dfs.replication": "1", "dfs.namenode.list.openfiles.num.responses": "1"},
    )
    cluster, address = hdfs.cluster, hdfs.cluster.address("dn0", "rpc")
    with writing(hdfs, "/one"), writing(hdfs, "/two"):
        assert java(cluster, "dfsadmin", "-listOpenFiles") == hdfs("dfsadmin", "-listOpenFiles")
    for words in (
        ["groups", "root", "nobody-at-all"],
        ["getconf", "-confKey", "dfs.blocksize"],
        ["dfsadmin", "-refreshUserToGroupsMappings"],
        ["dfsadmin", "-triggerBlockReport", address, "-namenode", cluster.address("nn0", "rpc")],
        ["dfsadmin", "-evictWriters", address],
    ):
        assert java(cluster, *words) == hdfs(*words)
    java(cluster, "dfsadmin", "-shutdownDatanode", address)
    wait_until(lambda: not cluster.pid("dn0"), "the stop", 30)


@pytest.mark.slow
def test_oiv_prints_what_hadoops_does_of_the_same_files(apache, start_cluster, tmp_path):
    def fill_and_list(hdfs, fetch, view):
        hdfs("dfs", "-mkdir", "-p", '/oiv/a,"b"', "/oiv/ec")
        hdfs("ec", "-enablePolicy", "-policy", "XOR-2-1-1024k")
        hdfs("ec", "-setPolicy", "-path", "/oiv/ec", "-policy", "XOR-2-1-1024k")
        for path in ("/oiv/file", "/oiv/ec/file"):
            hdfs("dfs", "-Ddfs.blocksize=1m", "-put", "-", path, stdin=bytes(3_000_000))
        hdfs("dfs", "-setfacl", "-m", "user:bob:rwx", "/oiv/file")
        hdfs("dfsadmin", "-setQuota", 70, "/oiv")
        hdfs("dfsadmin", "-setSpaceQuota", "1t", "/oiv/ec")
        lines = view("-p", "Delimited", "-ec", "-sp", "-i", fetch(hdfs)).splitlines()
        rows = [line.split("\t") for line in lines]
        return sorted(
            row[:2] + row[4:] for row in rows if "/oiv" in row[0] or row[0] in ("Path", "/")
        )

    def save_apaches(hdfs):
        for words in (["-safemode", "enter"], ["-saveNamespace"], ["-safemode", "leave"]):
            hdfs("dfsadmin", *words)
        images = apache.cluster.directory.glob("nn0/name/current/fsimage_*")
        return max(image for image in images if not image.suffix)

    on_apache, on_weft = Hdfs(apache.cluster), start_cluster(datanodes=3)
    theirs = fill_and_list(on_apache, save_apaches, partial(java, apache.cluster, VIEWER))
    ours = fill_and_list(
        on_weft,
        lambda hdfs: hdfs("dfsadmin", "-fetchImage", tmp_path)[:-1],
        partial(on_weft, "oiv"),
    )
    assert ours == theirs

    assert on_apache("groups", "root") == "root : root\n"
    assert on_apache("dfsadmin", "-listOpenFiles") == java(
        apache.cluster, "dfsadmin", "-listOpenFiles"
    )
    assert "Clocks were not compared" in on_apache.run("doctor").stdout
