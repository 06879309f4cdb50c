"""The group in which other people's servers run."""

import sys

import pytest

from peer.cluster import has_threads
from peer.processes import ProcessGroup

BIND = """
import socket
for address in "0.0.0.0", "127.0.0.2":
    server = socket.socket()
    server.bind((address, 0))
    print(server.getsockname()[0])
"""


def test_a_bind_to_every_address_gets_loopback(tmp_path):
    with ProcessGroup(tmp_path) as group:
        group.start("binder", [sys.executable, "-c", BIND])
        group.finish("binder")
        assert group.log("binder").split() == ["127.0.0.1", "127.0.0.2"]


def test_an_orphan_in_its_own_session_ends_with_the_group(tmp_path):
    with ProcessGroup(tmp_path) as group:
        group.start("parent", ["sh", "-c", "setsid sleep 600 & echo $!"])
        group.finish("parent")
        orphan = int(group.log("parent"))
        assert has_threads(orphan)
    assert not has_threads(orphan)


def test_a_wait_ends_with_the_log_of_a_program_that_failed(tmp_path):
    with ProcessGroup(tmp_path) as group:
        group.start("server", ["sh", "-c", "echo no room; exit 3"])
        with pytest.raises(RuntimeError, match="server ended with 3\nno room"):
            group.wait_until(lambda: False, "nothing")
