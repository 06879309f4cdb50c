"""`hdfs --workers`, `start-dfs.sh` and `stop-dfs.sh`, on hosts that a stand-in ssh makes up."""

import os
import shutil

import pytest

from peer.cluster import wait_until
from peer.scratch import BUILD, ROOT
from tests.commands.host import free_address
from tests.conftest import Hdfs

STAND_INS = ROOT / "tests/commands/stand_ins"
WHERE = ["getconf", "-confKey", "where"]


@pytest.fixture
def site(host):
    """Its PATH leads to no real ssh or pdsh, and each host has directories of its own."""
    path = host.home / "bin"
    path.mkdir()
    for name in ("bash", "dirname", "env", "readlink", "sed"):
        (path / name).symlink_to(shutil.which(name))
    shutil.copy(STAND_INS / "ssh", path)
    host.env = {"HADOOP_CONF_DIR": host.home / "conf", "PATH": path, "WEFT_BUILD_DIR": BUILD}
    (host.home / "conf/hadoop-env.sh").write_text(
        f"export NODE=${{NODE:-here}}\n"
        f"HADOOP_PID_DIR={host.home}/$NODE/pid HADOOP_LOG_DIR={host.home}/$NODE/logs\n"
    )
    host.settings |= {"where": "${env.NODE}", "hadoop.tmp.dir": f"{host.home}/${{env.NODE}}/data"}
    del host.settings["dfs.journalnode.edits.dir"]
    host.configure({})
    return host


@pytest.fixture(params=["ssh", "pdsh"])
def transport(request, site):
    shutil.copy(STAND_INS / request.param, site.home / "bin")
    return request.param


def calls(site, program):
    file = site.home / f"bin/{program}-calls"
    return sorted(file.read_text().splitlines()) if file.exists() else []


def reached(site, *options):
    lines = site("--workers", *options, *WHERE).splitlines()
    return sorted(line.split(": ")[1] for line in lines)


def script(site, name, *args):
    runner = Hdfs()
    runner.command = [ROOT / "scripts" / name]
    return runner.run(*args, env=site.env)


def daemons(site):
    files = site.home.glob("*/pid/*.pid")
    return sorted(f"{file.stem.split('-')[-1]} {file.parts[-3]}" for file in files)


def test_each_worker_runs_the_command_once(site, transport):
    workers = "\ufeff# Rack 1\r\na  # old\r\n\r\n\tb\r\nA\r\nlocalhost\r\nfe80::1"
    (site.home / "conf/workers").write_bytes(workers.encode())
    lines = sorted(site("--workers", *WHERE).splitlines())
    assert lines == ["a: a", "b: b", "fe80::1: fe80::1", "localhost: here"]
    assert [call.split()[-1] for call in calls(site, "ssh")] == ["a", "b", "fe80::1"]
    assert all("BatchMode=yes" in call and "ServerAlive" in call for call in calls(site, "ssh"))
    assert calls(site, "pdsh") == (["-S -f 10 -w a -w b"] if transport == "pdsh" else [])


def test_the_hosts_come_from_the_first_source(site):
    for name in ("slaves", "other", "listed"):
        (site.home / "conf" / name).write_text(name)
    assert reached(site) == ["slaves"]
    (site.home / "conf/workers").write_text("workers")
    assert reached(site) == ["workers"]
    site.env["HADOOP_WORKERS"] = site.home / "conf/other"
    assert reached(site) == ["other"]
    site.env["HADOOP_WORKER_NAMES"] = "x y"
    assert reached(site) == ["x", "y"]
    assert reached(site, "--hosts", "listed") == ["listed"]
    assert reached(site, "--hostnames", "p,q ann@r") == ["ann@r", "p", "q"]


@pytest.mark.usefixtures("transport")
def test_words_arrive_as_they_were_typed(site):
    text = """it's "$(echo no)" `a` ; * \\ %h %% ~"""
    words = ["--workers", "--hostnames", "a", "getconf", f"-Dkey={text}", "-confKey", "key"]
    said = site.hdfs("--config", "conf", *words, env=site.env, cwd=site.home)
    assert said == f"a: {text}\n"


def test_the_env_files_set_the_options_of_ssh(site, transport):
    (site.home / "conf/hdfs-env.sh").write_text("HADOOP_SSH_OPTS='-p  22' HADOOP_SSH_PARALLEL=3")
    assert reached(site, "--hostnames", "a") == ["a"]
    assert calls(site, "ssh") == ["-p 22 a"]
    assert calls(site, "pdsh") == (["-S -f 3 -w a"] if transport == "pdsh" else [])


def test_the_env_files_run_once_on_this_host_as_on_others(site):
    (site.home / "conf/hdfs-env.sh").write_text("export SEEN+=x")
    words = ["--workers", "--hostnames", "a localhost", "getconf", "-Dkey=${env.SEEN}"]
    assert sorted(site(*words, "-confKey", "key").splitlines()) == ["a: x", "localhost: x"]


def test_hosts_are_reached_side_by_side(site):
    os.mkfifo(site.home / "bin/meeting")
    assert reached(site, "--hostnames", "together1 together2") == ["together1", "together2"]


@pytest.mark.usefixtures("transport")
def test_a_failure_on_one_host_is_reported_and_stops_no_other(site):
    done = site.hdfs.fails("--workers", "--hostnames", "a down b", *WHERE, env=site.env)
    assert (done.returncode, sorted(done.stdout.splitlines())) == (255, ["a: a", "b: b"])
    assert "host down port 22: Connection refused" in done.stderr

    site("--workers", "--hostnames", "a", "--daemon", "start", "datanode")
    status = ["--workers", "--hostnames", "b a", "--daemon", "status", "datanode"]
    assert site.hdfs.run(*status, env=site.env).returncode == 3


