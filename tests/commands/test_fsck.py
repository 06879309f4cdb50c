"""hdfs fsck. tests/interop compares its report with Apache's."""

import json
import random
import re
import signal
import socket

import pytest

from peer.cluster import wait_until
from tests.commands.test_data_nodes import JSON_HOSTS
from tests.damage import GIVES_UP_SOON, await_report, await_whole, block_ids, flip, replica_files

MIB = 1 << 20
DATA = random.Random(5).randbytes(5 * MIB + 12_345)
XOR = "XOR-2-1-1024k"
STRANGER = {"HADOOP_USER_NAME": "stranger"}


@pytest.fixture
def small(start_cluster):
    return start_cluster(datanodes=3, settings=GIVES_UP_SOON | {"dfs.blocksize": "2m"})


def put(hdfs, path, replication=1, data=DATA):
    hdfs("dfs", "-D", f"dfs.replication={replication}", "-put", "-", path, stdin=data)
    await_whole(hdfs, path)


def holder(replica):
    return next(part for part in replica.parts if re.fullmatch(r"dn\d+", part))


def lose(hdfs, path, *ids):
    """Zeroes every replica of these blocks, and has a reader report the first."""
    replicas = [replica for id_ in ids for replica in replica_files(hdfs.cluster, id_)]
    for replica in replicas:
        replica.write_bytes(bytes(replica.stat().st_size))
    hdfs.fails("dfs", "-cat", path)
    await_certain_loss(hdfs, path)


def await_certain_loss(hdfs, path):
    await_report(hdfs, path, lambda text: "is CORRUPT" in text and "come back" not in text)


def remains(hdfs, directory):
    """Each salvaged run as (offset, length), once its bytes have proved right."""
    runs = []
    for line in hdfs("dfs", "-cat", f"{directory}/_offsets").splitlines():
        name, offset, length = map(int, line.split("\t"))
        found = hdfs("dfs", "-cat", f"{directory}/{name}", text=False)
        assert found == DATA[offset : offset + length], name
        runs.append((offset, length))
    return runs


def test_any_name_is_found_and_stays_on_its_line(hdfs, folder):
    name = f"{folder}/a b+c&delete=1%41#é\nis CORRUPT"
    hdfs("dfs", "-put", "-", name, stdin="text")
    report = hdfs("fsck", "-files", name, "-blocks")
    shown = name.replace("\n", "\\x0a")
    assert f"\n{shown} 4 bytes, replicated: replication=3, 1 block(s): " in report
    assert report.endswith(f"\nThe filesystem under path '{shown}' is HEALTHY\n")


def as_json(hdfs, *words, exit_code=0):
    done = hdfs.run("fsck", *words, "--json")
    assert (done.returncode, done.stdout.count("\n")) == (exit_code, 1), done.stderr
    return json.loads(done.stdout)


def test_json_lists_files_blocks_and_replicas(hdfs, folder):
    name = f'{folder}/é "a"\n"CORRUPT"}}'
    put(hdfs, name, replication=3, data=b"12345")
    hdfs("dfs", "-mkdir", f"{folder}/striped")
    hdfs("ec", "-setPolicy", "-path", f"{folder}/striped", "-policy", "RS-6-3-1024k")
    put(hdfs, f"{folder}/striped/file", data=b"123")

    report = as_json(hdfs, folder)
    assert (report["status"], report["files"], report["directories"]) == ("HEALTHY", [], 2)
    assert report["replicated"].items() >= {"bytes": 5, "blocks": 1, "replicas": 3}.items()
    assert report["erasure_coded"].items() >= {"bytes": 3, "files": 1, "replicas": 4}.items()

    listed = {file["path"]: file for file in as_json(hdfs, folder, "-files", "-blocks")["files"]}
    assert listed[folder] == {"path": folder, "type": "directory"}
    assert listed[name].items() >= {"bytes": 5, "replication": 3, "corrupt": False}.items()
    striped = listed[f"{folder}/striped/file"]
    [group] = striped["blocks"]
    assert (striped["ec_policy"], group["state"]) == ("RS-6-3-1024k", "healthy")
    assert sorted(replica["index"] for replica in group["replicas"]) == [0, 6, 7, 8]
    addresses = {hdfs.cluster.address(node, "data") for node in hdfs.cluster.datanodes}
    assert {replica["address"] for replica in group["replicas"]} < addresses

    described = as_json(hdfs, "-blockId", group["block"], "blk_1", exit_code=255)
    unknown = {"block": "blk_1", "state": "unknown"}
    assert described["blocks"] == [group | {"path": striped["path"]}, unknown]
    absent = as_json(hdfs, "/nowhere", exit_code=255)
    assert (absent["status"], absent["error"]) == ("FAILED", "Path '/nowhere' does not exist")


