"""Downloads and builds that are made once and kept in the user's cache."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
HOME = Path(os.environ.get("PEER_HOME") or USER_CACHE / "apache-hdfs-peer")


def made_once(
    name: str, inputs: Iterable[Path | str], make: Callable[[Path], object], home: Path = HOME
) -> Path:
    """A directory that `make` has filled, once for these files' contents and these strings."""
    parts = [part.read_bytes() if isinstance(part, Path) else part.encode() for part in inputs]
    version = hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
    directory = home / f"{name}-{version}"
    ready = home / f"{directory.name}.ready"
    home.mkdir(parents=True, exist_ok=True)
    with (home / f"{directory.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (ready.exists() and directory.exists()):
            ready.unlink(missing_ok=True)
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            make(directory)
            ready.touch()
    return directory
