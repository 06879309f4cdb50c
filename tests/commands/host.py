"""A machine on which an operator starts daemons by hand."""

import socket
import subprocess
from contextlib import contextmanager

from peer.cluster import write_site_files
from peer.scratch import clean_environment


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


class Host:
    """One machine's site files, pid and log directories."""

    def __init__(self, hdfs, home):
        self.hdfs, self.home = hdfs, home
        self.env = {
            "HADOOP_CONF_DIR": home / "conf",
            "HADOOP_PID_DIR": home / "pid",
            "HADOOP_LOG_DIR": home / "logs",
            "HADOOP_IDENT_STRING": "operator",
        }
        self.settings = {
            "fs.defaultFS": f"hdfs://{free_address()}",
            "hadoop.tmp.dir": f"{home}/data",
            "dfs.namenode.http-address": "127.0.0.1:0",
            "dfs.datanode.address": "127.0.0.1:0",
            "dfs.datanode.ipc.address": "127.0.0.1:0",
            "dfs.datanode.http.address": "127.0.0.1:0",
            "dfs.journalnode.rpc-address": "127.0.0.1:0",
            "dfs.journalnode.http-address": "127.0.0.1:0",
            "dfs.journalnode.edits.dir": f"{home}/edits",
        }
        self.configure({})

    def configure(self, more):
        write_site_files(self.home / "conf", self.settings | more)

    def __call__(self, *args):
        return self.hdfs(*args, env=self.env)

    def status(self, role):
        return self.hdfs.run("--daemon", "status", role, env=self.env).returncode

    def error(self, *args):
        return self.hdfs.fails(*args, env=self.env).stderr

    def pid_file(self, role):
        return self.home / f"pid/hadoop-operator-{role}.pid"


@contextmanager
def running(host, *args):
    """`hdfs` in the foreground, with its errors and log in `host.home / args[0]`."""
    env = clean_environment() | {key: str(value) for key, value in host.env.items()}
    with (
        (host.home / args[0]).open("w") as log,
        subprocess.Popen([*host.hdfs.command, *args], env=env, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()