def test_json_names_what_is_wrong_and_what_is_left_in_place(start_cluster):
    hdfs = start_cluster(datanodes=1)
    hdfs("dfs", "-D", "dfs.replication=2", "-put", "-", "/file", stdin=b"data")
    [short] = as_json(hdfs, "/")["files"]
    assert (short["corrupt"], short["blocks"][0]["state"]) == (False, "under_replicated")

    hdfs.cluster.kill("dn0")
    await_report(hdfs, "/", lambda text: "is CORRUPT" in text)
    report = as_json(hdfs, "/", exit_code=1)
    assert (report["status"], report["replicated"]["missing_blocks"]) == ("CORRUPT", 1)
    assert "may yet come back" in report["doubt"]
    [lost] = as_json(hdfs, "/", "-list-corruptfileblocks", exit_code=1)["blocks"]
    assert lost == report["files"][0]["blocks"][0] | {"path": "/file", "state": "missing"}
    [spared] = as_json(hdfs, "/", "-delete", exit_code=255)["files"]
    assert spared["corrupt"]
    assert spared["left_in_place"]


def test_a_missing_path_is_named_and_exits_with_zero_as_in_hadoop(hdfs):
    assert hdfs("fsck", "/nowhere").endswith("\nPath '/nowhere' does not exist\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Usage: hdfs fsck"),
        (["/", "-fix"], "Illegal option -fix"),
        (["/a", "/b"], "only operate on one path at a time '/b'"),
        (["", "-delete"], "empty string"),
        (["-blockId"], "-blockId needs a block"),
    ],
)
def test_a_mistake_is_named(hdfs, words, message):
    done = hdfs.fails("fsck", *words)
    assert done.returncode == 255
    assert message in done.stdout + done.stderr


def test_a_cluster_that_is_away_is_not_taken_for_a_healthy_one(bare_hdfs):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = bare_hdfs.fails("fsck", "-fs", f"hdfs://127.0.0.1:{unused.getsockname()[1]}", "/")
    assert done.returncode == 255
    assert "cannot reach the NameNode" in done.stderr


def test_a_block_is_found_by_any_of_its_names(hdfs, folder):
    hdfs("ec", "-setPolicy", "-path", folder, "-policy", "RS-6-3-1024k")
    put(hdfs, f"{folder}/file")
    (group,) = block_ids(hdfs, f"{folder}/file")
    report = hdfs("fsck", "-blockId", f"blk_{group}", f"blk_{group + 7}_1001.meta", "blk_7")
    assert report.count(f"Block belongs to: {folder}/file\nNo. of Expected Replica: 9\n") == 2
    assert report.endswith("\nBlock blk_7 does not exist\n")
    refused = hdfs.fails("fsck", "-blockId", f"blk_{group}", env=STRANGER)
    assert "Superuser privilege is required" in refused.stdout
    listed = hdfs.fails("fsck", "/", "-list-corruptfileblocks", env=STRANGER)
    assert listed.stdout == "Failed to open path '/': Permission denied\n"


