"""`hdfs diskbalancer`, on a DataNode that has just been given a second disk."""

import json
import os
import pty
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from peer.cluster import wait_until
from peer.scratch import clean_environment
from tests.commands.lopsided import CAPACITY, MIB, Lopsided
from tests.monitoring.scrape import Port


@pytest.fixture
def node(start_cluster):
    return Lopsided(start_cluster(datanodes=1, settings=Lopsided.SETTINGS))


def test_report_plan_execute_and_query(node):
    hdfs, address = node.hdfs, node.address
    heading = rf"127\.0\.0\.1\[{address}\] - <[-\w]+>: 2 volumes with node data density 0\.3\d\."
    assert re.search(rf"(?m)^1/1 {heading}$", hdfs("diskbalancer", "-report"))
    report = hdfs("diskbalancer", "--node", "127.0.0.1", "--report")
    assert re.search(rf"(?m)^{heading}$", report)
    assert f"/disk1] - 0.00 used: 0/{CAPACITY}, 1.00 free: {CAPACITY}/{CAPACITY}, isF" in report
    assert "Result: NO_PLAN\n" in hdfs("diskbalancer", "-query", address)
    calm = hdfs("diskbalancer", "-plan", address, "-thresholdPercentage", "50")
    assert calm.endswith(f"not needed for node: {address} threshold used: 50.0\n")

    plan = node.plan("-bandwidth", "1000", "-v")
    assert re.fullmatch(r"/system/diskbalancer/[-\w]+/127\.0\.0\.1_\d+\.plan\.json", plan)
    before = json.loads(hdfs("dfs", "-cat", plan.replace(".plan.", ".before.")))
    assert before["nodes"][0]["volumeCount"] == 2
    assert hdfs("diskbalancer", "-execute", plan) == ""
    node.await_level()
    status = hdfs("diskbalancer", "-v", "-query", address)
    assert f"DataNode: {address}\nPlan File: {plan}\nPlan ID: " in status
    assert node.work()["blocksCopied"] > 5
    moved = Port(hdfs.cluster, "dn0").metric("weft_datanode_disk_balancer_moved_bytes")
    assert moved == node.work()["bytesCopied"]
    node.verify()

    again = hdfs.fails("diskbalancer", "-execute", plan)
    assert (again.returncode, "carried out already" in again.stderr) == (1, True)
    assert hdfs("diskbalancer", "-run", address).startswith("No plan generated.")


def test_mistakes_are_refused_with_their_cause(node, tmp_path):
    hdfs, address = node.hdfs, node.address
    path = node.plan("-out", "/plans")
    plan = json.loads(hdfs("dfs", "-cat", path))

    def edited(name, **changes):
        (tmp_path / name).write_text(json.dumps(plan | changes))
        return f"file://{tmp_path / name}"

    for words, cause in [
        (["-plan", "nobody"], "no live DataNode is called nobody"),
        (["-plan", address, "-bandwidth", "fast"], "-bandwidth takes a whole number"),
        (["-plan", address, "-thresholdPercentage", "nan"], "from 0 to 100"),
        (["-plan", address, "-out", "/plans"], "already exists"),
        (["-report", "-top", "0"], "above 0"),
        (["-report", "-node", ","], "names no DataNode"),
        (["-execute", "/absent"], "/absent"),
        (["-execute", edited("broken", volumeSetPlans=1)], "volumeSetPlans must be an array"),
        (["-execute", edited("other", nodeUUID="other")], "is for DataNode other"),
        (["-execute", edited("old", timeStamp=1)], "dfs.disk.balancer.plan.valid.interval"),
        (["-cancel", "0" * 40, "-node", address], "no such plan"),
        (["-execute"], "Not enough arguments"),
    ]:
        refused = hdfs.fails("diskbalancer", *words)
        assert (refused.returncode, cause in refused.stderr) == (1, True), refused.stderr
    hdfs("dfs", "-chmod", "-R", "777", "/plans")
    for words in (["-report"], ["-execute", path], ["-cancel", path], ["-query", address]):
        refused = hdfs.fails("diskbalancer", *words, env={"HADOOP_USER_NAME": "alice"})
        assert "Superuser privilege is required" in refused.stderr
    assert node.state() == "NO_PLAN"

    # As an editor on Windows saves it.
    saved = "\ufeff" + json.dumps(plan | {"timeStamp": 1}, indent=2).replace("\n", "\r\n")
    hdfs("dfs", "-put", "-", "/saved", stdin=saved)
    hdfs("diskbalancer", "-execute", "/saved", "-skipDateCheck")
    assert node.state() != "NO_PLAN"


