"""hdfs dfsadmin."""

import re
import subprocess

import pytest


def test_the_report_lists_each_live_datanode(hdfs):
    report = hdfs("dfsadmin", "-report")
    assert re.match(r"Configured Capacity: \d+ \([\d.]+ [MGTP]B\)\n", report)
    assert "\nLive datanodes (9):\n" in report
    assert "Dead datanodes" not in report
    assert set(re.findall(r"^Name: (\S+)", report, re.MULTILINE)) == {
        hdfs.cluster.address(name, "data") for name in hdfs.cluster.datanodes
    }
    assert hdfs("dfsadmin", "-report", "-dead").endswith("-\nDead datanodes (0):\n\n")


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
