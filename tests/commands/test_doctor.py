"""hdfs doctor."""

import json
import signal
import subprocess

import pytest

from peer.cluster import wait_until, write_site_files
from tests.damage import await_whole

# With AHEAD set, the clock is that many seconds fast. DISK_MIB and FREE_MIB describe every disk.
ILLUSIONS = """
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
extern "C" int clock_gettime(clockid_t clock, timespec* now) {
  const int status = syscall(SYS_clock_gettime, clock, now);
  if (clock == CLOCK_REALTIME && getenv("AHEAD")) now->tv_sec += atoi(getenv("AHEAD"));
  return status;
}
extern "C" int statvfs(const char* path, struct statvfs* disk) {
  const int status = reinterpret_cast<decltype(&statvfs)>(dlsym(RTLD_NEXT, "statvfs"))(path, disk);
  if (!getenv("FREE_MIB")) return status;
  disk->f_bsize = disk->f_frsize = 1 << 20;
  disk->f_blocks = atoi(getenv("DISK_MIB"));
  disk->f_bfree = disk->f_bavail = atoi(getenv("FREE_MIB"));
  return status;
}
"""


@pytest.fixture(scope="module")
def illusion(tmp_path_factory):
    """`illusion(AHEAD=600)` gives the environment of a process that is under it."""
    library = tmp_path_factory.mktemp("doctor") / "illusions.so"
    compiler = ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", library]
    subprocess.run(compiler, input=ILLUSIONS, text=True, check=True)
    return lambda **variables: {"LD_PRELOAD": library} | variables


def restart(cluster, daemon, env):
    cluster.kill(daemon)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, str(value))
        cluster.start(daemon)


def findings(hdfs, *words, **options):
    """What each check found, as `severity: problem advice`."""
    done = hdfs.run(*words, "--json", **options)
    listed = json.loads(done.stdout)["findings"]
    worst = max((["note", "warning", "error"].index(f["severity"]) for f in listed), default=0)
    assert done.returncode == worst
    by_check = {}
    for f in listed:
        by_check.setdefault(f["check"], []).append(f"{f['severity']}: {f['problem']} {f['advice']}")
    return by_check


@pytest.fixture
def examine(bare_hdfs, tmp_path):
    def examine(settings):
        write_site_files(tmp_path, {"hadoop.tmp.dir": "/nonexistent/weft"} | settings)
        return findings(bare_hdfs, "--config", tmp_path, "doctor", "--offline")

    return examine


def test_sound_settings_and_other_programs_keys_draw_no_comment(examine, bare_hdfs, tmp_path):
    settings = {
        "dfs.replication": "2",
        "dfs.datanode.du.reserved./disk1.ssd": "1g",
        "dfs.nameservices": "prod",
        "dfs.namenode.rpc-address.prod": "127.0.0.1:1",
        "hadoop.proxyuser.oozie.hosts": "*",
        "hadoop.proxyuser.svc.hive.groups": "staff",
        "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
        "yarn.resourcemanager.hostname": "rm",
        "fs.s3a.secret.key": "secret",
    }
    assert examine(settings) == {}
    said = bare_hdfs("--config", tmp_path, "doctor", "--offline")
    assert said == "0 errors, 0 warnings, 0 notes\n"


