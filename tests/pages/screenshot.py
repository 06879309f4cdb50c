"""Photographs a busy cluster for the README: python -m tests.pages.screenshot FILE.png

It runs in namespaces of its own, where the host has a made-up name and each disk is a small tmpfs.
"""

import itertools
import os
import socket
import subprocess
import sys
from contextlib import contextmanager

from peer.client import Client, weft_driver
from peer.scratch import scratch_directory
from tests.pages.browser import chromium, labelled
from tests.pages.racked_cluster import racked_cluster

MIB = 1 << 20
POLICY = "RS-6-3-1024k"
DISK_MIB = [200, 110, 320, 150, 240, 90, 400]
SETTINGS = {"dfs.blocksize": "4m", "dfs.heartbeat.interval": "500ms"}
POINTS_ON_CHARTS = 30


@contextmanager
def filled_cluster():
    with scratch_directory() as directory, weft_driver() as driver:
        cluster = racked_cluster(directory, SETTINGS, datanodes=18, disks=3)
        disks = [directory / name / f"disk{i}" for name in cluster.datanodes for i in range(3)]
        for disk, size in zip(disks, itertools.cycle(DISK_MIB)):
            disk.mkdir()
            subprocess.check_call(["mount", "-t", "tmpfs", "-o", f"size={size}m", "none", disk])
        try:
            with cluster:
                client = Client(driver, cluster)
                for day in range(1, 13):
                    client("pour", f"/warehouse/events/day-{day}.parquet", POLICY, 0, 200 * MIB)
                client("repeat", "/logs", "write", 400, 4)
                yield client
        finally:
            subprocess.check_call(["umount", "--lazy", *disks])


def photograph(client, browser, path):
    browser.emulate(width=1280, height=800)
    browser.open(client.cluster.address(client.cluster.active(), "http"))
    rounds = itertools.count()

    def work_until_charts_are_full():
        size = abs(next(rounds) % 80 - 40) // 4 + 1
        client("pour", "/staging/part", POLICY, 0, size * MIB)
        client("repeat", "/logs", "read", 300 - 25 * size, 2)
        client("remove", "/staging")
        [line] = browser.each(f"{labelled('Calls')} .line.first", "e.getAttribute('d') ?? ''")
        return line.count("L") >= POINTS_ON_CHARTS

    browser.wait(work_until_charts_are_full, "full charts", seconds=300)
    [bottom] = browser.each(labelled("Nodes and disks"), "e.getBoundingClientRect().bottom")
    browser.run("document.body.style.overflow = 'hidden'")
    browser.emulate(width=1280, height=round(bottom) + 13)
    browser.driver.save_screenshot(path)


def main(path, stage=""):
    if stage != "inside":
        private = ["unshare", "--map-root-user", "--mount", "--uts"]
        os.execvp(private[0], [*private, sys.executable, "-m", __spec__.name, path, "inside"])
    socket.sethostname("master1")
    with filled_cluster() as client, chromium() as browser:
        photograph(client, browser, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
