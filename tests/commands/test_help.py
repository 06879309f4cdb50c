"""Help, man pages and completion."""

import json
import os
import pty
import re
import select
import subprocess

import pytest

from peer.scratch import WEFT, clean_environment

SHELLS = {
    "bash": (["bash", "--norc", "-i"], 'eval "$(hdfs completion bash)"'),
    "zsh": (["zsh", "-f", "-i"], 'autoload compinit; compinit -uD; eval "$(hdfs completion zsh)"'),
}


@pytest.fixture(scope="module")
def commands(bare_hdfs):
    names = re.findall(r"(?m)^  (\w+)  ", bare_hdfs("--help").split("Commands:")[1])
    assert {"dfs", "doctor", "minicluster", "namenode"} < set(names)
    return names


def test_every_command_has_help_with_examples(bare_hdfs, commands):
    for name in commands:
        text = bare_hdfs(name, "--help")
        assert text.startswith(f"Usage: hdfs {name}")
        assert re.search(rf"Examples:\n    .*hdfs .*{name}", text), name
        assert text == bare_hdfs("help", name) == bare_hdfs(name, "-h")
    assert bare_hdfs("dfsadmin", "-report", "--help") == bare_hdfs("help", "dfsadmin", "report")
    assert "does not support hdfs nfs3" in bare_hdfs.fails("nfs3").stderr
    assert "no command nothing" in bare_hdfs.fails("nothing").stderr


def test_the_version_is_printed(bare_hdfs):
    version = json.loads(bare_hdfs("version", "--json"))["version"]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert bare_hdfs("version").startswith(f"Weft {version}\n")
    assert bare_hdfs("--version") == bare_hdfs("version")


def test_man_pages_render_cleanly_with_the_helps_examples(bare_hdfs, commands, tmp_path):
    bare_hdfs("manpages", tmp_path / "man1")
    for words in [[], *([name] for name in commands)]:
        page = tmp_path / "man1" / ("-".join(["hdfs", *words]) + ".1")
        groff = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n", page]
        shown = subprocess.run(groff, capture_output=True, text=True, check=True)
        assert shown.stderr == ""
        examples = re.findall(r"(?m)^    (.*hdfs .*)", bare_hdfs(*words, "--help"))
        assert examples
        assert [line for line in examples if line not in shown.stdout] == []


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("d", "datanode debug dfs dfsadmin diskbalancer doctor"),
        ("--daemon st", "start status stop"),
        ("--daemon start ", "balancer datanode journalnode mover namenode"),
        ("--loglevel OFF dfs -Da=b -copyT", "-copyToLocal"),
        ("dfsadmin -safemode ", "enter forceExit get leave wait"),
        ("dfsadmin -reconfig datanode l", "livenodes"),
        ("haadmin -ns prod -getAllServiceState -", "--json"),
        ("fsck / -r", "-racks -replicaDetails -replicate"),
        ("namenode -format -c", "-clusterid"),
        ("dfs -put ", ""),
        ("dfs -put /", ""),
        ("dfs -get a /", ""),
    ],
)
def test_completion_follows_the_tables(hdfs, line, offers):
    config = hdfs.command[1:]
    assert hdfs("completion", "words", *config, *line.split(" ")).split() == offers.split()


def type_and_await(terminal, keys, expected):
    os.write(terminal, keys.encode())
    seen = b""
    while expected.encode() not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_subcommands_and_paths_as_text(hdfs, folder, tmp_path, shell):
    awkward = f"{folder}/dir/it's $(touch ran) & more"
    hdfs("dfs", "-mkdir", f"{folder}/dir")
    hdfs("dfs", "-put", "-", awkward, stdin="the contents")
    command, setup = SHELLS[shell]
    env = clean_environment() | {
        "PATH": f"{WEFT.parent}:{os.environ['PATH']}",
        "HADOOP_CONF_DIR": str(hdfs.cluster.directory / "conf"),
        "HOME": str(tmp_path),
        "TERM": "xterm",
    }
    terminal, device = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen(["setsid", "-c", *command], env=env, cwd=tmp_path, **streams) as process:
        try:
            type_and_await(terminal, f"{setup}; echo $((1000 + 1))\n", "1001")
            type_and_await(terminal, "hdfs dfsadm\t-safem\tg\t\n", "Safe mode is OFF")
            type_and_await(terminal, f"hdfs dfs -cat {folder}/d\ti\t\n", "the contents")
        finally:
            process.kill()
            os.close(terminal)
            os.close(device)
    assert not (tmp_path / "ran").exists()
