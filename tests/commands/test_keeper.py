"""The helper that holds a stopped DataNode's connections, and whom it deals with."""

import os
import re
import socket
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest

from peer.scratch import BUILD, built, scratch_cluster

NOBODY = 65534
SECONDS = 60
# Two fill a socket's buffer.
LARGE = 150 << 10
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")


@contextmanager
def other_user():
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


class Keeper:
    def __init__(self, stack, patience_millis):
        self.stack, self.address = stack, f"\0weft-test-{uuid.uuid4()}"
        program = built(BUILD / "libexec" / "hdfs-daemon")
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind(self.address)
            listener.listen()
            script = f'exec "$0" keep-connections {patience_millis} 3<&0 </dev/null'
            self.process = stack.enter_context(
                subprocess.Popen(["sh", "-c", script, program], stdin=listener)
            )
        stack.callback(self.process.kill)

    def visit(self):
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        connection.settimeout(SECONDS)
        connection.connect(self.address)
        return connection

    def leave(self, *records):
        """Gives the writers' ends."""
        writers = []
        with self.visit() as connection:
            for record in records:
                writer, upstream = map(self.stack.enter_context, socket.socketpair())
                writer.settimeout(SECONDS)
                writers.append(writer)
                with upstream:
                    socket.send_fds(connection, [record], [upstream.fileno()])
        return writers


def take_one(connection):
    record, descriptors, _, _ = socket.recv_fds(connection, LARGE, 2)
    for descriptor in descriptors:
        os.close(descriptor)
    assert bool(record) == bool(descriptors)
    return record[:1]


def take_all(keeper):
    with keeper.visit() as connection:
        return sorted(iter(lambda: take_one(connection), b""))


@pytest.fixture
def keeper():
    with ExitStack() as stack:
        yield Keeper(stack, 10 * SECONDS * 1000)


def test_it_ends_once_the_connections_are_taken(keeper):
    keeper.leave(b"a", b"b")
    assert take_all(keeper) == [b"a", b"b"]
    assert keeper.process.wait(SECONDS) == 0


def test_it_ends_once_the_writers_have_left(keeper):
    for writer in keeper.leave(b"a", b"b"):
        writer.close()
    assert keeper.process.wait(SECONDS) == 0


def test_it_ends_when_its_time_is_up_and_the_writers_notice():
    with ExitStack() as stack:
        keeper = Keeper(stack, 2000)
        (writer,) = keeper.leave(b"a")
        assert writer.recv(1) == b""
        assert keeper.process.wait(SECONDS) == 0


def test_no_connection_is_given_out_twice(keeper):
    keeper.leave(*(bytes([name]) * LARGE for name in b"abcdefgh"))
    with keeper.visit() as dying:
        taken = take_one(dying)
    rest = take_all(keeper)
    assert taken
    assert rest
    assert taken not in rest


@as_root
def test_another_user_can_neither_leave_nor_take_a_connection(keeper):
    with other_user():
        stranger = keeper.visit()
    with stranger:
        assert take_one(stranger) == b""
    keeper.leave(b"a")
    with other_user():
        assert take_all(keeper) == []
    assert take_all(keeper) == [b"a"]


@as_root
def test_a_datanode_takes_nothing_from_another_users_keeper():
    with scratch_cluster(datanodes=1) as cluster, ExitStack() as stack:
        (log,) = cluster.directory.glob("dn0/logs/*.log")
        (name,) = re.findall(r"DataNode (\S+) listens", log.read_text())
        cluster.stop("dn0")
        listener = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        listener.settimeout(SECONDS)
        with other_user():
            listener.bind(f"\0weft-datanode-{name}")
            listener.listen()
        started = stack.enter_context(ThreadPoolExecutor(1)).submit(cluster.start, "dn0")
        with listener.accept()[0] as connection, suppress(BrokenPipeError):
            socket.send_fds(connection, [b"a"], [listener.fileno()])
        started.result()
        assert "Taking over" not in log.read_text()
