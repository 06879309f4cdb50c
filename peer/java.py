"""Jars from Maven Central, and Java programs compiled and run on them."""

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from peer.cache import made_once
from peer.cluster import Cluster
from peer.scratch import BUILD, clean_environment

HERE = Path(__file__).resolve().parent
FETCH_SECONDS = 1800
SHOWN_CHARACTERS = 20_000
# Starts sooner and compiles less, at the price of peak speed.
QUICK_JVM = (
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
)
OPENED_PACKAGES = tuple(
    f"--add-opens=java.base/{package}=ALL-UNNAMED"
    for package in ("java.lang", "java.nio", "sun.nio.ch")
)


@cache
def peer_home() -> Path:
    """Holds Apache Hadoop's `jars` and its `native` library."""
    return Path(subprocess.check_output([HERE / "setup"], text=True).strip())


def peer_jars() -> Path:
    """A class path entry: Hadoop's common and HDFS jars, their tests and JUnit."""
    return peer_home() / "jars" / "*"


def maven_jars(pom: Path) -> Path:
    """A class path entry, `DIRECTORY/*`: all that the pom depends on at run time."""

    def fetch(directory: Path) -> None:
        maven = ["mvn", "-q", "-B", "-gs", str(HERE / "maven-settings.xml"), "-f", str(pom)]
        options = ["-Dmaven.artifact.threads=16", "-DincludeScope=runtime"]
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={directory}"]
        subprocess.run([*maven, *options, *goal], check=True, timeout=FETCH_SECONDS)

    return made_once(pom.stem, [pom], fetch) / "*"


def compiled(sources: Path, *class_path: Path) -> Path:
    """A class path entry: the classes of one .java file, or of all those below a directory."""
    files = sorted(sources.rglob("*.java")) if sources.is_dir() else [sources]

    def compile_into(directory: Path) -> None:
        quick = [f"-J{option}" for option in QUICK_JVM]
        checks = ["-proc:none", "-Xlint:all,-path,-classfile", "-Werror", "-encoding", "UTF-8"]
        command = ["javac", *quick, *checks, "-cp", joined(class_path), "-d", str(directory)]
        subprocess.check_call([*command, *files])

    return made_once(sources.stem, [*files, joined(class_path)], compile_into, BUILD / "java")


def joined(class_path: Iterable[Path]) -> str:
    return os.pathsep.join(map(str, class_path))


@dataclass(frozen=True)
class Java:
    """How to start a JVM. It logs warnings to stderr, and inherits no HADOOP_* variable."""

    class_path: Sequence[Path]
    # They follow the defaults, and so win over them.
    options: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    # Hadoop's native coder and CRCs, which suit only the peer's version of Hadoop.
    native: bool = True

    def command(self, cluster: Cluster | None, main: str, *arguments: object) -> list[str]:
        """The cluster's site files lead the class path."""
        site = [cluster.directory / "conf"] if cluster else []
        native = [f"-Djava.library.path={peer_home()}/native"] if self.native else []
        logging = f"-Dlog4j.configuration=file:{HERE}/log4j.properties"
        defaults = ["-XX:+UseSerialGC", "-Xmx1g", *QUICK_JVM, *OPENED_PACKAGES, *native, logging]
        class_path = joined([*site, *self.class_path])
        return ["java", *defaults, *self.options, "-cp", class_path, main, *map(str, arguments)]

    def run(
        self, cluster: Cluster | None, main: str, *arguments: object, seconds: float = 600
    ) -> str:
        """The output of a program that must succeed."""
        done = subprocess.run(
            self.command(cluster, main, *arguments),
            env=clean_environment() | dict(self.environment),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        )
        if done.returncode:
            ends = (text[-SHOWN_CHARACTERS:] for text in (done.stdout, done.stderr))
            raise RuntimeError(f"{main} {arguments}: exit {done.returncode}\n" + "\n".join(ends))
        return done.stdout
