"""Obeys the drivers' `pour`, `drain` and `repeat` through pyarrow. The tests' Python runs it."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pyarrow as pa
from pyarrow.fs import HadoopFileSystem

# The period of the seed that timed writes use.
BUFFER_BYTES = 6 << 20
SMALL_BYTES = 64 << 10


@cache
def connect(uri: str, *settings: str) -> HadoopFileSystem:
    host, port = uri.rsplit(":", 1)
    pairs = dict(setting.split("=", 1) for setting in settings)
    return HadoopFileSystem(host, int(port), extra_conf=pairs)


class Commands:
    def __init__(self) -> None:
        self.hdfs: HadoopFileSystem = None
        self.sample = pa.allocate_buffer(0)
        self.room = pa.allocate_buffer(BUFFER_BYTES)

    def use(self, uri: str, *settings: str) -> None:
        self.hdfs = connect(uri, *settings)

    def learn(self, path: str) -> None:
        """Takes the bytes to write from a file that another driver has poured."""
        with self.hdfs.open_input_stream(path) as stream:
            self.sample = stream.read_buffer(BUFFER_BYTES)

    def pour(self, path: str, length: str) -> None:
        with self.hdfs.open_output_stream(path) as out:
            for done in range(0, int(length), BUFFER_BYTES):
                out.write(self.sample[: int(length) - done])

    def drain(self, path: str, length: str) -> None:
        with self.hdfs.open_input_stream(path) as stream:
            count = sum(iter(lambda: stream.readinto(self.room), 0))
        if count != int(length):
            raise RuntimeError(f"{path} gave {count} bytes")

    def verify(self, path: str) -> None:
        with self.hdfs.open_input_stream(path) as stream:
            while count := stream.readinto(self.room):
                if not self.room[:count].equals(self.sample[:count]):
                    raise RuntimeError(f"{path} has wrong bytes")

    def repeat(self, folder: str, operation: str, count: str, threads: str) -> None:
        actions: dict[str, Callable[[str], None]] = {
            "write": lambda path: self.pour(path, str(SMALL_BYTES)),
            "read": self._read_small,
            "verify": self.verify,
        }

        def share(first: int) -> None:
            for number in range(first, int(count), step):
                actions[operation](f"{folder}/{number}")

        # There is one buffer to verify in.
        step = 1 if operation == "verify" else int(threads)
        with ThreadPoolExecutor(step) as pool:
            list(pool.map(share, range(step)))

    def _read_small(self, path: str) -> None:
        with self.hdfs.open_input_stream(path) as stream:
            if stream.read_buffer(2 * SMALL_BYTES).size != SMALL_BYTES:
                raise RuntimeError(f"{path} has the wrong length")


def main() -> None:
    commands = Commands()
    for line in sys.stdin:
        name, *arguments = line.removesuffix("\n").split("\t")
        getattr(commands, name)(*arguments)
        print("ok", flush=True)


if __name__ == "__main__":
    main()