def test_a_plan_outlives_kill_and_cancel(node):
    hdfs, cluster = node.hdfs, node.hdfs.cluster
    node.set_limit(1)
    plan = node.plan()
    hdfs("diskbalancer", "-execute", plan)
    wait_until(lambda: node.work().get("bytesCopied"), "the first moves")
    cluster.kill("dn0")
    cluster.start("dn0")
    assert node.state() == "PLAN_UNDER_PROGRESS"
    hdfs("diskbalancer", "-cancel", plan)
    cluster.kill("dn0")
    cluster.start("dn0")
    assert node.state() == "PLAN_CANCELLED"

    hdfs("diskbalancer", "-execute", plan)
    node.set_limit(1000)
    node.await_level()
    node.verify()


def test_run_draws_a_bar_only_on_a_terminal(node):
    node.set_limit(1)
    command = [*node.hdfs.command, "diskbalancer", "-run", node.address]
    screen, terminal = pty.openpty()
    environment = clean_environment() | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment) as run:
        os.close(terminal)
        shown = b""
        while not re.search(rb"\[#+ *\] +\d+%", shown):
            shown += os.read(screen, 1000)
        hint = re.search(rb"hdfs (diskbalancer -cancel \w+ -node \S+)", shown)
        node.hdfs(*hint[1].decode().split())
        assert run.wait() == 1
    os.close(screen)

    wait_until(lambda: node.used()[1] >= node.work()["bytesCopied"], "a heartbeat")
    done = node.hdfs.run(*command[3:], "-bandwidth", "10", "-thresholdPercentage", "1")
    assert (done.returncode, done.stderr, "\r" in done.stdout) == (0, "", False)
    assert re.search(r"/disk0 -> \S+/disk1: moved .* replicas\nResult: PLAN_DONE\n$", done.stdout)
    node.await_level()


def test_a_setting_keeps_the_disks_level(node):
    node.reconfigure(
        {"weft.disk.balancer.auto.enabled": "true", "weft.disk.balancer.auto.interval": "100ms"}
    )
    node.set_limit(1000)
    node.await_level()
    assert "Plan File: automatic\n" in node.hdfs("diskbalancer", "-query", node.address)
    node.reconfigure({"dfs.disk.balancer.plan.threshold.percent": "2"})
    node.use_disks(3)
    wait_until(lambda: node.used()[2] > 4 * MIB, "the third disk to get its share", 60)
    node.verify()


def test_clients_and_both_namenodes_keep_up_with_endless_moves(start_cluster, tmp_path):
    hdfs = start_cluster(datanodes=1, namenodes=2, journalnodes=1, settings=Lopsided.SETTINGS)
    node = Lopsided(hdfs)
    plan = json.loads(hdfs("dfs", "-cat", node.plan("-bandwidth", "1000")))
    step = plan["volumeSetPlans"][0] | {"bytesToMove": CAPACITY}

    def shuttle(work):
        while not work.done():
            (tmp_path / "plan").write_text(json.dumps(plan | {"volumeSetPlans": [step]}))
            hdfs("diskbalancer", "-execute", f"file://{tmp_path}/plan", "-skipDateCheck")
            wait_until(lambda: node.state() == "PLAN_DONE", "the source to be empty")
            assert "errorCount" not in node.work()
            ends = step["sourceVolume"], step["destinationVolume"]
            step["destinationVolume"], step["sourceVolume"] = ends
        work.result()

    def change_files():
        for turn, name in enumerate(sorted(node.files)[:12]):
            if turn % 3 == 0:
                hdfs("dfs", "-appendToFile", "-", f"/data/{name}", stdin=b"more")
                node.files[name] += b"more"
            elif turn % 3 == 1:
                hdfs("dfs", "-truncate", "-w", "500", f"/data/{name}")
                node.files[name] = node.files[name][:500]
            else:
                hdfs("dfs", "-rm", "-skipTrash", f"/data/{name}")
                del node.files[name]
            if turn == 6:
                active = hdfs.cluster.active()
                hdfs("haadmin", "-failover", active, "nn1" if active == "nn0" else "nn0")
            node.verify()

    with ThreadPoolExecutor(1) as pool:
        shuttle(pool.submit(change_files))
    blocks = sum(-(-len(data) // MIB) for data in node.files.values()) + 2  # With the plan's files.
    wait_until(lambda: f"Blocks: {blocks}\n" in hdfs("dfsadmin", "-report"), "just those blocks")
    assert "is HEALTHY" in hdfs("fsck", "/")
