"""hdfs dfsadmin."""

import re
import subprocess

import pytest

from peer.cluster import wait_until


def test_the_report_lists_each_live_datanode(hdfs):
    report = hdfs("dfsadmin", "-report")
    assert re.match(r"Configured Capacity: \d+ \([\d.]+ [MGTP]B\)\n", report)
    assert "\nLive datanodes (9):\n" in report
    assert "Dead datanodes" not in report
    assert set(re.findall(r"^Name: (\S+)", report, re.MULTILINE)) == {
        hdfs.cluster.address(name, "data") for name in hdfs.cluster.datanodes
    }
    assert hdfs("dfsadmin", "-report", "-dead").endswith("-\nDead datanodes (0):\n\n")


def test_the_report_moves_a_killed_datanode_to_the_dead(start_cluster):
    hdfs = start_cluster(datanodes=2)
    hdfs.cluster.kill("dn1")
    wait_until(lambda: "Dead datanodes (1)" in hdfs("dfsadmin", "-report"), "dn1's death", 30)

    live, dead = hdfs("dfsadmin", "-report").split("Dead datanodes (1):\n\n")
    assert f"Live datanodes (1):\n\nName: {hdfs.cluster.address('dn0', 'data')} (" in live
    assert dead.startswith(f"Name: {hdfs.cluster.address('dn1', 'data')} (")
    assert re.search(r"^Last contact: \w{3} \w{3} \d\d [\d:]{8} \S+ 2\d{3}$", dead, re.MULTILINE)
    assert "Dead datanodes" not in hdfs("dfsadmin", "-report", "-live")


def test_wait_returns_when_safe_mode_ends(start_cluster):
    hdfs = start_cluster(datanodes=1)
    assert hdfs("dfsadmin", "-safemode", "enter") == "Safe mode is ON\n"
    assert hdfs("dfsadmin", "-report").startswith("Safe mode is ON\n")
    assert "safe mode" in hdfs.fails("dfs", "-mkdir", "/refused").stderr.lower()

    command = [*hdfs.command, "dfsadmin", "-safemode", "wait"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as waiter:
        try:
            with pytest.raises(subprocess.TimeoutExpired):
                waiter.wait(0.3)
            assert hdfs("dfsadmin", "-safemode", "leave") == "Safe mode is OFF\n"
            assert waiter.communicate(timeout=30)[0] == "Safe mode is OFF\n"
        finally:
            waiter.kill()
