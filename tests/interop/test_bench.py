"""The benchmark judges by its stated targets, and every row of it runs."""

import subprocess

import pytest

from bench import shell
from bench.measure import Sample, compare
from bench.report import Results
from bench.rows import ROWS
from peer.scratch import ROOT


def verdict(**rates):
    results = Results(rows={"rs-write": {name: Sample(rate) for name, rate in rates.items()}})
    return [cell.strip() for cell in results.markdown().splitlines()[2].split("|")[-3:-1]]


def test_a_target_is_a_multiple_of_apache():
    assert verdict(weft=961, apache=400, floor=1200) == ["2.4 times Apache", "met"]
    assert verdict(weft=959, apache=400, floor=1200) == ["2.4 times Apache", "**missed**"]


def test_a_target_past_the_floor_becomes_a_share_of_it():
    assert verdict(weft=766, apache=400, floor=900) == ["85% of the floor", "met"]
    assert verdict(weft=764, apache=400, floor=900) == ["85% of the floor", "**missed**"]


def test_there_is_no_verdict_without_the_figure_that_it_needs():
    assert verdict(weft=900, floor=1200) == ["2.4 times Apache", "-"]


def test_apache_is_timed_only_once_it_has_stopped_rising():
    rates = iter([100, 200, 300, 400, 401, 390, 420, 405])
    medians = compare("row", {"apache": lambda: Sample(next(rates))}, 3, apache_warm_runs=2)
    assert medians == {"apache": Sample(405)}


def test_a_command_is_judged_by_its_share_of_hadoops_time():
    ours = {"-ls": 0.021, "-put": 9.9, "-get": 1.1}
    text = shell.markdown(10, {"command": ours, "apache": {"-ls": 1, "-put": 100, "-get": 10}})
    verdicts = [line.split("|")[-2].strip() for line in text.splitlines()[2:]]
    assert verdicts == ["**missed**", "met", "**missed**", "-", "-", "-", "-"]


def run_bench(*options):
    return subprocess.check_output([ROOT / "bench" / "run", *options], text=True)


@pytest.mark.slow
def test_every_row_runs_on_weft(tmp_path):
    options = ["--systems", "weft,command,java,floor", "--size", "32m", "--rounds", "1"]
    tables = run_bench(*options, "--tmpfs", tmp_path)
    limits = ["Seconds to start a minicluster", "Milliseconds to recover a lease"]
    for title in [*(row.title for row in ROWS.values()), *limits]:
        assert f"| {title} |" in tables
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_failovers_and_the_soak_are_measured_on_weft(tmp_path):
    options = ["--failover", "--soak", "2", "--systems", "weft,java", "--rounds", "1"]
    tables = run_bench(*options, "--disk", tmp_path)
    for title in ("The active is cut off", "A graceful failover", "3 NameNodes", "Failovers"):
        assert f"| {title} |" in tables
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_calls_are_measured_on_weft(tmp_path):
    options = ["--calls", "--systems", "weft,java", "--size", "16m", "--rounds", "1"]
    tables = run_bench(*options, "--disk", tmp_path)
    for title in ("mkdir", "create", "stat", "list 10", "rename", "delete"):
        assert tables.count(f"| {title} |") == 3
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_shell_is_measured_on_weft(tmp_path):
    options = ["--shell", "--systems", "command", "--size", "16m", "--rounds", "1"]
    assert "| `-rm` of 156 files |" in run_bench(*options, "--tmpfs", tmp_path)
    assert not list(tmp_path.iterdir())


# For each suite: the system, the size, and rows that it must print.
SUITES = {
    "webhdfs": ("weft", "16m", ["3-replica write", "RS-6-3 read", "MKDIRS", "64 KiB files read"]),
    "jobs": ("java", "16m", ["TestDFSIO write, RS-6-3", "NNBench delete", "TeraSort"]),
    "mover": ("weft", "64m", ["Large replicas", "Large RS-3-2 blocks", "64 KiB replicas"]),
    "balancer": ("weft", "64m", ["Large replicas", "Large RS-3-2", "64 KiB replicas"]),
    "rebuild": (
        "weft",
        "256m",
        ["Rebuild of large blocks", "Rebuild of 64 KiB", "Decommission", "A reader"],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_is_measured_on_weft(suite, tmp_path):
    system, size, titles = SUITES[suite]
    options = [f"--{suite}", "--systems", system, "--size", size, "--rounds", "1"]
    tables = run_bench(*options, "--tmpfs", tmp_path)
    for title in titles:
        assert f"| {title}" in tables
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_disk_balancer_is_measured_on_weft(tmp_path):
    options = ["--disk-balancer", "--systems", "weft,floor", "--size", "16m", "--rounds", "1"]
    tables = run_bench(*options, "--tmpfs", tmp_path, "--disk", tmp_path)
    for title in ("4 MiB replicas, two tmpfs", "64 KiB replicas, one real disk"):
        assert f"| {title} |" in tables
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_pyarrow_is_measured_on_weft(tmp_path):
    options = ["--arrow", "--systems", "weft", "--size", "16m", "--rounds", "1"]
    tables = run_bench(*options, "--tmpfs", tmp_path)
    for title in ("RS-6-3 write", "Replicated read, short-circuit", "64 KiB files read"):
        assert f"| {title}" in tables
    assert not list(tmp_path.iterdir())
