"""CPack's packages, installed by root in a throwaway copy of this machine."""

import os
import subprocess
from pathlib import Path

import pytest

from peer.cluster import wait_until
from peer.scratch import BUILD, ROOT, scratch_directory
from tests.packaging.consumer import output_of

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="dpkg and a second user take root")

NAMESPACES = ["--mount", "--net", "--pid"]
INSTALL = "dpkg --no-triggers --install"
REMOVE = "dpkg --no-triggers --remove"
# The paths that Debian's hdfs-cli shares with Weft.
SHARED = ["usr/bin/hdfs", "usr/share/man/man1/hdfs.1.gz"]


@pytest.fixture(scope="module")
def packages():
    with scratch_directory() as folder:
        # A careful builder's umask must not reach the packages.
        output_of("sh", "-c", 'umask 077; cpack -B "$0"', folder, cwd=BUILD)
        rival = folder / "hdfs-cli"
        for path in SHARED:
            (rival / path).parent.mkdir(parents=True)
            (rival / path).write_text("hdfs-cli's")
        (rival / "DEBIAN").mkdir(0o755)
        (rival / "DEBIAN/control").write_text(
            "Package: hdfs-cli\nVersion: 99\nArchitecture: all\nMaintainer: x\nDescription: x\n"
        )
        output_of("dpkg-deb", "--build", rival)
        yield folder


class Machine:
    def __init__(self, pid):
        self.root = Path(f"/proc/{pid}/root")
        self.enter = ["nsenter", f"--target={pid}", *NAMESPACES, "--root", "--wd"]
        assert not self.root.samefile("/")

    def __call__(self, line, user="root"):
        """The output of a shell command that must succeed."""
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups", "--reset-env"]
        return output_of(*self.enter, *become, "bash", "-euc", f"cd; {line}")

    def owners_of_daemons(self):
        """Inside, where the only processes are the test's."""
        lines = self("grep -lx hdfs-daemon /proc/[0-9]*/comm -s | xargs -r stat -c %U || true")
        return lines.split()


