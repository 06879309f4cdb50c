"""Hadoop's disk balancer command and ours take each other's plans, and say the same."""

import re
import subprocess

import pytest

from peer.cluster import APACHE
from peer.scratch import clean_environment, scratch_cluster
from tests.commands.lopsided import Lopsided
from tests.conftest import Hdfs
from tests.interop.conftest import SMALL_QUICK_JVM


def java(node, *arguments):
    conf = node.hdfs.cluster.directory / "conf"
    return subprocess.check_output(
        [APACHE, "--config", conf, "diskbalancer", *arguments],
        env=clean_environment() | SMALL_QUICK_JVM,
        text=True,
    )


def test_hadoops_command_plans_for_weft_and_takes_wefts_plans(start_cluster):
    node = Lopsided(start_cluster(datanodes=1, settings=Lopsided.SETTINGS))
    ours = node.plan("-bandwidth", "1")
    java(node, "-execute", ours)
    node.hdfs("diskbalancer", "-cancel", ours)
    assert node.state() == "PLAN_CANCELLED"

    options = ["-bandwidth", "1000", "-thresholdPercentage", "1", "-out", "/theirs"]
    theirs = java(node, "-plan", "127.0.0.1", *options).split()[-1]
    node.hdfs("diskbalancer", "-execute", theirs)
    node.await_level()
    query = ["-query", node.address, "-v"]
    assert java(node, *query) == node.hdfs("diskbalancer", *query)
    node.verify()


@pytest.mark.slow
def test_both_commands_print_the_same_reports_and_plans(start_cluster):
    node = Lopsided(start_cluster(datanodes=1, settings=Lopsided.SETTINGS))
    for words in (
        ["-report"],
        ["-report", "-node", "127.0.0.1"],
        ["-query", node.address],
        ["-plan", "127.0.0.1", "-v"],
        ["-plan", "127.0.0.1", "-thresholdPercentage", "50"],
    ):
        outputs = node.hdfs("diskbalancer", *words), java(node, *words)
        ours, theirs = (re.sub(r"/system/diskbalancer/[-\w]+", "", text) for text in outputs)
        assert ours == theirs


@pytest.mark.slow
def test_wefts_command_balances_an_apache_datanode():
    settings = Lopsided.SETTINGS | {"dfs.heartbeat.interval": "1"}
    with scratch_cluster(APACHE, datanodes=1, settings=settings) as cluster:
        node = Lopsided(Hdfs(cluster))
        output = node.hdfs("diskbalancer", "-run", node.address, "-bandwidth", "1000")
        assert output.endswith("Result: PLAN_DONE\n")
        node.await_level()
        node.verify()
