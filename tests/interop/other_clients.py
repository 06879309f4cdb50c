"""Other people's clients, behind one interface."""

import getpass
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import hdfs_native
from fsspec.implementations.webhdfs import WebHDFS

from peer.cache import made_once
from peer.client import running_driver
from peer.java import FETCH_SECONDS, Java, compiled, maven_jars
from peer.scratch import clean_environment, scratch_directory

HERE = Path(__file__).parent
# The last version that Debian 12's Go can build.
GO_COMMAND = "github.com/colinmarc/hdfs/v2/cmd/hdfs"
GO_VERSION = "v2.4.0"
GO_STORE = HERE / "go" / "store.go"
COMMAND_SECONDS = 120


class Fsspec:
    def __init__(self, cluster):
        host, port = cluster.address("nn0", "http").split(":")
        self.fs = WebHDFS(host, int(port), user=getpass.getuser(), skip_instance_cache=True)
        self.fs.session.trust_env = False  # No proxy for loopback.

    def write(self, path, data):
        with self.fs.open(path, "wb") as file:
            file.write(data)

    def read(self, path, offset=0):
        return self.fs.cat_file(path, start=offset)

    def list(self, path):
        return {Path(entry["name"]).name: entry["size"] for entry in self.fs.ls(path, detail=True)}

    def rename(self, path, target):
        self.fs.mv(path, target)

    def delete(self, path):
        self.fs.rm(path, recursive=True)


class Rust:
    def __init__(self, cluster):
        self.client = hdfs_native.Client(cluster.uri(), config_dir=f"{cluster.directory}/conf")

    def write(self, path, data):
        with self.client.create(path) as file:
            file.write(data)

    def append(self, path, data):
        with self.client.append(path) as file:
            file.write(data)

    def read(self, path, offset=0):
        with self.client.read(path) as file:
            file.seek(offset)
            return file.read()

    def list(self, path):
        return {Path(entry.path).name: entry.length for entry in self.client.list_status(path)}

    def rename(self, path, target):
        self.client.rename(path, target)

    def delete(self, path):
        self.client.delete(path, recursive=True)


def build_go_programs(directory):
    def go(*words):
        environment = os.environ | {"GOBIN": str(directory), "CGO_ENABLED": "0"}
        options = {"cwd": directory, "env": environment, "timeout": FETCH_SECONDS}
        subprocess.run(["go", *words], check=True, **options)

    shutil.copy(GO_STORE, directory)
    go("mod", "init", "store")
    go("get", f"{GO_COMMAND}@{GO_VERSION}")
    unoptimized = "-gcflags=all=-N -l -dwarf=false"  # Builds in half the time.
    go("install", unoptimized, GO_COMMAND, ".")


class Go:
    def __init__(self, cluster):
        inputs = [GO_COMMAND, GO_VERSION, GO_STORE.read_text()]
        self.programs = made_once("go-hdfs", inputs, build_go_programs)
        self.environment = clean_environment() | {"HADOOP_CONF_DIR": f"{cluster.directory}/conf"}

    def run(self, *words, program="hdfs", stdin=b""):
        done = subprocess.run(
            [self.programs / program, *map(str, words)],
            input=stdin,
            env=self.environment,
            capture_output=True,
            timeout=COMMAND_SECONDS,
        )
        if done.returncode:
            raise OSError(f"{words}: {done.stderr.decode()}")
        return done.stdout

    def write(self, path, data):
        self.run("create", path, program="store", stdin=data)

    def append(self, path, data):
        self.run("append", path, program="store", stdin=data)

    def read(self, path, offset=0):
        if not offset:
            return self.run("cat", path)
        length = int(self.run("du", path).split()[0])
        return self.run("tail", "-c", length - offset, path)

    def list(self, path):
        rows = (line.split(maxsplit=7) for line in self.run("ls", "-l", path).decode().splitlines())
        return {row[7]: int(row[3]) for row in rows}

    def rename(self, path, target):
        self.run("mv", path, target)

    def delete(self, path):
        self.run("rm", "-r", path)


class OlderHadoop:
    def __init__(self, driver, local):
        self.ask, self.local = driver.ask, local

    def write(self, path, data, command="write"):
        self.local.write_bytes(data)
        self.ask(command, path, self.local)

    def append(self, path, data):
        self.write(path, data, "append")

    def read(self, path, offset=0):
        self.ask("read", path, self.local, offset)
        return self.local.read_bytes()

    def list(self, path):
        entries = (field.split(" ", 1) for field in self.ask("list", path))
        return {name: int(length) for length, name in entries}

    def rename(self, path, target):
        self.ask("rename", path, target)

    def delete(self, path):
        self.ask("delete", path)


@contextmanager
def older_hadoop(cluster, version):
    jars = maven_jars(HERE / "poms" / f"hadoop-client-{version}.xml")
    java = Java([compiled(HERE / "java" / "OlderClient.java", jars), jars], native=False)
    with (
        scratch_directory() as directory,
        running_driver(f"Hadoop {version}", java.command(cluster, "OlderClient")) as driver,
    ):
        yield OlderHadoop(driver, directory / "bytes")


@contextmanager
def other_clients(cluster):
    with older_hadoop(cluster, "3.3.6") as hadoop3, older_hadoop(cluster, "2.10.2") as hadoop2:
        yield {
            "fsspec": Fsspec(cluster),
            "rust": Rust(cluster),
            "go": Go(cluster),
            "hadoop-3.3": hadoop3,
            "hadoop-2.10": hadoop2,
        }
