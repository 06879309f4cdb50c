"""Fixtures that run the built `hdfs`, from `build/` or `$WEFT_BUILD_DIR`."""

import itertools
import signal
import subprocess
from contextlib import ExitStack

import pytest

from peer.scratch import WEFT, clean_environment, scratch_cluster

COMMAND_SECONDS = 120
FOLDER_NUMBERS = itertools.count()

pytest.register_assert_rewrite("tests.interop.system")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked slow")


def pytest_configure():
    # As an interrupt, so that fixtures still stop their daemons.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A shell's background job ignores SIGINT, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


class Hdfs:
    """Runs Weft's `hdfs`, with `--config` if it has a cluster. It inherits no HADOOP_* variable."""

    def __init__(self, cluster=None):
        self.cluster = cluster
        self.command = [WEFT, "--config", cluster.directory / "conf"] if cluster else [WEFT]

    def run(self, *args, stdin=b"", env=None, cwd=None, text=True):
        """The CompletedProcess, whatever its status. With `text=False` its stdout stays bytes."""
        done = subprocess.run(
            [*self.command, *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            env=clean_environment() | {key: str(value) for key, value in (env or {}).items()},
            cwd=cwd,
            capture_output=True,
            timeout=COMMAND_SECONDS,
        )
        done.stderr = done.stderr.decode(errors="replace")
        if text:
            done.stdout = done.stdout.decode(errors="replace")
        return done

    def __call__(self, *args, **options):
        """The output of a command that must succeed."""
        done = self.run(*args, **options)
        assert done.returncode == 0, f"hdfs {args}: exit {done.returncode}\n{done.stderr}"
        return done.stdout

    def fails(self, *args, **options):
        """The CompletedProcess of a command that must fail, and not by a signal."""
        done = self.run(*args, **options)
        assert done.returncode > 0, f"hdfs {args}: exit {done.returncode}\n{done.stderr}"
        return done


@pytest.fixture(scope="session")
def bare_hdfs():
    """`hdfs` with no cluster and no `--config`."""
    return Hdfs()


@pytest.fixture(scope="session")
def hdfs():
    """`hdfs` on a shared cluster of 9 DataNodes, `hdfs.cluster`, which tests leave healthy."""
    with scratch_cluster() as cluster:
        yield Hdfs(cluster)


@pytest.fixture
def folder(hdfs):
    """The path of an empty directory on the shared cluster."""
    path = f"/test-{next(FOLDER_NUMBERS)}"
    hdfs("dfs", "-mkdir", path)
    yield path
    hdfs("dfs", "-rm", "-r", "-f", "-skipTrash", path)


@pytest.fixture
def start_cluster():
    """`start_cluster(datanodes=3, settings={...})` gives `hdfs` on a cluster of its own."""
    with ExitStack() as clusters:
        yield lambda **options: Hdfs(clusters.enter_context(scratch_cluster(**options)))
