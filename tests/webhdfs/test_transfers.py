"""The second step: bytes to and from DataNodes."""

import http.client
import select
import socket
import subprocess
from contextlib import closing
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest

from peer.cluster import wait_until
from tests.webhdfs.web import DATA, MIB, ODD_NAMES, SECONDS, begin, finish, send, target_of


def pieces(data, size):
    return (data[start : start + size] for start in range(0, len(data), size))


@pytest.mark.parametrize("policy", [None, "RS-6-3-1024k"])
@pytest.mark.parametrize("chunked", [False, True])
def test_bytes_come_back_as_they_were_sent(hdfs, web, folder, policy, chunked):
    if policy:
        web("SETECPOLICY", folder, ecpolicy=policy)
    path, whole = f"{folder}/file", DATA + b"more"
    web("CREATE", path, pieces(DATA, 33333) if chunked else DATA, blocksize=MIB)
    assert not web.is_open(path)
    web("APPEND", path, pieces(b"more", 1) if chunked else b"more")
    assert web.status(path).get("ecPolicy") == policy
    assert hdfs("dfs", "-cat", path, text=False) == whole
    assert web("OPEN", path) == whole
    for offset, length in [(0, 0), (5, 1), (MIB - 3, 9), (MIB + 1, 5 * MIB), (len(DATA), 99)]:
        assert web("OPEN", path, offset=offset, length=length) == whole[offset : offset + length]
    checksum = web("GETFILECHECKSUM", path)["FileChecksum"]
    digits = checksum["bytes"][: 2 * checksum["length"]]
    assert hdfs("dfs", "-checksum", path).split()[1:3] == [checksum["algorithm"], digits]


def test_curl_follows_the_redirects(web, folder, tmp_path):
    (tmp_path / "source").write_bytes(DATA)
    curl = ["curl", "--silent", "--fail", "--location", "--noproxy", "*"]
    path = f"{folder}/file"
    subprocess.run([*curl, "-T", tmp_path / "source", web.url("CREATE", path)], check=True)
    assert subprocess.check_output([*curl, web.url("OPEN", path)]) == DATA


def test_any_name_makes_the_round_trip(hdfs, web, folder):
    names = [*ODD_NAMES, "a;b=c"]
    for name in names:
        created = web.ask("CREATE", f"{folder}/{name}", name.encode())
        assert created.status == 201
        assert created.headers["Location"].isascii()
        assert web("OPEN", f"{folder}/{name}") == name.encode()
    assert sorted(web.names(folder)) == sorted(names)
    assert hdfs("dfs", "-cat", f"{folder}/a+b", f"{folder}/%2F%41") == "a+b%2F%41"
    # As Java's client sends them.
    with begin("GET", web.url("GETFILESTATUS", f"{folder}/X").replace("/X", "/é日本😀")) as raw:
        assert finish(raw).status == 200


def test_one_connection_takes_upload_after_download(web, folder):
    path = f"{folder}/file"
    create = web.location("CREATE", path, overwrite="true")
    with closing(http.client.HTTPConnection(urlsplit(create).netloc, timeout=SECONDS)) as kept:
        kept.connect()
        first = kept.sock
        for body in (b"one", iter([b"t", b"wo"]), b""):
            kept.request("PUT", target_of(create), body)
            assert kept.getresponse().read() == b""
            kept.request("GET", target_of(create).replace("op=CREATE", "op=OPEN"))
            assert kept.getresponse().read() == (body if isinstance(body, bytes) else b"two")
        assert kept.sock is first


def test_a_body_is_asked_for_only_once_it_can_be_stored(web, folder):
    url = web.location("CREATE", f"{folder}/file")
    head = ("Content-Length: 2", "Expect: 100-continue")
    with begin("PUT", url, *head) as upload:
        assert upload.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        upload.sendall(b"hi")
        assert finish(upload).status == 201
    with begin("PUT", url, *head) as again:
        assert again.recv(100).startswith(b"HTTP/1.1 403 ")
    # A client that sends it all regardless still hears why.
    assert send("PUT", url, DATA * 4).failure == (403, "FileAlreadyExistsException")
    assert web("OPEN", f"{folder}/file") == b"hi"


def test_a_datanode_ignores_the_namenode_that_a_request_names(web, folder):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        named = {"namenoderpcaddress": f"127.0.0.1:{stranger.getsockname()[1]}"}
        on_datanode = replace(web, daemon="dn0")
        on_datanode("CREATE", f"{folder}/file", b"here", **named)
        assert on_datanode("OPEN", f"{folder}/file", **named) == b"here"
        passed_on = parse_qs(urlsplit(web.location("OPEN", f"{folder}/file", **named)).query)
        assert passed_on["namenoderpcaddress"] == [web.cluster.address("nn0", "rpc")]
        assert select.select([stranger], [], [], 0)[0] == []


def test_excluded_datanodes_are_passed_over(web, folder):
    path = f"{folder}/file"
    web("CREATE", path, b"x")
    *others, last = web.cluster.datanodes
    for kind in ("http", "data"):
        excluded = ",".join(web.cluster.address(name, kind) for name in others)
        for op in ("OPEN", "CREATE"):
            port = urlsplit(web.location(op, path, excludedatanodes=excluded)).port
            assert web.cluster.address(last, "http").endswith(f":{port}")
    assert "Failed to find datanode" in web.ask("OPEN", path, excludedatanodes="127.0.0.1").message


def test_a_stored_page_is_only_ever_a_download(web, folder):
    web("CREATE", f"{folder}/page.html", b"<script>alert(1)</script>")
    headers = web.ask("OPEN", f"{folder}/page.html").headers
    assert headers.get_all("Content-Type") == ["application/octet-stream"]
    assert headers["Content-Disposition"] == "attachment"
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert "Access-Control-Allow-Origin" not in headers


def test_another_origins_page_changes_nothing(web, folder):
    path = f"{folder}/file"
    web("CREATE", path, b"whole")
    for url in (web.url("TRUNCATE", path, newlength=0), web.location("APPEND", path)):
        refused = send("POST", url, b"x", {"Origin": "http://elsewhere.invalid"})
        assert refused.failure == (403, "AccessControlException")
    assert web("OPEN", path) == b"whole"


def test_more_users_than_a_datanode_keeps_clients_for(web, folder):
    web("SETPERMISSION", folder, permission="777")
    first = replace(web, user="first", daemon="dn1")
    with begin("PUT", first.url("CREATE", f"{folder}/slow"), "Content-Length: 2") as slow:
        wait_until(lambda: web.exists(f"{folder}/slow"), "the file")
        for number in range(70):
            replace(first, user=f"user{number}")("CREATE", f"{folder}/{number}", b"")
            assert web.status(f"{folder}/{number}")["owner"] == f"user{number}"
        slow.sendall(b"ok")
        assert finish(slow).status == 201
    assert first("OPEN", f"{folder}/slow") == b"ok"
