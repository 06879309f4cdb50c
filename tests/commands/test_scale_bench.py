"""The scale benchmark runs, and builds on the files that it has kept."""

import subprocess

import pytest

from bench.snapshots import CHANGES
from peer.scratch import ROOT


def bench(*options):
    command = [ROOT / "bench" / "run", *options]
    return subprocess.run(command, text=True, capture_output=True, check=True, timeout=300)


def run(directory, files):
    return bench("--scale", str(files), "--scale-dir", directory)


@pytest.mark.slow
def test_a_tiny_run_times_a_snapshot_and_each_change_after_it(tmp_path):
    tables = bench("--snapshots", "--size", "16m", "--rounds", "1", "--disk", tmp_path).stdout
    for title in ["15,625 files", *CHANGES.values()]:
        assert f"| {title} |" in tables


def test_a_tiny_run_fills_every_table_and_a_second_makes_only_what_is_missing(tmp_path):
    first = run(tmp_path, 10_000)
    for title in ["a read with locations", "getBlockLocations", "During saveNamespace"]:
        assert f"{title} |" in first.stdout
    assert "Until 5,000 deleted files have no replicas" in first.stdout
    assert "scale: 5000 files after" in first.stderr
    assert "files after" not in run(tmp_path, 10_000).stderr
