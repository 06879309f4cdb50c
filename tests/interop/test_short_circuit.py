"""Hadoop's Java client with a real libhadoop.so, reading short-circuit from Weft."""

import platform
import subprocess
import zipfile
from pathlib import Path

import pytest

from peer.java import Java, compiled, maven_jars
from peer.scratch import clean_environment
from peer.sockets import short_circuit_site

HERE = Path(__file__).parent
PLATFORMS = {"x86_64": "Linux-amd64"}


@pytest.fixture
def java(tmp_path):
    (jar,) = maven_jars(HERE / "poms/libhadoop.xml").parent.glob("*.jar")
    machine = PLATFORMS.get(platform.machine(), f"Linux-{platform.machine()}")
    with zipfile.ZipFile(jar) as archive:
        (tmp_path / "libhadoop.so").write_bytes(archive.read(f"nativelib/{machine}/libhadoop.so"))
    # From 3.4 on, the client calls that library in another way.
    jars = maven_jars(HERE / "poms/hadoop-client-3.3.6.xml")
    classes = compiled(HERE / "java/LocalReads.java", jars)
    return Java([classes, jars], [f"-Djava.library.path={tmp_path}"], native=False)


@pytest.fixture
def site():
    with short_circuit_site() as settings:
        yield settings | {"dfs.replication": "1"}


def test_the_java_client_reads_files_as_they_change(java, site, start_cluster):
    command = java.command(start_cluster(datanodes=1, settings=site).cluster, "LocalReads")
    done = subprocess.run(
        command, env=clean_environment(), capture_output=True, text=True, timeout=300
    )
    # The client warns of every step of the protocol that goes wrong.
    assert [line for line in done.stderr.splitlines() if not line.startswith("SLF4J")] == []
    assert done.stdout.splitlines() == [
        "packed 1000",
        "closed 1000001",
        "cut 500001",
        "appended 1200001",
        "by-socket 0",
    ]