@pytest.mark.parametrize(
    ("key", "value", "check", "words"),
    [
        ("dfs.replicaton", "2", "misspelt-key", "Change it to dfs.replication."),
        ("dfs.datanode.data.dirs", "/a", "misspelt-key", "Change it to dfs.datanode.data.dir."),
        ("fs.defaultFs", "hdfs://a", "misspelt-key", "Change it to fs.defaultFS."),
        ("dsf.blocksize", "1m", "misspelt-key", "Change it to dfs.blocksize."),
        ("dfs.namenode.rpc-adress.a.b", "x", "misspelt-key", "to dfs.namenode.rpc-address.a.b."),
        ("dfs.namenode.name.dir.prod", "/a", "unknown-suffix", "is for prod, which is no listed"),
        ("hadoop.proxyuser.oozie.host", "*", "unknown-suffix", "is no proxy user's rule"),
        ("hadoop.proxyuser.hosts", "*", "unknown-suffix", "End it in NAME.users, "),
        ("hadoop.proxyusers.hue.hosts", "*", "misspelt-key", "to hadoop.proxyuser.hue.hosts."),
        ("hadoop.security.group.mapping.ldap.base", "dc=a", "ignored-key", "host for groups"),
        ("dfs.block.size", "1m", "renamed-key", "Rename it to dfs.blocksize."),
        ("dfs.balance.bandwidthPerSec", "1m", "renamed-key", "to dfs.datanode.balance.bandw"),
        ("ha.zookeeper.quorum", "zk", "ignored-key", "without ZooKeeper"),
        ("dfs.namenode.https-address", "a:1", "ignored-key", "note: dfs.namenode.https-address"),
        ("dfs.namenode.name.dir.restore", "true", "ignored-key", "note: "),
        ("weft.no.such.thing", "1", "ignored-key", "warning: "),
        ("dfs.blocksize", "128MB", "bad-value", 'error: dfs.blocksize is "128MB"'),
        ("dfs.datanode.data.dir", "[FLASH]/a", "bad-value", "DataNodes will not start"),
        ("dfs.namenode.name.dir", "/a,/b", "bad-value", "NameNodes will not start"),
        ("hadoop.security.authentication", "kerberos", "bad-value", "Daemons will not start"),
        ("dfs.datanode.data.dir", "/tmp/weft-none", "temporary-directory", "empty when they boot"),
        ("dfs.datanode.data.dir", "", "empty-value", "note: dfs.datanode.data.dir in "),
        ("dfs.datanode.data.dir", "[SSD]~/data", "relative-directory", "has ~/data, which"),
        ("dfs.namenode.edits.dir", "qjournal://a;b/x", "journalnodes", "Use 3 or 5."),
    ],
)
def test_a_setting_is_named_with_what_to_change(examine, key, value, check, words):
    found = examine({key: value})
    assert list(found) == [check]
    assert words in found[check][0]


def test_a_setting_that_another_defeats_is_named(bare_hdfs, tmp_path):
    def site(*settings):
        entry = "<property><name>{}</name><value>{}</value><final>{}</final></property>"
        return f"<configuration>{''.join(entry.format(*s) for s in settings)}</configuration>"

    (tmp_path / "core-site.xml").write_text(site(("dfs.replication", 2, "true")))
    (tmp_path / "hdfs-site.xml").write_text(
        site(("dfs.replication", 3, ""), ("dfs.ls.limit", 5, ""), ("dfs.ls.limit", 6, ""))
    )
    found = findings(bare_hdfs, "--config", tmp_path, "doctor", "--offline")
    assert "core-site.xml makes it <final>" in found["final-key"][0]
    assert "dfs.ls.limit has two values" in found["repeated-key"][0]


def test_a_policy_needs_racks_and_datanodes(hdfs):
    found = findings(hdfs, "doctor")
    assert not {"clock-skew", "dead-datanode", "too-few-datanodes", "unchecked"} & set(found)
    [racks] = [text for text in found["policy-too-wide"] if "RS-6-3-1024k" in text]
    assert "3 racks are required" in racks
    assert "net.topology.script.file.name" in racks
    assert (
        "superuser" in findings(hdfs, "doctor", env={"HADOOP_USER_NAME": "guest"})["unchecked"][0]
    )


def test_the_troubles_of_a_live_cluster_are_named(start_cluster):
    hdfs = start_cluster(datanodes=2, settings={"dfs.replication": "2", "dfs.blocksize": "1m"})
    cluster = hdfs.cluster
    hdfs("ec", "-disablePolicy", "-policy", "RS-6-3-1024k")
    of_this_host = {"ignored-key", "temporary-directory", "full-disk"}
    assert set(findings(hdfs, "doctor")) <= of_this_host
    cluster.signal("dn1", signal.SIGSTOP)
    [silent] = findings(hdfs, "doctor")["silent-datanode"]
    assert cluster.address("dn1", "data") in silent
    cluster.signal("dn1", signal.SIGCONT)

    hdfs("dfs", "-put", "-", "/file", stdin=b"data")
    await_whole(hdfs, "/file")
    cluster.kill("dn0", "dn1")
    wait_until(lambda: "missing-blocks" in findings(hdfs, "doctor"), "the loss", 30)
    cluster.configure("dn0", {"dfs.datanode.du.reserved.pct": "100"})
    cluster.start("dn0")
    wait_until(lambda: "low-redundancy" in findings(hdfs, "doctor"), "dn0's return", 30)
    hdfs("dfsadmin", "-safemode", "enter")
    found = findings(hdfs, "doctor")
    assert f"error: {cluster.directory}/dn0/disk0 of DataNode " in found["full-disk"][0]
    assert cluster.address("dn1", "data") in found["dead-datanode"][0]
    assert "dfs.replication is 2" in found["too-few-datanodes"][0]
    assert "safe-mode" in found

    cluster.kill("nn0")
    assert "does not answer" in findings(hdfs, "doctor")["namenode"][0]


