"""The scale benchmark runs, and builds on the files that it has kept."""

import subprocess

from peer.scratch import ROOT


def run(directory, files):
    command = [ROOT / "bench" / "run", "--scale", str(files), "--scale-dir", directory]
    return subprocess.run(command, text=True, capture_output=True, check=True, timeout=300)


def test_a_tiny_run_fills_every_table_and_a_second_makes_only_what_is_missing(tmp_path):
    first = run(tmp_path, 10_000)
    for title in ["a read with locations", "getBlockLocations", "During saveNamespace"]:
        assert f"{title} |" in first.stdout
    assert "Until 5,000 deleted files have no replicas" in first.stdout
    assert "scale: 5000 files after" in first.stderr
    assert "files after" not in run(tmp_path, 10_000).stderr