def test_move_salvages_all_but_the_bad_chunks_and_keeps_it_private(small):
    small("dfs", "-mkdir", "/d")
    put(small, "/d/file")
    first, second, _ = block_ids(small, "/d/file")
    flip(*replica_files(small.cluster, first), 10_000)
    lose(small, "/d/file", second)

    assert small.fails("fsck", "/d", "-move").returncode == 1
    expected = [(0, 8192), (12_288, 2 * MIB - 12_288), (4 * MIB, len(DATA) - 4 * MIB)]
    assert remains(small, "/lost+found/d/file") == expected
    assert "denied" in small.fails("dfs", "-ls", "/lost+found", env=STRANGER).stderr
    assert small.fails("fsck", "/d", "-move").returncode == 1
    assert small("dfs", "-ls", "-C", "/d", "/lost+found/d") == "/d/file\n/lost+found/d/file\n"

    # The earlier copy might be of another file, so this makes its own.
    assert small.fails("fsck", "/d", "-move", "-delete").returncode == 1
    assert remains(small, "/lost+found/d/file.1") == expected
    assert small("dfs", "-ls", "-C", "/d", "/lost+found") == "/lost+found/d\n"
    assert small("fsck", "/").endswith("is HEALTHY\n")


def test_move_salvages_the_cells_of_a_group_that_cannot_be_decoded(small):
    small("ec", "-enablePolicy", "-policy", XOR)
    small("ec", "-setPolicy", "-path", "/", "-policy", XOR)
    put(small, "/file")
    small("ec", "-unsetPolicy", "-path", "/")
    groups = block_ids(small, "/file")
    (kept,) = replica_files(small.cluster, groups[0] + 1)
    small.cluster.kill(*(name for name in small.cluster.datanodes if name != holder(kept)))
    await_certain_loss(small, "/file")

    assert small.fails("fsck", "/file", "-move").returncode == 1
    tail = len(DATA) - 5 * MIB
    # Of the last group: its first cell, its second, or what parity gives past the second's end.
    by_index = [
        [(MIB, MIB), (3 * MIB, 2 * MIB)],
        [(MIB, MIB), (3 * MIB, MIB), (5 * MIB, tail)],
        [(MIB, MIB), (3 * MIB, MIB), (4 * MIB + 16_384, MIB - 16_384)],
    ]
    elsewhere = {holder(r): i for i in (0, 2) for r in replica_files(small.cluster, groups[1] + i)}
    assert remains(small, "/lost+found/file") == by_index[elsewhere.get(holder(kept), 1)]


def test_a_file_whose_replicas_are_bad_in_different_places_is_not_deleted(start_cluster):
    hdfs = start_cluster(datanodes=2, settings=GIVES_UP_SOON)
    put(hdfs, "/file", replication=2)
    replicas = replica_files(hdfs.cluster, *block_ids(hdfs, "/file"))
    for replica, offset in zip(replicas, (0, 8192), strict=True):
        flip(replica, offset)
    hdfs.fails("dfs", "-cat", "/file")
    await_certain_loss(hdfs, "/file")

    assert "every byte of it can still be read" in hdfs.fails("fsck", "/", "-delete").stdout
    assert hdfs.fails("fsck", "/", "-move", "-delete").returncode == 1
    assert remains(hdfs, "/lost+found/file") == [(0, len(DATA))]


def test_a_file_stays_if_its_remains_cannot_be_saved(small):
    put(small, "/file")
    lose(small, "/file", block_ids(small, "/file")[0])
    small("dfs", "-put", "-", "/lost+found", stdin="in the way")
    failed = small.fails("fsck", "/", "-move", "-delete")
    assert failed.returncode == 255
    assert re.search(r"^/file: left in place: .*lost\+found", failed.stdout, re.MULTILINE)

    listed = small.fails("fsck", "/", "-list-corruptfileblocks")
    assert re.fullmatch(
        r"The list of .* are:\nblk_\d+\t1\t/file\n.* has 1 CORRUPT blocks\n", listed.stdout
    )
    assert small.fails("fsck", "/", "-delete").returncode == 1
    assert small("dfs", "-ls", "-C", "/") == "/lost+found\n"
    assert small("fsck", "/", "-list-corruptfileblocks").endswith("has 0 CORRUPT blocks\n")


def test_a_restarting_datanode_costs_no_file(start_cluster):
    hdfs = start_cluster(datanodes=1)
    put(hdfs, "/file")
    hdfs.cluster.kill("dn0")
    await_report(hdfs, "/file", lambda report: "MISSING!" in report)
    assert "left in place" in hdfs.fails("fsck", "/", "-move", "-delete").stdout
    assert "may yet come back" in hdfs.fails("fsck", "/", "-list-corruptfileblocks").stderr
    hdfs.cluster.start("dn0")
    await_whole(hdfs, "/file")
    assert hdfs("dfs", "-cat", "/file", text=False) == DATA


