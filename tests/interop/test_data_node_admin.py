"""Hadoop's dfsadmin and ours say the same of Weft's DataNodes."""

import subprocess
from functools import partial

import pytest

from peer.cluster import APACHE, wait_until
from peer.scratch import clean_environment
from tests.interop.conftest import SMALL_QUICK_JVM


def stock_dfsadmin(cluster, *arguments):
    command = [APACHE, "--config", cluster.directory / "conf", "dfsadmin", *arguments]
    return subprocess.check_output(command, env=clean_environment() | SMALL_QUICK_JVM, text=True)


def test_javas_dfsadmin_decommissions_and_reconfigures(start_cluster):
    hdfs = start_cluster(datanodes=2)
    cluster = hdfs.cluster
    java = partial(stock_dfsadmin, cluster)

    cluster.exclude("dn1")
    assert java("-refreshNodes") == "Refresh nodes successful\n"
    wait_until(lambda: "Decommissioned" in hdfs("dfsadmin", "-report"), "the release", 60)
    leaver = java("-report").split(f"Name: {cluster.address('dn1', 'data')}")[1]
    assert leaver.split("Decommission Status : ")[1].startswith("Decommissioned\n")

    address, home = cluster.address("dn0", "rpc"), cluster.directory / "dn0"
    reconfig = ["-reconfig", "datanode", address]
    cluster.configure("dn0", {"dfs.datanode.data.dir": f"{home}/disk0,{home}/disk1"})
    assert java("-reconfig", "datanode", "livenodes", "start").endswith("failed on 0 nodes.\n")
    wait_until(lambda: "SUCCESS" in hdfs("dfsadmin", *reconfig, "status"), "the new disk", 60)
    for arguments in ([*reconfig, "status"], [*reconfig, "properties"]):
        assert java(*arguments) == hdfs("dfsadmin", *arguments)

    def without_space(report):
        return [line for line in report.splitlines() if not line.startswith("Capacity Left")]

    volumes = ["-getVolumeReport", address]
    assert without_space(java(*volumes)) == without_space(hdfs("dfsadmin", *volumes))


@pytest.mark.slow
def test_javas_dfsadmin_upgrades(start_cluster):
    hdfs = start_cluster(namenodes=2, journalnodes=1, datanodes=1)

    def java(*words):
        # It asks DNS for the names of addresses.
        return stock_dfsadmin(hdfs.cluster, *words).replace("localhost/", "/")

    for words in ("-rollingUpgrade prepare", "-rollingUpgrade query", "-upgrade query"):
        assert java(*words.split()) == hdfs("dfsadmin", *words.split())
    assert java("-finalizeUpgrade") == hdfs("dfsadmin", "-finalizeUpgrade")
    assert java("-rollingUpgrade") == hdfs("dfsadmin", "-rollingUpgrade")
    hdfs("dfsadmin", "-rollingUpgrade", "prepare")
    assert "Rolling upgrade is finalized." in java("-rollingUpgrade", "finalize")
