"""Copies of the stored clusters in fixtures/."""

import tarfile
from contextlib import contextmanager

from peer.cluster import Cluster, kill_all
from peer.scratch import ROOT, WEFT, scratch_directory
from scripts.stored_cluster import DATANODES, DISKS

ARCHIVES = sorted((ROOT / "tests/fixtures").glob("*.tar.xz"))


@contextmanager
def unpacked(archive):
    """A cluster that has yet to be started."""
    with scratch_directory() as directory:
        with tarfile.open(archive) as packed:
            packed.extractall(directory)
        try:
            yield Cluster(directory, WEFT, datanodes=DATANODES, disks=DISKS)
        finally:
            kill_all(directory)
