#!/usr/bin/env python3
"""Runs clang-tidy on C++ files and folders: tidy.py BUILD_DIR PATH...

Most of clang-tidy's time goes into library headers, so files that are compiled alike are checked
as one translation unit. Names in anonymous namespaces must therefore be unique within a target.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Unit(NamedTuple):
    target: str
    flags: tuple[str, ...]


def unit_of(command: str) -> Unit:
    words = shlex.split(command)
    target = next(p for p in Path(words[words.index("-o") + 1]).parts if p.endswith(".dir"))
    flags = [word for word in words if word.startswith(("-D", "-I", "-std="))]
    flags += [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]
    return Unit(target.removesuffix(".dir"), tuple(flags))


def sources_in(compiled: Path) -> list[Path]:
    """The build compiles most sources in batches, each a file that includes them."""
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'#include "(.+)"', compiled.read_text())]


def read_units(build: Path) -> dict[Path, Unit]:
    entries = json.loads((build / "compile_commands.json").read_text())
    units = {
        source: unit_of(entry["command"])
        for entry in entries
        for source in sources_in(Path(entry["file"]))
    }
    # peer/setup builds this one, against the JDK.
    jdk = Path(shutil.which("javac") or "").resolve().parent.parent
    jni = ("-std=c++20", f"-isystem{jdk}/include", f"-isystem{jdk}/include/linux")
    units[ROOT / "peer/native.cc"] = Unit("native", jni)
    return {source: unit for source, unit in units.items() if not source.is_relative_to(build)}


def nearest_unit(file: Path, units: dict[Path, Unit]) -> Unit:
    """A header is checked with the source whose path is most like its own."""
    return units[max(units, key=lambda source: len(os.path.commonpath([source, file])))]


def check(source: Path, unit: Unit, files: list[Path]) -> bool:
    source.write_text("".join(f'#include "{file}"  // NOLINT\n' for file in files))
    # Only the named files, so that a change is not blamed for a header that it merely includes.
    only = json.dumps([{"name": str(file)} for file in files])
    options = ["--quiet", f"--config-file={ROOT}/.clang-tidy", f"--line-filter={only}"]
    # Clang blames callers of stable_sort for libstdc++'s own use of a deprecated function. The
    # build still refuses our uses of any.
    command = ["clang-tidy-19", *options, str(source), "--", *unit.flags, "-U__DEPRECATED"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    print(f"clang-tidy {unit.target}: {len(files)} files", flush=True)
    if run.returncode:
        print(run.stdout or run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    build, *paths = (Path(word).resolve() for word in sys.argv[1:])
    units = read_units(build)
    files = {file for path in paths for file in (path, *path.rglob("*"))}
    groups: dict[Unit, list[Path]] = defaultdict(list)
    for file in sorted(file for file in files if file.suffix in (".cc", ".h")):
        groups[nearest_unit(file, units)].append(file)

    (build / "tidy").mkdir(exist_ok=True)
    with ThreadPoolExecutor(int(os.environ.get("WEFT_JOBS", os.cpu_count() or 1))) as pool:
        checks = [
            pool.submit(check, build / f"tidy/{unit.target}-{number}.cc", unit, members)
            for number, (unit, members) in enumerate(groups.items())
        ]
    return 0 if all(done.result() for done in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
