"""`hdfs --daemon`, `namenode -format` and `minicluster`, as an operator uses them."""

import fcntl
import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from peer.cluster import has_threads, kill_all, wait_until
from peer.scratch import BUILD, ROOT, clean_environment, scratch_directory
from tests.commands.host import running


@pytest.mark.parametrize("role", ["namenode", "datanode", "journalnode"])
def test_life_cycle_and_exit_codes(host, role):
    host("namenode", "-format")
    assert host.status(role) == 3
    host("--daemon", "start", role)
    pid = int(host.pid_file(role).read_text())
    assert host.status(role) == 0
    assert f"running as process {pid}" in host.error("--daemon", "start", role)
    assert "started" in next(host.home.glob(f"logs/hadoop-operator-{role}-*.log")).read_text()

    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not has_threads(pid), "the daemon to die")
    assert host.status(role) == 1
    host("--daemon", "start", role)

    assert host.hdfs.run("--daemon", "stop", role, env=host.env).stderr == ""
    assert host.status(role) == 3
    host("--daemon", "stop", role)


def test_stop_spares_a_process_that_took_over_the_pid(host):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        host.pid_file("datanode").parent.mkdir()
        host.pid_file("datanode").write_text(f"{bystander.pid}\n")
        assert host.status("datanode") == 1
        host("--daemon", "stop", "datanode")
    assert bystander.returncode == 0


def test_stop_spares_a_process_that_reads_a_stale_pid_file(host):
    file = host.pid_file("datanode")
    file.parent.mkdir()
    file.write_text("1\n")
    with file.open() as opened:
        reader = subprocess.Popen(
            ["cat"],
            stdin=subprocess.PIPE,
            pass_fds=[opened.fileno()],
            preexec_fn=lambda: fcntl.lockf(opened, fcntl.LOCK_SH),
        )
    with reader:
        assert host.status("datanode") == 1
        host("--daemon", "stop", "datanode")
    assert reader.returncode == 0


def test_stop_neither_hangs_on_nor_empties_what_is_no_pid_file(host):
    (host.pid_file("datanode") / "kept").mkdir(parents=True)
    assert "Is a directory" in host.error("--daemon", "stop", "datanode")
    assert (host.pid_file("datanode") / "kept").exists()
    os.mkfifo(host.pid_file("namenode"))
    try:
        assert host.status("namenode") == 1
    finally:
        host.pid_file("namenode").unlink()  # The fixture would wait on it for ever.


def test_a_daemon_whose_pid_file_is_cleaned_away_can_still_be_stopped(host):
    host("--daemon", "start", "journalnode")
    file = host.pid_file("journalnode")
    text, mode = file.read_text(), file.stat().st_mode
    file.unlink()
    try:
        wait_until(lambda: file.exists() and file.stat().st_mode == mode, "a new pid file", 30)
        wait_until(lambda: file.read_text() == text, "the pid in it", 30)
        host("--daemon", "stop", "journalnode")
        wait_until(lambda: not has_threads(int(text)), "the daemon to end", 30)
    finally:
        file.write_text(text)  # For the fixture to end it by.


def test_log_and_pid_directories_follow_the_umask_and_data_does_not(host):
    (host.home / "conf/hdfs-env.sh").write_text("umask 027")
    host.env["HADOOP_LOG_DIR"] = host.home / "log/hdfs"
    host("--daemon", "start", "journalnode")
    modes = {name: (host.home / name).stat().st_mode & 0o777 for name in ("log", "pid", "edits")}
    assert modes == {"log": 0o750, "pid": 0o750, "edits": 0o700}


