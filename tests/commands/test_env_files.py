"""`hadoop-env.sh`, `hdfs-env.sh` and the choice of the site directory."""

from pathlib import Path

import pytest

from peer.cluster import write_site_files


def write_env(host, hadoop=None, hdfs=None):
    for name, text in (("hadoop", hadoop), ("hdfs", hdfs)):
        if text is not None:
            (host.home / f"conf/{name}-env.sh").write_bytes(text.encode())


@pytest.mark.parametrize(
    ("hadoop", "hdfs", "winner"),
    [
        (None, None, "caller"),
        ("export {}=hadoop", None, "hadoop"),
        (None, "export {}=hdfs", "hdfs"),
        ("export {}=hadoop", "export {}=hdfs", "hdfs"),
        ("export {}=hadoop", "# export {}=hdfs", "hadoop"),
        ("{}=hadoop", "{0}=${0}-more", "hadoop-more"),
    ],
)
def test_each_file_overrides_what_came_before(host, hadoop, hdfs, winner):
    host.env["HADOOP_IDENT_STRING"] = "caller"
    write_env(host, *(text and text.format("HADOOP_IDENT_STRING") for text in (hadoop, hdfs)))
    host("--daemon", "start", "journalnode")
    assert [file.name for file in host.home.glob("pid/*")] == [f"hadoop-{winner}-journalnode.pid"]
    assert host.status("journalnode") == 0
    host("--daemon", "stop", "journalnode")
    assert list(host.home.glob("pid/*")) == []


def test_the_files_override_the_default_directories(host):
    del host.env["HADOOP_PID_DIR"], host.env["HADOOP_LOG_DIR"]
    host.env["HADOOP_HOME"] = host.home
    write_env(host, "HADOOP_PID_DIR=$HADOOP_HOME/run\nulimit -n 777")
    host("--daemon", "start", "journalnode")
    pid = int(next(host.home.glob("run/*.pid")).read_text())
    assert "started" in next(host.home.glob("logs/*.log")).read_text()
    limits = Path(f"/proc/{pid}/limits").read_text().splitlines()
    assert ["Max", "open", "files", "777", "777", "files"] in map(str.split, limits)


def test_the_older_names_of_the_directories_win(host):
    write_env(host, hdfs=f"HADOOP_HDFS_PID_DIR={host.home}/run HADOOP_HDFS_LOG_DIR={host.home}/log")
    host("--daemon", "start", "journalnode")
    assert len([*host.home.glob("run/*.pid"), *host.home.glob("log/*.log")]) == 2


def test_javas_properties_fill_the_variables_of_site_files(host):
    host.configure({"probe": "${rack} ${dfs.replication}", "dfs.replication": "2"})
    write_env(
        host,
        "HADOOP_OPTS='-Drack=all -Ddfs.replication=5' HADOOP_CLIENT_OPTS='-ea -Drack=client'\n"
        f"HDFS_NAMENODE_OPTS=-Dhadoop.tmp.dir={host.home}/large",
    )
    assert host("getconf", "-confKey", "probe") == "client 5\n"
    assert host("getconf", "-confKey", "dfs.replication") == "2\n"
    host("namenode", "-format")
    assert ((host.home / "large/dfs/name").exists(), (host.home / "data").exists()) == (True, False)


def test_a_file_runs_once_and_leaves_the_command_alone(hdfs, folder, tmp_path):
    site = tmp_path / "it's a site"
    site.mkdir()
    for file in (hdfs.cluster.directory / "conf").glob("*.xml"):
        (site / file.name).symlink_to(file)
    (site / "hadoop-env.sh").write_text(
        "echo ran; cat; cd /; set -eu -- other words; IFS=/; HADOOP_CONF_DIR=/absent; PATH=/absent"
    )
    (site / "hdfs-env.sh").write_text("echo too")
    (tmp_path / "$(a) 'b'").write_text("local ")
    words = ["--config", site.name, "dfs", "-appendToFile"]
    done = hdfs.run(*words, "$(a) 'b'", f"{folder}/file", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "ran\ntoo\n")
    hdfs(*words, "-", f"{folder}/file", cwd=tmp_path, stdin="piped")
    assert hdfs("dfs", "-cat", f"{folder}/file") == "local piped"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("true\nfi\n", "hdfs-env.sh, line 2: syntax error"),
        ("exit 0", "hdfs-env.sh exits"),
        ("set -e; false", "hdfs-env.sh exits"),
        ("A=1\0", "hdfs-env.sh has zero bytes"),
    ],
)
def test_a_broken_file_is_named_in_one_line(host, text, cause):
    write_env(host, "true", text)
    (line,) = host.error("--daemon", "start", "journalnode").splitlines()
    assert cause in line
    assert not (host.home / "pid").exists()


def test_a_function_of_hadoops_scripts_is_named_and_stops_nothing(host):
    write_env(host, "hadoop_add_classpath /a.jar\nexport AFTER=set")
    done = host.hdfs.run("getconf", "-Dkey=${env.AFTER}", "-confKey", "key", env=host.env)
    assert (done.returncode, done.stdout) == (0, "set\n")
    assert "conf/hadoop-env.sh: hadoop_add_classpath: command not found" in done.stderr


def test_a_dangling_link_is_not_taken_for_no_file(host):
    (host.home / "conf/hdfs-env.sh").symlink_to("gone")
    assert "hdfs-env.sh" in host.error("getconf", "-namenodes")


def test_the_site_directory_is_chosen_in_hadoops_order(host):
    for name in ("option", "variable", "home/etc/hadoop"):
        write_site_files(host.home / name, {"probe": name + " ${env.FROM}"})
        (host.home / name / "hdfs-env.sh").write_text(f"export FROM={name}")
    probe = ["getconf", "-confKey", "probe"]
    host.env = {"HADOOP_HOME": host.home / "home"}
    assert host(*probe) == "home/etc/hadoop home/etc/hadoop\n"
    host.env["HADOOP_CONF_DIR"] = host.home / "variable"
    assert host(*probe) == "variable variable\n"
    assert host("--config", host.home / "option", *probe) == "option option\n"


def test_every_command_reads_the_site_directory(host):
    (host.home / "conf/core-site.xml").write_text("<configuration>")
    for command in (
        "dfs -ls /",
        "dfsadmin -report",
        "ec -listPolicies",
        "haadmin -getAllServiceState",
        "fsck /",
        "debug recoverLease -path /a",
        "getconf -namenodes",
        "groups",
        "namenode -format",
        "datanode",
        "journalnode",
    ):
        assert f"{host.home}/conf/core-site.xml" in host.error(*command.split()), command


def test_an_unknown_user_for_a_daemon_is_named(host):
    write_env(host, hdfs="HDFS_DATANODE_USER=no-such-user")
    assert "HDFS_DATANODE_USER is no-such-user" in host.error("--daemon", "start", "datanode")
