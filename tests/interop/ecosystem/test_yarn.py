"""TeraGen, TeraSort and TeraValidate run on YARN, which keeps all it has on the file system."""

import getpass
import json
import re
import zlib
from collections import defaultdict
from functools import partial

import pytest

from peer.scratch import scratch_directory
from peer.yarn import AGGREGATED_LOGS, STAGING, Yarn
from tests.interop.ecosystem.file_system import (
    STRIPE_WIDTH,
    STRIPED,
    file_system,
    files,
    make_striped,
    read,
    tree,
)

pytestmark = pytest.mark.slow

TERA = "org.apache.hadoop.examples.terasort"
JOBS = ["TeraGen", "TeraSort", "TeraValidate"]
# Two files, each of a whole group and a ragged one, so that a split begins inside a row.
ROWS = 100_000
ROW_BYTES = 100
BLOCK_BYTES = 1 << 20
GROUP_BYTES = 3 * BLOCK_BYTES
TIMELINE = "/timeline"
TIMELINE_SERVICE = "org.apache.hadoop.yarn.server.timelineservice"
# MapReduce asks for its opportunistic maps, and only those, at this priority.
OPPORTUNISTIC_PRIORITY = "19"
USER = getpass.getuser()
SETTINGS = {
    "mapreduce.task.files.preserve.filepattern": "job_",
    "yarn.resourcemanager.opportunistic-container-allocation.enabled": "true",
    "yarn.nodemanager.opportunistic-containers-max-queue-length": "10",
    "yarn.timeline-service.enabled": "true",
    "yarn.timeline-service.version": "2.0f",
    "yarn.timeline-service.writer.class": f"{TIMELINE_SERVICE}.storage"
    ".FileSystemTimelineWriterImpl",
    "yarn.timeline-service.fs-writer.root-dir": TIMELINE,
    "yarn.system-metrics-publisher.enabled": "true",
    "yarn.nodemanager.aux-services": "mapreduce_shuffle,timeline_collector",
    "yarn.nodemanager.aux-services.timeline_collector.class": f"{TIMELINE_SERVICE}.collector"
    ".PerNodeTimelineCollectorsAuxService",
    "mapreduce.job.emit-timeline-data": "true",
}


@pytest.fixture(scope="module")
def hdfs():
    with file_system(datanodes=STRIPE_WIDTH, settings={"dfs.blocksize": str(BLOCK_BYTES)}) as hdfs:
        for directory in ("/tera", STAGING):
            make_striped(hdfs, directory)
        yield hdfs


@pytest.fixture(scope="module")
def yarn(hdfs):
    with scratch_directory() as directory, Yarn(hdfs.cluster, directory, SETTINGS) as yarn:
        yield yarn


@pytest.fixture(scope="module")
def jobs(hdfs, yarn):
    """Runs all three, and gives the number that each one's job and application share."""
    opportunistic = "-Dmapreduce.job.num-opportunistic-maps-percent=100"
    yarn.run(f"{TERA}.TeraGen", opportunistic, "-Dmapreduce.job.maps=2", ROWS, "/tera/in")
    map_a_group = f"-Dmapreduce.input.fileinputformat.split.minsize={GROUP_BYTES}"
    yarn.run(f"{TERA}.TeraSort", map_a_group, "-Dmapreduce.job.reduces=2", "/tera/in", "/tera/out")
    yarn.run(f"{TERA}.TeraValidate", "/tera/out", "/tera/report")

    def aggregated():
        paths = (path for path in files(hdfs, AGGREGATED_LOGS) if not path.endswith(".tmp"))
        return sorted(re.search(r"application_(\d+_\d+)/", path)[1] for path in paths)

    yarn.processes.wait_until(lambda: len(aggregated()) == len(JOBS), "every job's logs")
    numbers = aggregated()
    for number in numbers:
        yarn.processes.wait_until(
            partial(has_ended_in_timeline, hdfs, yarn, number), "the timeline"
        )
    return dict(zip(JOBS, numbers, strict=True))


def rows(hdfs, directory):
    data = read(hdfs, f"{directory}/part-*")
    return [data[start : start + ROW_BYTES] for start in range(0, len(data), ROW_BYTES)]


def timeline(hdfs, number, kind):
    """One application's stored entities of a kind: for each, its records in order."""
    pattern = f"{TIMELINE}/entities/*/{USER}/*/*/*/application_{number}/{kind}/*.thist"
    records = defaultdict(list)
    # A file is missing for a moment whenever the writer replaces it.
    for line in hdfs.run("dfs", "-cat", pattern).stdout.splitlines():
        record = json.loads(line)
        records[record["id"]].append(record)
    return records


def having(event, entities):
    return {
        name
        for name, records in entities.items()
        if any(found["id"] == event for record in records for found in record["events"])
    }


