"""What dfs, ec and dfsadmin answer before they reach a cluster."""

import socket

import pytest


@pytest.fixture
def nowhere():
    """An address that refuses connections."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["dfs"], 255, "Usage: hdfs dfs"),
        (["dfs", "ls"], 255, "Did you mean -ls?"),
        (["dfs", "-ls", "-z"], 255, "-ls: Illegal option -z"),
        (["dfs", "-mv", "a"], 255, "Not enough arguments: expected 2 but got 1"),
        (["dfs", "-stat", "%n"], 255, "-stat: Not enough arguments"),
        (["dfs", "-get", "-t", "x", "a"], 255, "-get: -t takes a number, not x"),
        (["dfs", "-get", "/a", "hdfs://b/c"], 1, "Expected a local path"),
        (["dfs", "-rm", "-r", ""], 255, "empty string"),
        (["dfs", "-getfacl"], 255, "-getfacl: <path> is missing"),
        (["dfs", "-cp", "-pq", "a", "b"], 255, "-cp: -pq: Only t, o, p, a and x"),
        (["dfs", "-ls", "s3a://bucket/"], 1, "Only hdfs:// is supported"),
        (["dfs", "-fs", "", "-help"], 1, "-fs needs a value"),
        (["dfs", "-ls", "/a[\nforged"], 1, "`/a[\\x0aforged': a [ is not closed"),
        (["ec", "-getPolicy"], 1, "Option -path is required"),
        (["ec", "-listPolicies", "x"], 1, "Too many arguments"),
        (["ec", "-setPolicy", "-path", "/", "-policy", "x", "-replicate"], 2, "not both"),
        (["ec", "-addPolicies", "-policyFile", "/dev/null"], 2, "/dev/null: "),
        (["dfsadmin", "-safemode", "on"], 255, "enter | leave"),
    ],
)
def test_a_mistake_is_named(bare_hdfs, nowhere, words, status, message):
    done = bare_hdfs.fails(words[0], "-fs", f"hdfs://{nowhere}", *words[1:])
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    "words", [["dfs", "-rm", "-f", "/x"], ["ec", "-listPolicies"], ["dfsadmin", "-report"]]
)
def test_a_missing_namenode_is_named(bare_hdfs, nowhere, words):
    error = bare_hdfs.fails(words[0], "-fs", f"hdfs://{nowhere}", *words[1:]).stderr
    assert "cannot reach the NameNode" in error
    assert nowhere in error


def test_help_covers_one_command_or_all(bare_hdfs):
    assert bare_hdfs("dfs", "-usage", "mkdir") == "Usage: hdfs dfs -mkdir [-p] <path> ...\n"
    assert bare_hdfs("ec", "-help", "setPolicy") in bare_hdfs("ec", "-help")
