"""What a starting daemon says of its directories and ports, and when it counts as started."""

import os
import socket

import pytest

from peer.cluster import listening
from tests.commands.host import free_address, running
from tests.conftest import Hdfs

DIRECTORIES = [
    ("namenode", "dfs.namenode.name.dir"),
    ("namenode", "dfs.namenode.edits.dir"),
    ("datanode", "dfs.datanode.data.dir"),
    ("journalnode", "dfs.journalnode.edits.dir"),
]
PORTS = [
    ("namenode", "dfs.namenode.rpc-address"),
    ("namenode", "dfs.namenode.http-address"),
    ("datanode", "dfs.datanode.address"),
    ("datanode", "dfs.datanode.ipc.address"),
    ("datanode", "dfs.datanode.http.address"),
    ("journalnode", "dfs.journalnode.rpc-address"),
    ("journalnode", "dfs.journalnode.http-address"),
]


def refusal(host, *words):
    """The one line with which the daemon does not start."""
    (line,) = host.error("--daemon", "start", *words).splitlines()
    assert line.startswith("ERROR: ")
    return line


def obey_permissions(host):
    if os.geteuid() == 0:
        host.hdfs = Hdfs()
        host.hdfs.command[:0] = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]


@pytest.fixture(params=["Not a directory", "Permission denied"])
def unusable(request, host):
    """A path, and why nothing can be written there."""
    path = host.home / "unusable"
    if request.param == "Not a directory":
        path.touch()
        return path, request.param
    path.mkdir(0o500)
    obey_permissions(host)
    return path, request.param


@pytest.mark.parametrize("below", ["", "a/b"])
@pytest.mark.parametrize("kind", ["log", "pid"])
def test_an_unusable_log_or_pid_directory_is_named(host, unusable, kind, below):
    path, cause = unusable
    variable = f"HADOOP_{kind.upper()}_DIR"
    host.env[variable] = path / below
    line = refusal(host, "datanode")
    assert f"{kind} directory {path / below} ({variable})" in line
    assert cause in line


@pytest.mark.parametrize(("role", "key"), DIRECTORIES)
def test_an_unusable_new_data_directory_is_named(host, unusable, role, key):
    path, cause = unusable
    host.configure({key: str(path)})
    line = refusal(host, role, *(["-format"] if role == "namenode" else []))
    assert str(path) in line
    assert cause in line


@pytest.mark.parametrize(("role", "key"), DIRECTORIES)
def test_a_data_directory_that_was_locked_away_is_named_and_survives(host, role, key):
    path = host.home / "locked"
    host.configure({key: str(path)})
    host("namenode", "-format")
    host("--daemon", "start", role)
    host("--daemon", "stop", role)
    obey_permissions(host)
    path.chmod(0)
    line = refusal(host, role)
    assert str(path) in line
    assert "Permission denied" in line
    assert host.status(role) == 3
    path.chmod(0o700)
    host("--daemon", "start", role)


@pytest.mark.parametrize(("role", "key"), PORTS)
def test_a_busy_port_is_named(host, role, key):
    host("namenode", "-format")
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        address = f"127.0.0.1:{squatter.getsockname()[1]}"
        host.configure({key: address})
        line = refusal(host, role)
    assert address in line
    assert "in use" in line
    assert host.status(role) == 3


@pytest.mark.parametrize(("role", "key"), PORTS)
def test_start_returns_once_the_daemon_listens(host, role, key):
    address = free_address()
    host.configure({key: address})
    host("namenode", "-format")
    host("--daemon", "start", role)
    assert listening(address)


def test_systemd_is_told_once_the_daemon_listens(host):
    address = free_address()
    host.configure({"dfs.journalnode.rpc-address": address})
    host.env["NOTIFY_SOCKET"] = host.home / "notify"
    # Systemd heeds only the process that it started, which bash must therefore not fork.
    (host.home / "conf/hdfs-env.sh").write_text("HADOOP_HEAPSIZE_MAX=100")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(host.home / "notify"))
        manager.settimeout(120)
        with running(host, "journalnode") as daemon:
            assert manager.recv(100) == b"READY=1"
            assert listening(address)
            assert int(host.pid_file("journalnode").read_text()) == daemon.pid