def started_containers(yarn, number):
    started = rf"Start request for (container_{number}_\w+)"
    return set(re.findall(started, yarn.processes.log("nodemanager")))


def has_ended_in_timeline(hdfs, yarn, number):
    attempts = timeline(hdfs, number, "YARN_APPLICATION_ATTEMPT")
    ended = having("YARN_CONTAINER_FINISHED", timeline(hdfs, number, "YARN_CONTAINER"))
    all_ended = ended == started_containers(yarn, number)
    return all_ended and having("YARN_APPLICATION_ATTEMPT_FINISHED", attempts)


def logs(yarn, number):
    """What `yarn logs` reads from the file system, for each container."""
    text = yarn.run(
        "org.apache.hadoop.yarn.client.cli.LogsCLI", "-applicationId", f"application_{number}"
    )
    found = defaultdict(str)
    for part in re.split(r"^Container: ", text, flags=re.MULTILINE)[1:]:
        assert "LogAggregationType: AGGREGATED" in part
        found[part.split()[0]] += part
    return found


def test_terasort_sorts_striped_files(hdfs, jobs):
    generated, ordered = rows(hdfs, "/tera/in"), rows(hdfs, "/tera/out")
    assert len(generated) == ROWS
    assert generated != ordered
    assert sorted(generated) == ordered
    parts = {path: entry.layout for path, entry in files(hdfs, "/tera").items() if "part-" in path}
    assert list(parts.values()) == [STRIPED] * 5


def test_teravalidate_finds_the_generated_rows_in_order(hdfs, jobs):
    checksum = sum(map(zlib.crc32, rows(hdfs, "/tera/in")))
    assert read(hdfs, "/tera/report/part-*").decode() == f"checksum\t{checksum:x}\n"


def test_jobs_are_staged_in_private_and_replicated_below_a_striped_directory(hdfs, jobs):
    staged = tree(hdfs, f"{STAGING}/{USER}/.staging")
    for number in jobs.values():
        assert staged[f"job_{number}"].mode == "drwx------"
        assert f"job_{number}/COMMIT_SUCCESS" in staged
        jar = staged[f"job_{number}/job.jar"]
        assert (jar.layout, jar.replication) == ("Replicated", "10")
        assert jar.length > 0


def test_each_jobs_history_is_handed_over(hdfs, jobs):
    done = files(hdfs, f"{STAGING}/history/done_intermediate/{USER}")
    histories = [name for name in done if name.endswith(".jhist")]
    for (job, number), name in zip(jobs.items(), histories, strict=True):
        assert re.fullmatch(rf"job_{number}-.*-{job}-.*-SUCCEEDED-.*", name)


def test_every_containers_log_is_aggregated(hdfs, yarn, jobs):
    found = logs(yarn, jobs["TeraSort"])
    assert found.keys() == started_containers(yarn, jobs["TeraSort"])
    tasks = {re.search(r"Task 'attempt_\w+_([mr]_\d+)_0' done", log) for log in found.values()}
    assert {"m_000000", "m_000001", "r_000000", "r_000001"} <= {t[1] for t in tasks if t}
    assert {entry.mode for entry in files(hdfs, AGGREGATED_LOGS).values()} == {"-rw-r-----"}


def test_opportunistic_containers_wrote_the_input(hdfs, yarn, jobs):
    containers = timeline(hdfs, jobs["TeraGen"], "YARN_CONTAINER")
    opportunistic = {
        name
        for name, records in containers.items()
        for record in records
        if record["info"].get("YARN_CONTAINER_ALLOCATED_PRIORITY") == OPPORTUNISTIC_PRIORITY
    }
    queued = r"Opportunistic container (\w+) will be queued"
    assert opportunistic == set(re.findall(queued, yarn.processes.log("nodemanager")))
    found = logs(yarn, jobs["TeraGen"])
    saved = [re.search(r"Saved output of task '\w+_(m_\d+)_0'", found[n]) for n in opportunistic]
    assert sorted(match[1] for match in saved if match) == ["m_000000", "m_000001"]


def test_the_timeline_has_what_all_three_publishers_wrote(hdfs, yarn, jobs):
    for number in jobs.values():
        attempts = timeline(hdfs, number, "YARN_APPLICATION_ATTEMPT")
        registered = having("YARN_APPLICATION_ATTEMPT_REGISTERED", attempts)
        assert registered == {f"appattempt_{number}_000001"}
        created = having("YARN_CONTAINER_CREATED", timeline(hdfs, number, "YARN_CONTAINER"))
        assert created == started_containers(yarn, number)
        assert len(created) >= 3
        job = timeline(hdfs, number, "MAPREDUCE_JOB")
        assert having("JOB_SUBMITTED", job) == having("JOB_FINISHED", job) == {f"job_{number}"}
