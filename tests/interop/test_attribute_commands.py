"""The commands for ACLs, extended attributes, quotas and snapshots, Hadoop's and ours in turn on
one cluster, must print the same and exit alike."""

import base64
import getpass
import re
import shlex
from pathlib import Path

import pytest

from peer.java import Java, compiled, peer_jars
from peer.scratch import scratch_cluster
from tests.conftest import Hdfs
from tests.interop.attribute_scripts import SCRIPTS
from tests.interop.conftest import small_apache
from tests.interop.test_shell import VARYING, differences

# Small pages, so that a diff has several.
SITE = {"dfs.replication": "1", "dfs.blocksize": "1m", "dfs.snapshotdiff.listing.limit": "2"}
BEFORE = """
    -mkdir -p $T/sub/deep
    -put $L $T/a
    -put $L $T/b
    -put $L $T/sub/c
    -put $L $T/sub/deep/d
"""
AFTER = "-rm -r -skipTrash $T"
# Usage, the stack traces that follow some of Hadoop's messages, and the file that ours name.
NOT_COMPARED = re.compile(r"^(Usage: |org\.apache\.|java\.)(.|\n)*|writing \S+: ", re.M)
# Hadoop prints these in the order of their hashes.
ATTRIBUTES = re.compile(r"(^user\..*\n)+", re.M)
SNAPSHOT_ID = re.compile(r" +\d+ ACTIVE")


@pytest.fixture(scope="module", params=["weft", pytest.param("apache", marks=pytest.mark.slow)])
def cluster(request):
    start = small_apache if request.param == "apache" else scratch_cluster
    with start(datanodes=1, settings=SITE) as started:
        yield started


def commands_of(script, top, local):
    """Each one's line, user and words."""
    for line in filter(None, map(str.strip, (BEFORE + script + AFTER).splitlines())):
        text = line.removeprefix("bob: ")
        words = shlex.split(text.replace("$T", top).replace("$L", str(local)))
        user = getpass.getuser() if text == line else "bob"
        yield line, user, ["dfs", *words] if text.startswith("-") else words


def run_hadoops(cluster, commands, scratch):
    listed = scratch / "commands"
    listed.write_text("".join("\t".join([user, *words]) + "\n" for _, user, words in commands))
    classes = compiled(Path(__file__).with_name("java") / "Commands.java", peer_jars())
    for line in Java([classes, peer_jars()]).run(cluster, "Commands", listed).splitlines():
        status, *streams = line.split(" ")
        yield int(status), *(base64.b64decode(stream).decode() for stream in streams)


def run_ours(cluster, commands, _scratch):
    for _, user, words in commands:
        done = Hdfs(cluster).run(*words, env={"HADOOP_USER_NAME": user})
        yield done.returncode, done.stdout, done.stderr


def transcript(run, cluster, name, scratch):
    local, top = scratch / "local", f"/{name}-{run.__name__[4]}"
    local.write_text("a line\n")
    commands = list(commands_of(SCRIPTS[name], top, local))
    lines = []
    for (line, *_), (status, out, err) in zip(
        commands, run(cluster, commands, scratch), strict=True
    ):
        out = ATTRIBUTES.sub(lambda found: "".join(sorted(found[0].splitlines(True))), out)
        text = f"{line}: exit {status}\n{out}-- stderr\n{NOT_COMPARED.sub('', err)}"
        text = text.replace(cluster.uri(), "$U").replace(top, "$T").replace(top[1:], "$NAME")
        lines.append(SNAPSHOT_ID.sub(" ID ACTIVE", VARYING.sub("TIME", text)))
    return lines


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_runs_as_it_does_in_hadoop(cluster, tmp_path, name):
    expected = transcript(run_hadoops, cluster, name, tmp_path)
    # Or a cluster that refused everything would pass.
    assert sum(": exit 0\n" in line for line in expected) > len(expected) / 2
    found = differences(expected, transcript(run_ours, cluster, name, tmp_path))
    assert not found, "\n".join(found)