def test_format_needs_force_to_overwrite(host):
    assert "format" in host.error("--daemon", "start", "namenode")
    host("namenode", "-format", "-nonInteractive")
    host("--daemon", "start", "namenode")
    host("dfs", "-mkdir", "/kept")
    assert "lock" in host.error("namenode", "-format", "-force")
    host("--daemon", "stop", "namenode")

    assert "-force" in host.error("namenode", "-format")
    host("--daemon", "start", "namenode")
    assert "/kept" in host("dfs", "-ls", "/")
    host("--daemon", "stop", "namenode")

    assert "CID-mine" in host("namenode", "-format", "-force", "-clusterId", "CID-mine")
    host("--daemon", "start", "namenode")
    assert host("dfs", "-ls", "/") == ""


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"dfs.datanode.address": "127.0.0.1:port"}, "dfs.datanode.address"),
        ({"dfs.datanode.data.dir": "/dev/null/disk"}, "/dev/null"),
        ({"dfs.heartbeat.interval": "often"}, "dfs.heartbeat.interval"),
        ({"hadoop.security.authentication": "kerberos"}, "kerberos"),
        ({"hadoop.http.authentication.type": "kerberos"}, "hadoop.http.authentication.type"),
        ({"dfs.http.policy": "HTTPS_ONLY"}, "dfs.http.policy"),
    ],
)
def test_a_failed_start_names_the_cause(host, settings, cause):
    host.configure(settings)
    assert cause in host.error("--daemon", "start", "datanode")
    assert host.status("datanode") == 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"dfs.reformat.disabled": "true"}, "dfs.reformat.disabled is true"),
        ({"dfs.namenode.support.allow.format": "false"}, "allow.format is false"),
    ],
)
def test_a_site_can_forbid_formatting_again(host, settings, cause):
    host("namenode", "-format")
    host.configure(settings)
    assert cause in host.error("namenode", "-format", "-force")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["secondarynamenode"], "-fetchImage"),
        (["--daemon", "start", "secondarynamenode"], "-fetchImage"),
        (["zkfc", "-formatZK", "-nonInteractive"], "without ZooKeeper"),
        (["--daemon", "stop", "zkfc"], "without ZooKeeper"),
    ],
)
def test_daemons_that_are_not_needed_say_why(host, words, reason):
    said = host(*words)
    assert "is not needed" in said
    assert reason in said
    assert host.status(next(word for word in words if word in ("zkfc", "secondarynamenode"))) == 3


@pytest.mark.parametrize(
    ("variables", "env_file", "logged"),
    [
        ({"HADOOP_HEAPSIZE_MAX": "300"}, None, "300 MiB (HADOOP_HEAPSIZE_MAX=300)"),
        ({"HADOOP_HEAPSIZE_MAX": "2G", "HADOOP_HEAPSIZE": "100"}, None, "2048 MiB"),
        ({"HADOOP_HEAPSIZE": "100", "HDFS_NAMENODE_OPTS": "-Xmx1g"}, None, "100 MiB"),
        (
            {"HADOOP_HEAPSIZE_MAX": "1g", "HDFS_DATANODE_OPTS": "-Xmx1g -Xms1m -Xmx200m -ea"},
            None,
            "200 MiB (-Xmx200m in HDFS_DATANODE_OPTS)",
        ),
        ({"HADOOP_HEAPSIZE_MAX": "1g"}, "echo hello; HADOOP_HEAPSIZE_MAX=$((2 * 250))", "500 MiB"),
        (
            {"SIZE": "400m"},
            'export HDFS_DATANODE_OPTS="-Xmx$SIZE $(seq -f -Dp%g 2000)"\nset -eu',
            "400 MiB",
        ),
        ({"HADOOP_HEAPSIZE_MAX": ""}, "# export HADOOP_HEAPSIZE_MAX=", "777 MiB (weft.memory"),
        ({}, "\ufeffexport HADOOP_HEAPSIZE_MAX=300\n", "300 MiB"),
        ({}, "# Memory\rexport HADOOP_HEAPSIZE_MAX=300\r", "300 MiB"),
        ({}, "if true; then\r\n  export \\\r\n HADOOP_HEAPSIZE_MAX=300\r\nfi\r\n", "300 MiB"),
        ({}, '[ "${BASH_SOURCE[0]##*/}" = hadoop-env.sh ] && HADOOP_HEAPSIZE=300', "300 MiB"),
        ({}, "HADOOP_OPTS=-XX:MaxHeapSize=300m", "300 MiB (-XX:MaxHeapSize=300m in HADOOP_OPTS)"),
        ({"HADOOP_OPTS": "-XX:MaxHeapSize=1g -Xmx300m"}, None, "300 MiB"),
        ({"HADOOP_HEAPSIZE_MAX": "300", "HADOOP_OPTS": "-XX:MaxHeapSize=1g"}, None, "300 MiB"),
        (
            {"HADOOP_HEAPSIZE_MAX": "2g", "HADOOP_OPTS": "-Xmx1g"},
            "HDFS_DATANODE_OPTS=-XX:MaxHeapSize=300m",
            "300 MiB",
        ),
    ],
)
def test_the_memory_budget_is_found_as_hadoop_finds_its_heap(host, variables, env_file, logged):
    host.configure({"weft.memory.budget": "777m"})
    host.env |= variables
    if env_file:
        (host.home / "conf/hadoop-env.sh").write_bytes(env_file.encode())
    host("--daemon", "start", "datanode")
    assert f"memory budget: {logged}" in next(host.home.glob("logs/*")).read_text()


