"""The logs of daemons in the background."""

import os
import socket
from pathlib import Path

import pytest

from peer.cluster import wait_until


@pytest.fixture
def log(host):
    (host.home / "logs").mkdir()
    return host.home / f"logs/hadoop-operator-journalnode-{socket.gethostname()}.log"


def backup(log, age):
    return Path(f"{log}.{age}")


def stream_of_daemon(host, number):
    return Path(f"/proc/{int(host.pid_file('journalnode').read_text())}/fd/{number}")


def await_new_log(host, old):
    def moved():
        return not os.path.samestat(stream_of_daemon(host, 2).stat(), os.fstat(old.fileno()))

    wait_until(moved, "the daemon to move to a new log")


def test_a_full_log_is_set_aside_and_the_oldest_dropped(host, log):
    host.configure({"weft.log.max.size": "4k", "weft.log.backups": "2"})
    host("--daemon", "start", "journalnode")
    mode = log.stat().st_mode
    for letter, stream in zip("abc", (2, 1, 2), strict=True):
        # As a library in the daemon would print.
        with stream_of_daemon(host, stream).open("ab", buffering=0) as file:
            file.write(letter.encode() * 4096)
            await_new_log(host, file)
    host("--daemon", "stop", "journalnode")

    assert sorted(log.parent.iterdir()) == [log, backup(log, 1), backup(log, 2)]
    assert backup(log, 2).read_text() == "b" * 4096
    assert backup(log, 1).read_text() == "c" * 4096
    assert "stopping on signal" in log.read_text()
    assert log.stat().st_mode == mode


def test_a_start_adds_to_a_short_log_and_rotates_a_full_one(host, log):
    log.write_text("earlier\n" * 1000)
    host("--daemon", "start", "journalnode")
    host("--daemon", "stop", "journalnode")
    first = log.read_text()
    assert first.startswith("earlier\n")
    assert "started" in first

    host("--daemon", "start", "journalnode", "-Dweft.log.max.size=4k")
    assert backup(log, 1).read_text() == first
    assert "started" in log.read_text()


def test_a_log_that_is_removed_is_begun_again(host, log):
    host("--daemon", "start", "journalnode")
    with log.open() as removed:
        log.unlink()
        await_new_log(host, removed)
    host("--daemon", "stop", "journalnode")
    assert "stopping on signal" in log.read_text()


def test_a_log_that_cannot_be_rotated_is_kept_and_says_so(host, log):
    log.write_text("earlier\n" * 1000)
    (backup(log, 1) / "in the way").mkdir(parents=True)
    host("--daemon", "start", "journalnode", "-Dweft.log.max.size=4k", "-Dweft.log.backups=1")
    assert log.read_text().startswith("earlier\n")
    assert log.read_text().count("cannot rotate the log") == 1


@pytest.mark.parametrize("setting", ["max.size=256", "max.size=big", "backups=0", "backups=1001"])
def test_a_senseless_limit_is_named(host, setting):
    error = host.error("--daemon", "start", "journalnode", f"-Dweft.log.{setting}")
    assert f"weft.log.{setting.split('=')[0]}" in error
