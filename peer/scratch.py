"""Where the built programs are, and clusters that leave nothing behind."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from peer.cluster import Cluster, Settings

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WEFT_BUILD_DIR", ROOT / "build")).absolute()
WEFT = BUILD / "bin" / "hdfs"
TMPFS = Path("/dev/shm")
ROOMY_BYTES = 8 << 30
# Runs the rest of a command where it may mount a tmpfs that nobody else sees.
PRIVATE_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]


def built(program: Path) -> Path:
    if not program.exists():
        raise FileNotFoundError(f"{program} is missing; run scripts/build")
    return program


def clean_environment() -> dict[str, str]:
    """This process's, without the variables that steer Hadoop's commands."""
    return {key: value for key, value in os.environ.items() if not key.startswith("HADOOP_")}


@contextmanager
def scratch_directory(parent: Path | None = None) -> Iterator[Path]:
    """By default on tmpfs, unless that is small, as in a container."""
    if parent is None and TMPFS.is_dir() and shutil.disk_usage(TMPFS).free >= ROOMY_BYTES:
        parent = TMPFS
    with tempfile.TemporaryDirectory(prefix="weft-", dir=parent) as name:
        yield Path(name)


def capacity_of(capacity_bytes: int, parent: Path) -> Settings:
    """Gives each DataNode's disk below `parent` this capacity, as if it had its own file system."""
    return {"dfs.datanode.du.reserved": str(shutil.disk_usage(parent).total - capacity_bytes)}


@contextmanager
def scratch_cluster(
    program: Path = WEFT,
    parent: Path | None = None,
    *,
    settings: Settings | None = None,
    disk_types: Sequence[str] = (),
    **counts: int,
) -> Iterator[Cluster]:
    """A running cluster; `counts` are Cluster's. On exit its daemons and files are gone."""
    with (
        scratch_directory(parent) as directory,
        Cluster(
            directory, built(program), settings=settings, disk_types=disk_types, **counts
        ) as cluster,
    ):
        yield cluster