@pytest.mark.parametrize("key", ["dfs.namenode.name.dir", "dfs.journalnode.edits.dir"])
@pytest.mark.parametrize(
    ("free_mib", "finding"),
    [(1001, None), (999, "warning: {} is over 90% full"), (255, "error: {} is full")],
)
def test_a_metadata_directory_that_fills_is_named(bare_hdfs, illusion, key, free_mib, finding):
    env = illusion(DISK_MIB=10_000, FREE_MIB=free_mib)
    found = findings(bare_hdfs, "doctor", f"-D{key}=/usr", "--offline", env=env)
    named = [text for text in found.get("full-disk", []) if " /usr is " in text]
    assert [text.split(": its")[0] for text in named] == (
        [finding.format("/usr")] if finding else []
    )


def test_a_datanodes_disk_that_is_nearly_full_is_named(start_cluster, illusion):
    hdfs = start_cluster(datanodes=1, settings={"dfs.replication": "1", "dfs.blocksize": "1m"})
    hdfs("dfs", "-put", "-", "/file", stdin=bytes(40 << 20))
    restart(hdfs.cluster, "dn0", illusion(DISK_MIB=100, FREE_MIB=9))
    nearly = f"disk0 of DataNode {hdfs.cluster.address('dn0', 'data')} is over 90% full"
    wait_until(lambda: nearly in str(findings(hdfs, "doctor").get("full-disk")), "dn0's return", 30)


def test_clock_skew_is_measured_against_the_namenode(start_cluster, illusion):
    hdfs = start_cluster(datanodes=2, journalnodes=1)
    [here] = findings(hdfs, "doctor", env=illusion(AHEAD=600))["clock-skew"]
    assert "The clock of this host is 600 s ahead of the active NameNode's." in here

    restart(hdfs.cluster, "dn1", illusion(AHEAD=600))
    wait_until(lambda: "clock-skew" in findings(hdfs, "doctor"), "dn1's return", 30)
    [there] = findings(hdfs, "doctor")["clock-skew"]
    assert f"DataNode {hdfs.cluster.address('dn1', 'data')} is 600 s ahead" in there

    restart(hdfs.cluster, "jn0", illusion(AHEAD=600))
    ahead = f"JournalNode {hdfs.cluster.address('jn0', 'rpc')} is 600 s ahead"
    for env in ({}, {"HADOOP_USER_NAME": "guest"}):
        wait_until(lambda env=env: ahead in str(findings(hdfs, "doctor", env=env)), "jn0", 30)


def test_lost_members_of_a_nameservice_are_named(start_cluster):
    hdfs = start_cluster(namenodes=2, journalnodes=3, datanodes=0)
    cluster = hdfs.cluster
    assert not {"namenode", "unchecked"} & set(findings(hdfs, "doctor"))
    standby = next(name for name in cluster.namenodes if name != cluster.active())
    cluster.kill(standby, "jn2")
    lost = cluster.address("jn2", "rpc")
    wait_until(lambda: lost in str(findings(hdfs, "doctor").get("journalnodes")), "the fault", 30)
    assert cluster.address(standby, "rpc") in findings(hdfs, "doctor")["namenode"][0]

    states = json.loads(hdfs("haadmin", "-getAllServiceState", "--json"))["namenodes"]
    assert {node["id"]: node["state"] for node in states}[standby] == "unreachable"
    members = json.loads(hdfs("haadmin", "-getJournalNodes", "--json"))["journalnodes"]
    assert lost in [member["address"] for member in members if member["fault"]]
    assert hdfs("groups", "root") == "root : root\n"
    refreshed = hdfs.fails("dfsadmin", "-refreshUserToGroupsMappings")
    assert refreshed.stdout.count("Refresh user to groups mapping successful for ") == 1

    cluster.kill("jn1")
    wait_until(lambda: "No NameNode is active" in str(findings(hdfs, "doctor")), "the lease", 30)
