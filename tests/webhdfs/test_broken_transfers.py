"""A transfer that breaks off never passes for a whole one."""

import getpass
import http.client
import socket
from dataclasses import replace

import pytest

from peer.cluster import wait_until
from tests.webhdfs.web import DATA, MIB, Web, begin, finish


@pytest.fixture
def lone(start_cluster):
    """On a cluster of its own, with one DataNode."""
    return Web(start_cluster(datanodes=1).cluster, getpass.getuser())


def cut_off(upload):
    upload.shutdown(socket.SHUT_WR)
    answer = finish(upload)
    assert answer.status == 403
    return answer.message


@pytest.mark.parametrize(
    ("framing", "sent"),
    [
        (f"Content-Length: {4 * MIB}", DATA[: 3 * MIB]),
        ("Transfer-Encoding: chunked", b"4\r\nhalf\r\n"),
        ("Transfer-Encoding: chunked", b"4\r\nhalf\r\nnot a size\r\n"),
    ],
    ids=["short", "no last chunk", "malformed"],
)
def test_a_broken_upload_leaves_no_file(web, folder, framing, sent):
    path = f"{folder}/file"
    with begin("PUT", web.location("CREATE", path, blocksize=MIB), framing) as upload:
        upload.sendall(sent)
        wait_until(lambda: b"size" in sent or web.exists(path), "the file")
        assert "stays open" not in cut_off(upload)
    assert not web.exists(path)


def test_a_broken_upload_spares_a_file_that_is_no_longer_its_own(hdfs, web, folder):
    replaced, recovered = f"{folder}/replaced", f"{folder}/recovered"
    for path in (replaced, recovered):
        with begin("PUT", web.location("CREATE", path), "Content-Length: 9") as upload:
            wait_until(lambda path=path: web.exists(path), "the file")
            if path == replaced:
                web("CREATE", path, b"kept", overwrite="true")
            else:
                hdfs("debug", "recoverLease", "-path", path)
                hdfs("dfs", "-appendToFile", "-", path, stdin="kept")
            assert "stays open" not in cut_off(upload)
        assert web("OPEN", path) == b"kept"


def test_a_broken_append_keeps_the_file_and_lets_go_of_it(web, folder):
    path = f"{folder}/file"
    web("CREATE", path, b"old ")
    with begin("POST", web.location("APPEND", path), "Content-Length: 99") as upload:
        upload.sendall(b"part ")
        wait_until(lambda: web.is_open(path), "the append")
        assert web.ask("APPEND", path, b"x").failure == (403, "AlreadyBeingCreatedException")
        cut_off(upload)
    web("APPEND", path, b"next")
    assert web("OPEN", path) == b"old part next"


def test_damaged_bytes_are_never_served_and_the_download_is_short(lone):
    cluster = lone.cluster
    lone("CREATE", "/file", DATA, replication=1)
    cluster.kill("dn0")
    [replica] = [f for f in cluster.directory.glob("dn0/**/blk_*") if f.stat().st_size == len(DATA)]
    with replica.open("r+b") as file:
        file.seek(5 * MIB)
        file.write(bytes([DATA[5 * MIB] ^ 1]))
    cluster.configure("dn0", {"dfs.client.retry.window.base": "0"})
    cluster.start("dn0")
    cluster.wait_until_ready()
    on_datanode = replace(lone, daemon="dn0")
    wait_until(lambda: on_datanode.ask("OPEN", "/file", length=1).status == 200, "the replica")
    with pytest.raises(http.client.IncompleteRead) as cut:
        on_datanode("OPEN", "/file")
    assert len(cut.value.partial) <= 5 * MIB
    assert DATA.startswith(cut.value.partial)
    assert on_datanode.ask("OPEN", "/file", offset=5 * MIB).failure == (403, "IOException")


def test_a_broken_upload_spares_a_file_that_its_user_now_appends_to(hdfs, web, folder):
    path, node = f"{folder}/file", replace(web, daemon="dn0")
    with begin("PUT", node.url("CREATE", path), "Content-Length: 9") as upload:
        wait_until(lambda: web.exists(path), "the file")
        hdfs("debug", "recoverLease", "-path", path)
        node("APPEND", path, b"kept ")
        with begin("POST", node.url("APPEND", path), "Content-Length: 3") as append:
            wait_until(lambda: web.is_open(path), "the append")
            cut_off(upload)
            append.sendall(b"too")
            assert finish(append).status == 200
    assert web("OPEN", path) == b"kept too"


def test_later_uploads_do_not_renew_the_lease_of_a_file_that_stays_open(lone):
    hdfs = lone.cluster.hdfs
    with begin("PUT", lone.location("CREATE", "/broken"), "Content-Length: 9") as upload:
        wait_until(lambda: lone.exists("/broken"), "the file")
        hdfs("dfsadmin", "-safemode", "enter")
        assert "the file stays open" in cut_off(upload)
    hdfs("dfsadmin", "-safemode", "leave")
    with begin("PUT", lone.location("CREATE", "/later"), "Content-Length: 9"):
        wait_until(lambda: lone.exists("/later"), "the file")
        rows = map(str.split, hdfs("dfsadmin", "-listOpenFiles").splitlines()[1:])
        holders = {path: client for _, client, path in rows}
    assert holders["/broken"] != holders["/later"]


def test_a_datanode_that_stops_ends_its_uploads_first(lone):
    url = lone.location("CREATE", "/file", replication=1, blocksize=4 * MIB)
    with begin("PUT", url, f"Content-Length: {2 * len(DATA)}") as upload:
        upload.sendall(DATA)
        wait_until(lambda: lone.exists("/file") and lone.status("/file")["length"], "a block")
        lone.cluster.stop("dn0")
    assert not lone.exists("/file")
    # An upload that was paused for the next process would keep this one from ending.
    [log] = lone.cluster.directory.glob("dn0/logs/*.log")
    assert "writers wait" not in log.read_text()
