"""pyarrow's HadoopFileSystem on libhdfs.so, where there is no Java."""

import subprocess
import sys
from pathlib import Path

import pytest

from peer.scratch import BUILD, PRIVATE_MOUNTS, built

USER = Path(__file__).with_name("arrow_user.py")
# Where pyarrow looks for a JVM by itself.
JVM_HOMES = ["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/local/lib/jvm", "/usr/java", "/usr/local/java"]


@pytest.fixture(scope="module")
def hiding_java():
    """Words that run a command with those folders empty, where the host allows that."""
    mounts = "".join(f"mount -t tmpfs none {home} && " for home in JVM_HOMES if Path(home).is_dir())
    words = [*PRIVATE_MOUNTS, "/bin/sh", "-c", f'{mounts} PATH= exec "$@"', "sh"]
    return words if subprocess.run([*words, "/bin/true"]).returncode == 0 else []


def run_user(hiding_java, hdfs, *arguments, **variables):
    owner = hdfs("dfs", "-stat", "%u", "/").strip()
    env = {"HADOOP_CONF_DIR": hdfs.cluster.directory / "conf", "HADOOP_USER_NAME": owner}
    command = [*hiding_java, sys.executable, USER, *arguments, hdfs.cluster.uri()]
    return subprocess.run(command, env=env | variables, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("policy", [["-replicate"], ["-policy", "RS-6-3-1024k"]], ids=["3", "RS"])
@pytest.mark.parametrize("work", ["files", "datasets"])
def test_it_reads_writes_and_lists(hiding_java, hdfs, folder, work, policy):
    hdfs("ec", "-setPolicy", "-path", folder, *policy)
    done = run_user(hiding_java, hdfs, work, folder, JAVA_HOME=built(BUILD / "lib/weft"))
    assert done.returncode == 0, done.stderr


def test_a_forked_child_cannot_disturb_its_parent(hiding_java, hdfs, folder):
    done = run_user(hiding_java, hdfs, "forks", folder, JAVA_HOME=built(BUILD / "lib/weft"))
    assert done.returncode == 0, done.stderr
    assert "a forked child must connect for itself" in done.stderr


def test_without_the_variable_it_finds_no_jvm(hiding_java, hdfs, folder):
    if not hiding_java:
        pytest.skip("this host allows no namespaces")
    assert "Unable to load libjvm" in run_user(hiding_java, hdfs, "files", folder).stderr