@pytest.fixture
def machine(packages, tmp_path):
    """With a user `ann`, and a loopback of its own, so that the default ports are free."""
    setup = [ROOT / "tests/packaging/overlay_host.sh", tmp_path, packages, BUILD, ROOT]
    if subprocess.run(["unshare", *NAMESPACES, "--fork", "true"]).returncode != 0:
        pytest.skip("this host allows no namespaces")
    with subprocess.Popen(
        ["unshare", *NAMESPACES, "--fork", "--kill-child", *setup],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as holder:
        inside = Machine(int(holder.stdout.readline()))
        inside("useradd --create-home --user-group ann")
        yield inside


def store_and_lose_three_data_nodes(machine, hdfs):
    """The main job, as ann."""
    machine(
        f"""
        PATH={hdfs.parent}:$PATH
        eval "$({hdfs} minicluster start)"
        head -c 7M /dev/urandom >sample
        hdfs dfs -mkdir /data
        hdfs ec -setPolicy -path /data -policy RS-6-3-1024k
        hdfs dfs -put sample /data
        hdfs minicluster kill dn0 dn1 dn2
        hdfs dfs -cat /data/sample | cmp - sample
        hdfs minicluster start
        """,
        user="ann",
    )
    assert set(machine.owners_of_daemons()) == {"ann"}


def test_a_user_runs_a_cluster_and_builds_the_example_from_the_debs(machine):
    machine(f"{INSTALL} /packages/weft_*.deb /packages/libweft*.deb")
    assert "libgrpc++" in machine("dpkg-query --show --showformat='${Depends}' weft")
    needs = machine("dpkg-query --show --showformat='${Depends}' libweft")
    assert "libisal" in needs
    assert "protobuf" not in needs
    assert machine("dpkg --verify weft libweft libweft-dev") == ""
    assert "/usr/bin/hadoop" not in machine("dpkg --listfiles weft")
    store_and_lose_three_data_nodes(machine, Path("/usr/bin/hdfs"))
    said = machine(
        """
        export HADOOP_CONF_DIR=minicluster/conf
        cmake -G Ninja -S /usr/share/doc/weft/examples -B examples >&2
        cmake --build examples >&2
        examples/store_and_read
        examples/store_and_read_c
        /usr/libexec/weft/hadoop fs -ls -C /data
        """,
        user="ann",
    )
    assert said == "Weft!\nWeft!\n/data/sample\n"


def test_the_debs_own_site_runs_and_outlives_the_package(machine):
    machine(f"{INSTALL} /packages/weft_*.deb")
    units = "/usr/lib/systemd/system/weft-*.service"
    assert "weft-" not in machine(f"systemd-analyze verify {units} 2>&1")
    assert machine(f"grep -h ^ExecStart {units}").splitlines() == [
        f'ExecStart="/usr/bin/hdfs" {role}' for role in ("datanode", "journalnode", "namenode")
    ]
    machine("ln -s weft /etc/linked; hdfs --config /etc/linked/ namenode -format; start-dfs.sh")
    assert machine("find /var/lib/weft ! -user hdfs") == ""
    assert machine.owners_of_daemons() == ["hdfs", "hdfs"]
    wait_until(lambda: "Live datanodes (1)" in machine("hdfs dfsadmin -report", "hdfs"), "a node")
    machine("echo kept | hdfs dfs -put - /file", user="hdfs")
    assert "started" in machine("cat /var/log/weft/hadoop-hdfs-namenode-*.log")

    machine(f"stop-dfs.sh; {INSTALL} /packages/weft_*.deb; start-dfs.sh")
    assert machine.owners_of_daemons() == ["hdfs", "hdfs"]
    machine("hdfs dfsadmin -safemode wait", user="hdfs")
    assert machine("hdfs dfs -cat /file", user="ann") == "kept\n"

    listing = "find /var/lib/weft /var/log/weft -type f | sort | xargs cksum"
    stored = machine(f"stop-dfs.sh >&2; {listing}")
    assert "/var/lib/weft/name/" in stored
    machine("dpkg --no-triggers --purge weft; test ! -e /etc/weft")
    assert machine(listing) == stored


@pytest.mark.parametrize("order", ["hdfs-cli weft_", "weft_ hdfs-cli"])
def test_hdfs_cli_may_be_installed_too(machine, order):
    for package in [*order.split(), "weft_"]:
        machine(f"{INSTALL} /packages/{package}*.deb")
    assert machine("hdfs version", user="ann").startswith("Weft")
    for path in SHARED:
        assert (machine.root / f"{path}.distrib").read_text() == "hdfs-cli's"

    machine(f"{REMOVE} weft")
    for path in SHARED:
        assert (machine.root / path).read_text() == "hdfs-cli's"
    assert "weft" not in machine("dpkg-divert --list")


def test_a_user_runs_a_cluster_from_the_tarball_that_root_unpacked(machine):
    machine("mkdir /opt/weft; tar -xf /packages/weft-*.tar.gz -C /opt/weft --strip-components=1")
    assert '"/opt/weft/bin/hdfs" namenode' in machine("cat /opt/weft/lib/systemd/system/*")
    store_and_lose_three_data_nodes(machine, Path("/opt/weft/bin/hdfs"))


def test_root_becomes_the_user_that_the_env_files_name(machine):
    machine(f"{INSTALL} /packages/weft_*.deb")
    (machine.root / "etc/weft/hadoop-env.sh").write_text(
        "HDFS_JOURNALNODE_USER=ann HADOOP_LOG_DIR=${HADOOP_LOG_DIR:-$HOME/logs}"
    )
    start = "hdfs --daemon start journalnode -Dhadoop.tmp.dir=/home/ann"
    assert "only that user or root" in machine(f"! {start} 2>&1", user="hdfs")
    machine(start)
    assert machine.owners_of_daemons() == ["ann"]
    assert "started" in machine("cat logs/hadoop-ann-journalnode-*.log", user="ann")