@pytest.mark.parametrize(
    ("env_file", "cause"),
    [
        ("HADOOP_HEAPSIZE_MAX=lots", "HADOOP_HEAPSIZE_MAX=lots is not a number of megabytes"),
        ("HADOOP_HEAPSIZE_MAX=1.5g", "is not a number of megabytes"),
        ("HADOOP_HEAPSIZE_MAX=-1", "is not a number of megabytes"),
        ("HADOOP_HEAPSIZE_MAX=4", "allows 4 MiB, but a namenode needs at least 128 MiB"),
        ("HDFS_NAMENODE_OPTS=-Xmx", "-Xmx in HDFS_NAMENODE_OPTS is not a size"),
        ("HDFS_NAMENODE_OPTS=-Xmx2048", "allows 0 MiB"),
        ('HADOOP_HEAPSIZE_MAX="1g', "hadoop-env.sh"),
        ("exit", "hadoop-env.sh exits"),
    ],
)
def test_a_budget_that_makes_no_sense_is_named(host, env_file, cause):
    (host.home / "conf/hadoop-env.sh").write_text(env_file)
    assert cause in host.error("--daemon", "start", "namenode")


def test_a_malformed_site_file_is_named_with_its_line(host):
    (host.home / "conf/hdfs-site.xml").write_text("<configuration>\n<property>\n</configuration>\n")
    assert "hdfs-site.xml, line 3" in host.error("--daemon", "start", "datanode")
    assert "hdfs-site.xml, line 3" in host.error("dfs", "-ls", "/")


def test_the_sample_site_files_run_a_cluster(host):
    # Only the ports differ from the sample's.
    ports = [f"-D{key}={value}" for key, value in host.settings.items() if "127.0.0.1" in value]
    host.env |= {"HADOOP_CONF_DIR": ROOT / "conf", "HOME": host.home}
    host("namenode", *ports, "-format")
    host("--daemon", "start", "namenode", *ports)
    host("--daemon", "start", "datanode", *ports)
    wait_until(lambda: "Live datanodes (1)" in host("dfsadmin", *ports, "-report"), "the DataNode")
    host("dfs", *ports, "-put", __file__, "/file")
    assert host("dfs", *ports, "-cat", "/file") == Path(__file__).read_text()
    assert (host.home / "weft/disk1").is_dir()


def test_minicluster(bare_hdfs):
    with scratch_directory() as parent:
        home = parent / "it's here"

        def minicluster(*args, env=None):
            return bare_hdfs.run("minicluster", *args, "--dir", home, env=env)

        try:
            started = minicluster("start", "--datanodes", 3, "--journalnodes", 3, "--disks", 2)
            assert shlex.split(started.stdout) == ["export", f"HADOOP_CONF_DIR={home}/conf"]
            env = {"HADOOP_CONF_DIR": home / "conf"}
            bare_hdfs("dfs", "-put", "-", "/file", stdin="kept", env=env)
            assert minicluster("status").returncode == 0

            assert minicluster("kill", "dn1").returncode == 0
            status = minicluster("status")
            assert status.returncode == 3
            states = dict(line.split()[:2] for line in status.stdout.splitlines())
            assert (len(states), states["dn0"], states["dn1"]) == (7, "running", "stopped")

            assert "no daemon dn9" in minicluster("kill", "dn9").stderr
            assert "new cluster only" in minicluster("start", "--datanodes", 4).stderr
            assert minicluster("stop", env={"HADOOP_IDENT_STRING": "another"}).stderr == ""
            assert "running" not in minicluster("status").stdout
            assert minicluster("start").returncode == 0
            assert bare_hdfs("dfs", "-cat", "/file", env=env) == "kept"
        finally:
            kill_all(home)


