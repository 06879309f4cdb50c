"""Other people's servers, which listen on loopback alone and end together."""

import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Self

from peer.cache import made_once
from peer.cluster import has_threads, wait_until
from peer.scratch import clean_environment

LOOPBACK_SOURCE = Path(__file__).resolve().with_name("loopback.cc")
MARK = "PEER_PROCESS_GROUP"
SHOWN_CHARACTERS = 6000


@cache
def loopback_library() -> Path:
    name = "libloopback.so"

    def build(directory: Path) -> None:
        options = ["-std=c++20", "-O2", "-shared", "-fPIC", "-Wl,--as-needed"]
        subprocess.check_call(["g++", *options, LOOPBACK_SOURCE, "-o", directory / name])

    return made_once("loopback", [LOOPBACK_SOURCE], build) / name


class ProcessGroup:
    """Programs that run in `directory` and log to NAME.log there.

    Whatever has `environment` is a member, even in a session of its own, and is killed on exit.
    """

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory.resolve()
        self.environment = {"LD_PRELOAD": str(loopback_library()), MARK: str(self.directory)}
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(
        self, name: str, command: Sequence[str | Path], environment: Mapping[str, str] | None = None
    ) -> None:
        with self._log_file(name).open("ab") as log:
            self._running[name] = subprocess.Popen(
                command,
                cwd=self.directory,
                env=clean_environment() | dict(environment or {}) | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def finish(self, name: str, seconds: float = 600) -> None:
        """Waits for a program that must succeed."""
        if status := self._running.pop(name).wait(seconds):
            raise RuntimeError(f"{name}: exit {status}\n{self._log_end(name)}")

    def kill(self, name: str) -> None:
        """`kill -9`."""
        process = self._running.pop(name)
        process.kill()
        process.wait()

    def log(self, name: str) -> str:
        return self._log_file(name).read_text(errors="replace")

    def wait_until(self, condition: Callable[[], object], what: str, seconds: float = 300) -> None:
        """Gives up at once if a program has ended by itself."""

        def holds() -> object:
            for name, process in self._running.items():
                if (status := process.poll()) is not None:
                    raise RuntimeError(f"{name} ended with {status}\n{self._log_end(name)}")
            return condition()

        wait_until(holds, what, seconds)

    def pids(self) -> list[int]:
        mark, found = f"{MARK}={self.directory}".encode(), []
        for file in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if mark in file.read_bytes().split(b"\0"):
                    found.append(int(file.parent.name))
        return found

    def close(self) -> None:
        for name in list(self._running):
            self.kill(name)
        killed: set[int] = set()

        # Again and again, since a member may be starting another.
        def all_ended() -> bool:
            members = self.pids()
            killed.update(members)
            for pid in members:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not members and not any(map(has_threads, killed))

        wait_until(all_ended, "killed processes to end")

    def _log_file(self, name: str) -> Path:
        return self.directory / f"{name}.log"

    def _log_end(self, name: str) -> str:
        return self.log(name)[-SHOWN_CHARACTERS:]