def test_a_leaving_datanode_shows_in_the_report_and_the_exit_code(start_cluster):
    hdfs = start_cluster(datanodes=1)
    put(hdfs, "/file", data=b"its only replica")
    hdfs.cluster.exclude("dn0")
    hdfs("dfsadmin", "-refreshNodes")
    report = hdfs("fsck", "/file", "-files", "-blocks", "-replicaDetails")
    assert re.search(r"Live_repl=0  \[\S+\(DECOMMISSIONING\)\]\n", report)
    assert "\n DecommissioningReplicas:\t1\n" in report
    assert hdfs.fails("fsck", "-blockId", f"blk_{block_ids(hdfs, '/file')[0]}").returncode == 3


def test_the_exit_code_follows_the_state_of_a_blocks_datanode(start_cluster, tmp_path):
    stale = {"dfs.heartbeat.interval": "100ms", "dfs.namenode.stale.datanode.interval": "4s"}
    hdfs = start_cluster(datanodes=2, settings=stale)
    cluster, hosts = hdfs.cluster, tmp_path / "hosts.json"
    put(hdfs, "/file")
    block = block_ids(hdfs, "/file")[0]
    (replica,) = replica_files(cluster, block)
    first = holder(replica)
    (other,) = set(cluster.datanodes) - {first}

    def await_code(code):
        words = ("fsck", "-blockId", f"blk_{block}", "-maintenance")
        wait_until(lambda: hdfs.run(*words).returncode == code, f"exit code {code}", 60)

    def set_states(states):
        ports = {name: cluster.address(name, "data").split(":")[1] for name in states}
        entries = [
            {"hostName": "127.0.0.1", "port": ports[name], "adminState": state}
            for name, state in states.items()
        ]
        hosts.write_text(json.dumps(entries))
        hdfs("dfsadmin", "-refreshNodes")

    cluster.signal(first, signal.SIGSTOP)
    await_code(6)
    cluster.signal(first, signal.SIGCONT)

    provider = {"dfs.namenode.hosts.provider.classname": JSON_HOSTS}
    cluster.configure("nn0", provider | {"dfs.hosts": str(hosts)})
    set_states({first: "IN_MAINTENANCE", other: "IN_MAINTENANCE"})
    await_code(5)
    report = hdfs("fsck", "/file", "-files", "-blocks", "-replicaDetails", "-maintenance")
    assert "(ENTERING MAINTENANCE)]\n" in report
    assert "\n EnteringMaintenanceReplicas:\t1\n" in report

    # The code is that of the replica that is listed last, so the copy's DataNode has to go.
    for state, code, total in [
        ("IN_MAINTENANCE", 4, "InMaintenanceReplicas"),
        ("DECOMMISSIONED", 2, "DecommissionedReplicas"),
    ]:
        set_states({first: state})
        await_report(hdfs, "/file", lambda text, total=total: f"\n {total}:\t1\n" in text)
        cluster.kill(other)
        await_code(code)
        cluster.start(other)


def test_namenodes_on_one_host_need_no_http_addresses_but_keep_to_those_given(start_cluster):
    keys = {name: f"dfs.namenode.http-address.peer.{name}" for name in ("nn0", "nn1")}
    hdfs = start_cluster(
        datanodes=1, namenodes=2, journalnodes=1, settings=dict.fromkeys(keys.values(), "")
    )
    cluster, urls = hdfs.cluster, set()
    for name in keys:
        hdfs("haadmin", "-transitionToActive", name)
        wait_until(lambda name=name: cluster.state(name) == "active", f"{name} to be active")
        done = hdfs.run("fsck", "/")
        assert done.stdout.endswith("is HEALTHY\n"), done.stderr
        urls.add(re.search(r"http://127.0.0.1:\d+/", done.stderr)[0])
    assert len(urls) == 2

    cluster.kill("nn0")
    cluster.configure("nn0", {keys["nn0"]: cluster.address("nn1", "rpc")})
    with pytest.raises(RuntimeError, match=rf"{keys['nn0']}: .*in use"):
        cluster.start("nn0")
