"""Hadoop's own contract suites: every case that passes on Apache HDFS passes on Weft."""

from collections import Counter
from pathlib import Path

import pytest

from peer.java import Java, compiled, peer_jars
from peer.scratch import scratch_cluster
from tests.interop.conftest import APACHE_SITE, small_apache

SOURCES = Path(__file__).with_name("java") / "contract"
# As in Hadoop's own cluster for these suites.
SITE = {"dfs.blocksize": "1024", "dfs.namenode.fs-limits.min-block-size": "0"}

# The cases in each of the suites that Hadoop runs on HDFS.
HADOOPS_SUITES = {
    "Append": 8,
    "BulkDelete": 19,
    "Concat": 5,
    "Create": 16,
    "Delete": 8,
    "GetFileStatus": 20,
    "LeaseRecovery": 3,
    "Mkdir": 8,
    "MultipartUploader": 17,
    "Open": 27,
    "PathHandle": 56,
    "Rename": 10,
    "RootDirectory": 9,
    "SafeMode": 1,
    "Seek": 18,
    "SetTimes": 1,
    "Unbuffer": 6,
    "VectoredRead": 46,
}
# No case of the remaining two, Etag and StreamIOStatistics, passes on Apache HDFS.
SUITES = HADOOPS_SUITES | {"ContentSummary": 2, "CopyFromLocal": 15, "GetEnclosingRoot": 4}

# What does not pass on Apache HDFS: whole suites, and cases.
NEED_LARGER_PAGES = {
    "BulkDelete.testChildPaths",
    "BulkDelete.testDeletePathsDirectory",
    "BulkDelete.testDeleteSamePathsMoreThanOnce",
}
NOT_PASSING = {
    # Hadoop's client leaves the root without its scheme.
    "hdfs": NEED_LARGER_PAGES | {"GetEnclosingRoot"},
    "webhdfs": NEED_LARGER_PAGES
    | {
        # Hadoop's WebHDFS client has no leases, safe mode, path handles or hflush.
        "LeaseRecovery",
        "SafeMode",
        "PathHandle",
        "Create.testSyncable",
        "MultipartUploader.testConcurrentUploads",
        "MultipartUploader.testMultipartUpload",
        "MultipartUploader.testMultipartUploadEmptyPart",
        "MultipartUploader.testMultipartUploadReverseOrder",
        "MultipartUploader.testMultipartUploadReverseOrderNonContiguousPartNumbers",
        "MultipartUploader.testSingleUpload",
        "MultipartUploader.testUploadEmptyBlock",
        # It asks the server only when it first reads.
        "Open.testOpenReadDir",
        "Open.testOpenReadDirWithChild",
        "Seek.testNegativeSeek",
        "Seek.testReadFullyPastEOF",
        "Seek.testSeekPastEndOfFileThenReseekAndRead",
        "Seek.testSeekReadClosedFile",
        "VectoredRead.testEOFRanges",
    },
}
# These race the DataNode, which opens the file some time after the client has its stream.
# Each must pass in one of several tries.
RACE_TRIES = 8
RACES = {
    "hdfs": set(),
    "webhdfs": {"Append.testRenameFileBeingAppended", "Create.testCreatedFileIsVisibleOnFlush"},
}


@pytest.fixture(scope="module", params=["weft", pytest.param("apache", marks=pytest.mark.slow)])
def system(request):
    start = scratch_cluster if request.param == "weft" else small_apache
    settings = SITE if request.param == "weft" else APACHE_SITE | SITE
    with start(datanodes=3, settings=settings) as cluster:
        yield request.param, cluster


def run_suites(cluster, scheme, scratch, suites=SUITES):
    """For each case: its suite, its name, JUnit's verdict and any failure."""
    options = [f"-Dcontract.uri={cluster.uri(scheme)}", f"-Djava.io.tmpdir={scratch}"]
    java = Java([compiled(SOURCES, peer_jars()), peer_jars()], options)
    lines = java.run(cluster, "ContractSuites", *suites, seconds=1800).splitlines()
    return [line.split("\t")[1:] for line in lines if line.startswith("case\t")]


def races_never_won(cluster, scheme, scratch, cases):
    lost = set(RACES[scheme])
    for tried in range(RACE_TRIES):
        if tried and lost:
            cases = run_suites(cluster, scheme, scratch, {name.split(".")[0] for name in lost})
        lost -= {f"{suite}.{case}" for suite, case, verdict, _ in cases if verdict == "SUCCESSFUL"}
    return lost


@pytest.mark.parametrize("scheme", NOT_PASSING)
def test_the_contract_holds(system, scheme, tmp_path):
    name, cluster = system
    cases = run_suites(cluster, scheme, tmp_path)

    failures, needless_excuses = [], []
    for suite, case, verdict, failure in cases:
        names = {suite, f"{suite}.{case}"}
        if names & NOT_PASSING[scheme]:
            needless_excuses += [f"{suite}.{case}"] * (verdict == "SUCCESSFUL")
        elif verdict != "SUCCESSFUL" and not names & RACES[scheme]:
            failures.append(f"{suite}.{case}: {verdict}: {failure[:500]}")
    assert not failures, "\n".join(failures)
    assert Counter(suite for suite, *_ in cases) == SUITES
    if name == "apache":
        assert not needless_excuses
    else:
        assert not races_never_won(cluster, scheme, tmp_path, cases)
    if scheme == "hdfs":
        passed = [suite for suite, _, verdict, _ in cases if verdict == "SUCCESSFUL"]
        assert sum(suite in HADOOPS_SUITES for suite in passed) == 275
