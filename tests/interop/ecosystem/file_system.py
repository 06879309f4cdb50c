"""The file system under test: Weft, or Apache HDFS with `WEFT_ECOSYSTEM_ON=apache`."""

import os
import re
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from peer.scratch import scratch_cluster
from tests.conftest import Hdfs
from tests.interop.conftest import small_apache

POMS = Path(__file__).resolve().parents[1] / "poms"
CLUSTERS = {"weft": scratch_cluster, "apache": small_apache}
STRIPED = "RS-3-2-1024k"
STRIPE_WIDTH = 5
LISTED = re.compile(r"(\S+) +(\S+) +(\S+) +(\S+) +(?:(\S+) +)?(\d+) [\d-]+ [\d:]+ (/.*)")


@contextmanager
def file_system(system=None, **options):
    """Weft's `hdfs`, which starts in an instant, on a new cluster; `options` are Cluster's."""
    system = system or os.environ.get("WEFT_ECOSYSTEM_ON", "weft")
    if system not in CLUSTERS:
        raise ValueError(f"WEFT_ECOSYSTEM_ON is {system!r}, not one of {', '.join(CLUSTERS)}")
    with CLUSTERS[system](**options) as cluster:
        yield Hdfs(cluster)


def make_striped(hdfs, directory):
    hdfs("ec", "-enablePolicy", "-policy", STRIPED)
    hdfs("dfs", "-mkdir", "-p", directory)
    hdfs("ec", "-setPolicy", "-path", directory, "-policy", STRIPED)


@dataclass(frozen=True)
class Entry:
    mode: str
    replication: str
    owner: str
    group: str
    # A policy's name, or `Replicated`. A directory may have neither.
    layout: str
    length: int


def tree(hdfs, directory):
    """All below `directory`, by relative path."""
    entries = {}
    for line in hdfs("dfs", "-ls", "-R", "-e", directory).splitlines():
        *attributes, length, path = LISTED.fullmatch(line).groups("")
        entries[path.removeprefix(f"{directory}/")] = Entry(*attributes, int(length))
    return entries


def files(hdfs, directory):
    return {path: entry for path, entry in tree(hdfs, directory).items() if entry.mode[0] == "-"}


def read(hdfs, *paths):
    return hdfs("dfs", "-cat", *paths, text=False)
