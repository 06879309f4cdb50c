"""A place for DataNodes' domain sockets, which may not lie below a folder that all can write."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from peer.cluster import Settings


@contextmanager
def short_circuit_site() -> Iterator[Settings]:
    """The settings that turn short-circuit reads on."""
    with tempfile.TemporaryDirectory(prefix=".weft-", dir=Path.home()) as directory:
        yield {
            "dfs.domain.socket.path": f"{directory}/dn._PORT",
            "dfs.client.read.shortcircuit": "true",
        }
