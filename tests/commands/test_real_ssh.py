"""`hdfs --workers` over Debian's own ssh, sshd and pdsh, which `scripts/install --test` unpacks.

No port is opened: ssh runs an sshd for each connection, as its proxy. All run as a made-up user,
with keys of the test's own.
"""

import shutil
import subprocess

import pytest

from peer.scratch import BUILD, ROOT
from tests.conftest import Hdfs

UNPACKED = ROOT / "build/remote-shells/usr"
AS_ANN = ["unshare", "--user", "--map-user=1234", "--map-group=1234"]
WHERE = ["getconf", "-Dwhere=${env.NODE}", "-confKey", "where"]


def write_program(path, line):
    path.write_text(f'#!/bin/bash\nexec {line} "$@"\n')
    path.chmod(0o700)


def make_key(path):
    path.unlink(missing_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)


@pytest.fixture(params=["ssh", "pdsh"])
def site(host, request):
    if subprocess.run([*AS_ANN, "true"]).returncode:
        pytest.skip("this host allows no user namespaces")
    home, path = host.home, host.home / "bin"
    path.mkdir()
    for name in ("bash", "dirname", "env", "readlink", "sed"):
        (path / name).symlink_to(shutil.which(name))
    make_key(home / "host_key")
    make_key(home / "key")
    (home / "passwd").write_text(f"ann:x:1234:1234::{home}:/bin/bash\n")
    (home / "group").write_text("ann:x:1234:\n")
    made_up = {
        "LD_PRELOAD": "libnss_wrapper.so",
        "NSS_WRAPPER_PASSWD": home / "passwd",
        "NSS_WRAPPER_GROUP": home / "group",
    }
    (home / "sshd_config").write_text(
        f"HostKey {home}/host_key\nAuthorizedKeysFile {home}/key.pub\nStrictModes no\n"
    )
    sshd = f"{UNPACKED}/sbin/sshd -i -E {home}/sshd.log -f {home}/sshd_config"
    (home / "ssh_config").write_text(
        f"Host down\nProxyCommand /bin/false\n"
        f"Host *\nProxyCommand {sshd} -o SetEnv=NODE=%h\n"
        f"IdentityFile {home}/key\nIdentityAgent none\nUserKnownHostsFile {home}/known_hosts\n"
        "LogLevel ERROR\n"
    )
    write_program(path / "ssh", f"{shutil.which('ssh')} -F {home}/ssh_config")
    host.env = made_up | {"HADOOP_CONF_DIR": home / "conf", "PATH": path, "WEFT_BUILD_DIR": BUILD}
    if request.param == "pdsh":
        write_program(path / "pdsh", f"-a pdsh {UNPACKED}/bin/pdsh.bin")
        host.env["PDSH_MODULE_DIR"] = shutil.copytree(
            next(UNPACKED.glob("lib/*/pdsh")), home / "modules"
        )
    host.env["SHELL"] = "/bin/bash"  # For the proxy command.
    (home / "conf/hadoop-env.sh").write_text(
        f"export NODE=${{NODE:-here}} HADOOP_IDENT_STRING=ann\n"
        f"HADOOP_PID_DIR={home}/$NODE/pid HADOOP_LOG_DIR={home}/$NODE/logs\n"
    )
    host.configure({"hadoop.tmp.dir": f"{home}/${{env.NODE}}/data"})
    host.hdfs = as_ann(*host.hdfs.command)
    return host


def as_ann(*command):
    runner = Hdfs()
    runner.command = [shutil.which(AS_ANN[0]), *AS_ANN[1:], *command]
    return runner


def test_words_arrive_as_they_were_typed(site):
    text = """it's "$(echo no)" `a` ; * \\ %h %u %n %% ~ !! é\n#second line"""
    words = ["--workers", "--hostnames", "a", "getconf", f"-Dkey={text}", "-confKey", "key"]
    assert site(*words).splitlines() == [f"a: {line}" for line in text.splitlines()]


def test_each_line_names_its_host_and_the_worst_exit_code_counts(site):
    hosts = ["n01.example.com", "ann@n02.example.com", "127.0.0.7"]
    done = site.hdfs.run(
        "--workers", "--hostnames", " ".join([*hosts, "down"]), *WHERE, env=site.env
    )
    assert done.returncode == 255, done.stderr
    lines = sorted(line.removeprefix("ann@") for line in done.stdout.splitlines())
    assert lines == [f"{name}: {name}" for name in sorted(h.removeprefix("ann@") for h in hosts)]
    assert "down: " in done.stderr
    assert ("pdsh@" in done.stderr) == (site.home / "bin/pdsh").exists()


def test_a_host_whose_key_has_changed_is_refused(site):
    assert site("--workers", "--hostnames", "a", *WHERE) == "a: a\n"
    make_key(site.home / "host_key")
    refused = site.hdfs.fails("--workers", "--hostnames", "a", *WHERE, env=site.env)
    assert (refused.stdout, "Host key verification failed" in refused.stderr) == ("", True)


@pytest.mark.slow
def test_daemons_outlive_the_sessions_that_start_them(site):
    (site.home / "conf/workers").write_text("a\nb\n")
    status = ["--workers", "--daemon", "status", "datanode"]
    site("namenode", "-format")
    assert site.hdfs.run(*status, env=site.env).returncode == 3
    as_ann(ROOT / "scripts/start-dfs.sh")(env=site.env)
    site(*status)
    assert sorted(file.parts[-3] for file in site.home.glob("*/pid/*.pid")) == ["a", "b", "here"]
    as_ann(ROOT / "scripts/stop-dfs.sh")(env=site.env)
    assert list(site.home.glob("*/pid/*.pid")) == []