def test_minicluster_leaves_other_directories_alone(bare_hdfs, tmp_path):
    (tmp_path / "precious").touch()
    assert "not empty" in bare_hdfs.fails("minicluster", "start", "--dir", tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["precious"]


def test_quickstart_stores_the_users_file():
    with scratch_directory() as scratch:
        sample = scratch / "-my [file]*"
        sample.write_bytes(os.urandom(12 << 20))
        done = subprocess.run(
            [ROOT / "scripts/quickstart", sample.name],
            cwd=scratch,
            env=clean_environment()
            | {"TMPDIR": str(scratch), "WEFT_BUILD_DIR": str(BUILD), "HADOOP_USER_NAME": "guest"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        assert f"Space used: {18 << 20} bytes" in done.stdout
        assert "identical" in done.stdout
        assert list(scratch.iterdir()) == [sample]


def test_a_minicluster_of_several_namenodes_outlives_any_one(bare_hdfs, tmp_path):
    place, conf = ["--dir", tmp_path / "ha"], ["--config", tmp_path / "ha" / "conf"]
    start = ["minicluster", "start", *place, "--namenodes", 2, "--datanodes", 1]
    assert "need JournalNodes" in bare_hdfs.fails(*start, "--journalnodes", 0).stderr
    try:
        bare_hdfs(*start)
        assert bare_hdfs("minicluster", "status", *place).count("running") == 6
        for name in ("nn0", "nn1"):
            bare_hdfs("minicluster", "kill", name, *place)
            bare_hdfs(*conf, "dfs", "-put", "-", f"/without-{name}", stdin=name)
            bare_hdfs("minicluster", "start", *place)
        assert bare_hdfs(*conf, "dfs", "-cat", "/without-*") == "nn0nn1"
    finally:
        bare_hdfs.run("minicluster", "kill", *place)


def hang(path):
    """Whoever opens `path` to read it waits for ever, as on a disk that does not answer."""
    path.unlink(missing_ok=True)
    os.mkfifo(path)


def test_a_datanode_starts_and_stops_without_a_disk_that_hangs(host):
    disks = [host.home / "hung", host.home / "sound"]
    host.configure(
        {
            "dfs.datanode.data.dir": ",".join(map(str, disks)),
            "dfs.datanode.disk.check.timeout": "50s",
        }
    )
    disks[0].mkdir()
    hang(disks[0] / "identity")
    with running(host, "datanode") as datanode:
        log = host.home / "datanode"
        wait_until(lambda: "datanode started" in log.read_text(), "the DataNode to start")
        assert f"going on without a disk: disk {disks[0]} is out of service" in log.read_text()
        datanode.terminate()
        assert datanode.wait(60) == 0


@pytest.mark.parametrize("cause", ["signal", pytest.param("no disk left", marks=pytest.mark.slow)])
def test_a_datanode_exits_although_a_read_hangs(host, cause):
    settings = {"dfs.replication": "1", "weft.datanode.drain.timeout": "0"}
    host.configure(
        settings | {"dfs.datanode.disk.check.timeout": "10m" if cause == "signal" else "8s"}
    )
    host("namenode", "-format")
    host("--daemon", "start", "namenode")
    with running(host, "datanode") as datanode:
        wait_until(lambda: "Live datanodes (1)" in host("dfsadmin", "-report"), "the DataNode")
        host.hdfs("dfs", "-put", "-", "/file", stdin=bytes(1 << 20), env=host.env)
        (checksums,) = host.home.glob("data/**/blk_*.meta")
        hang(checksums)
        hang(checksums.with_suffix(""))
        with running(host, "dfs", "-cat", "/file"):
            # This returns once the read has opened the data, and so is about to hang on the rest.
            checksums.with_suffix("").open("w").close()
            if cause == "signal":
                datanode.terminate()
            assert datanode.wait(120) == 1
    log = (host.home / "datanode").read_text()
    assert "exits without waiting for its disks" in log
    assert ("no disk is left" in log) == (cause != "signal")