@pytest.mark.parametrize(
    ("workers", "cause"),
    [
        (None, "conf/workers"),
        ("# None yet\n", "workers names no host"),
        ("a\n-v\n", 'workers, line 2: "-v" is not a host'),
        ("a\nb:9866\n", 'line 2: "b:9866"'),
        ("a;b", '"a;b" is not a host'),
        pytest.param("".join(f"n{i}\n" for i in range(20_001)), "more than 20000", id="many"),
    ],
)
def test_a_bad_list_is_refused_before_any_host_is_reached(site, workers, cause):
    if workers:
        (site.home / "conf/workers").write_text(workers)
    assert cause in site.error("--workers", *WHERE)
    assert calls(site, "ssh") == []


def test_mistakes_are_named(site):
    assert "need --workers" in site.error("--hostnames", "a", "--daemon", "stop", "datanode")
    assert "not both" in site.error("--workers", "--hostnames", "a", "--hosts", "b", *WHERE)
    assert "needs a command" in site.error("--workers")
    (site.home / "bin/ssh").unlink()
    assert "a: ERROR: running ssh" in site.error("--workers", "--hostnames", "a", *WHERE)
    site.env["HADOOP_SSH_PARALLEL"] = "0"
    assert "HADOOP_SSH_PARALLEL" in site.error("--workers", "--hostnames", "a", *WHERE)
    refused = script(site, "stop-dfs.sh", "-upgrade")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "does not take -upgrade" in refused.stderr


def test_nothing_starts_unless_the_upgrade_is_prepared_and_it_can_be_rolled_back(site):
    (site.home / "conf/workers").write_text("localhost\n")
    assert script(site, "start-dfs.sh", "-upgrade").returncode == 1
    assert daemons(site) == []
    site("namenode", "-format")
    assert script(site, "start-dfs.sh", "-upgrade").returncode == 0
    site("dfs", "-mkdir", "/later")
    assert script(site, "stop-dfs.sh").returncode == 0
    site("namenode", "-rollback")
    assert script(site, "start-dfs.sh", "-rollback").returncode == 0
    assert daemons(site) == ["datanode here", "namenode here"]
    assert site("dfs", "-ls", "/") == ""


def test_the_scripts_go_on_past_a_dead_host_and_then_fail(site):
    (site.home / "conf/workers").write_text("down\nlocalhost\n")
    site("namenode", "-format")
    started = script(site, "start-dfs.sh")
    assert started.stdout == "Starting namenodes on [127.0.0.1]\nStarting datanodes\n"
    assert started.returncode == 1
    assert "down: exited with 255" in started.stderr
    assert daemons(site) == ["datanode here", "namenode here"]
    assert script(site, "stop-dfs.sh", "--config", site.env.pop("HADOOP_CONF_DIR")).returncode == 1
    assert daemons(site) == []


def test_the_scripts_run_a_cluster_of_several_namenodes(site):
    hosts = a, b, c = "127.0.0.2", "127.0.0.3", "127.0.0.4"
    rpc, journal = (free_address().split(":")[1] for _ in range(2))
    journals = ";".join(f"{host}:{journal}" for host in hosts)
    site.configure(
        {
            "fs.defaultFS": "hdfs://site",
            "dfs.nameservices": "site",
            "dfs.ha.namenodes.site": "nn2,nn3",
            "dfs.ha.namenode.id": "${env.NAMENODE}",
            "dfs.namenode.rpc-address.site.nn2": f"{a}:{rpc}",
            "dfs.namenode.rpc-address.site.nn3": f"{b}:{rpc}",
            "dfs.namenode.shared.edits.dir": f"qjournal://{journals}/site",
            "dfs.journalnode.rpc-address": f"${{env.NODE}}:{journal}",
        }
    )
    (site.home / "conf/hdfs-env.sh").write_text("export NAMENODE=nn${NODE##*.}")
    (site.home / "conf/workers").write_text("\n".join(hosts))
    on_journals = ["--workers", "--hostnames", " ".join(hosts), "--daemon"]
    site(*on_journals, "start", "journalnode")
    # One at a time, so that the empty NameNode must start before the one that it will copy.
    site.env["HADOOP_SSH_PARALLEL"] = "1"
    site("--workers", "--hostnames", b, "namenode", "-format")
    site(*on_journals, "stop", "journalnode")

    for round_, options in (("first", []), ("second", ["-upgrade"])):
        started = script(site, "start-dfs.sh", *options)
        assert started.returncode == 0, started.stderr
        assert f"Starting namenodes on [{a} {b}]" in started.stdout
        assert daemons(site) == [
            *(f"{role} {host}" for role in ("datanode", "journalnode") for host in (a, b, c)),
            *(f"namenode {host}" for host in (a, b)),
        ]
        wait_until(lambda: "Live datanodes (3)" in site("dfsadmin", "-report"), "the DataNodes")
        site("dfsadmin", "-safemode", "wait")
        site.hdfs("dfs", "-put", "-", f"/{round_}", stdin=round_, env=site.env)
        assert site("dfs", "-cat", "/first") == "first"
        assert ("not finalized" in site("dfsadmin", "-upgrade", "query")) == bool(options)
        stopped = script(site, "stop-dfs.sh")
        assert (stopped.returncode, stopped.stderr) == (0, "")
        assert daemons(site) == []
