"""Makes a small stored cluster, which every later build must open.

    build/venv/bin/python -m scripts.stored_cluster tests/fixtures/NAME.tar.xz

Add one whenever a stored format changes, and never replace one.
"""

import argparse
import hashlib
import json
import re
import shutil
import socket
import subprocess
import tarfile
from pathlib import Path

from peer.client import Client, weft_driver
from peer.cluster import Cluster, wait_until
from peer.scratch import ROOT, WEFT, clean_environment, scratch_cluster

DATANODES = 3
DISKS = 2
MANIFEST = "manifest.json"
SEED = 1
OPEN_FILES = ("/open/synced", "/open/flushed")
DELETED_SINCE_PREPARING = "/deleted"
HISTORY = "/history"
ODD_NAMES = ("with space", "größe 文件 🙂", "*[a]?{b,c}", "<b>&\"'%2F", "-", "x" * 255)
# Over the size from which a replica has its own files, and small once compressed.
LARGE = b"".join(b"line %07d\n" % number for number in range(50)) * 500
ATTRIBUTES = "%F %b %o %r %u %g %a %X %Y"
MAX_BYTES = 300_000


def hdfs(cluster: Cluster, *words: object, stdin: bytes = b"") -> bytes:
    command = [str(WEFT), "--config", str(cluster.directory / "conf"), *map(str, words)]
    environment = clean_environment() | {"TZ": "UTC", "LC_ALL": "C.UTF-8"}
    return subprocess.check_output(command, input=stdin, env=environment, timeout=120)


def survey_history(cluster: Cluster) -> list[str]:
    questions = [
        ("dfs", "-count", "-q", "-s", HISTORY),
        ("dfs", "-count", "-u", "-t", "SSD,DISK", HISTORY),
        ("dfs", "-getfacl", "-R", f"{HISTORY}/.snapshot/*"),
        ("dfs", "-getfattr", "-R", "-d", f"{HISTORY}/.snapshot/*"),
        ("snapshotDiff", HISTORY, "first", "second"),
        ("snapshotDiff", HISTORY, "second", "."),
    ]
    return [line for words in questions for line in hdfs(cluster, *words).decode().splitlines()]


def survey(cluster: Cluster) -> dict[str, object]:
    """All that a client can learn of the namespace and its bytes."""
    has_history = HISTORY.encode() in hdfs(cluster, "lsSnapshottableDir")
    tops = ["/", f"{HISTORY}/.snapshot"] if has_history else ["/"]
    listing = hdfs(cluster, "dfs", "-ls", "-R", "-e", *tops).decode().splitlines()
    entries = {line[line.index("/") :]: line.split() for line in listing}
    patterns = {path: re.sub(r"([][*?{},\\])", r"\\\1", path) for path in entries}
    # Before reading, which moves the times of access.
    attributes = hdfs(cluster, "dfs", "-stat", ATTRIBUTES, *patterns.values()).decode().splitlines()
    paths = {}
    for (path, fields), line in zip(entries.items(), attributes, strict=True):
        paths[path] = {"attributes": line, "listed": " ".join(fields)}
        if not fields[0].startswith("d"):
            contents = hdfs(cluster, "dfs", "-cat", patterns[path])
            paths[path]["sha256"] = hashlib.sha256(contents).hexdigest()
    open_files = json.loads(hdfs(cluster, "dfsadmin", "-listOpenFiles", "--json"))["open_files"]
    policies = json.loads(hdfs(cluster, "ec", "-listPolicies", "--json"))["policies"]
    return {
        "paths": paths,
        "open": sorted(file["path"] for file in open_files),
        "enabled": sorted(policy["name"] for policy in policies if policy["state"] == "ENABLED"),
    } | ({"history": survey_history(cluster)} if has_history else {})


def write_closed_files(cluster: Cluster, client: Client) -> None:
    (added,) = client("add-policy", "rs", 2, 1, 1024)
    for policy in (added, "XOR-2-1-1024k"):
        client("enable-policy", policy)
    hdfs(cluster, "dfs", "-mkdir", "/striped", "/empty directory")
    hdfs(cluster, "ec", "-setPolicy", "-path", "/striped", "-policy", added)
    hdfs(cluster, "dfs", "-put", "-", "/large", stdin=LARGE)
    lengths = {"/empty": 0, "/packed": 1000, "/appended": 700, DELETED_SINCE_PREPARING: 900}
    lengths |= {f"/odd/{name}": 10 + number for number, name in enumerate(ODD_NAMES)}
    for path, length in lengths.items():
        client.put(path, "3", SEED, length)
    client.put("/striped/xor", "XOR-2-1-1024k", SEED, 3000)
    for path, layout in (("/truncated", "2"), ("/striped/groups", added)):
        client.create(path, layout, 4096)
        client("write", path, SEED, 10_000)
        client("close", path)
    assert client("truncate", "/truncated", 5000) == ["true"]
    for path in ("/appended", "/striped/groups"):
        client("append", path)
        client("write", path, SEED, 1500)
        client("close", path)
    lengths |= {"/appended": 2200, "/truncated": 5000, "/striped/groups": 11_500}
    assert {path: client.verify(path, SEED) for path in lengths} == lengths
    hdfs(cluster, "dfs", "-chown", "-R", "alice:staff", "/")
    hdfs(cluster, "dfs", "-chown", "bob:ops", "/packed")
    hdfs(cluster, "dfs", "-chmod", "1770", "/odd")
    hdfs(cluster, "dfs", "-touch", "-m", "-t", "20200229:123456", "/empty")


def make_history(cluster: Cluster, client: Client) -> None:
    for name in ("gone/file", "moved", "cut", "thinned"):
        client.put(f"{HISTORY}/{name}", "3", SEED, 800)
    for line in (
        "dfs -chown -R alice:staff @",
        "dfs -setfacl -m user:bob:rwx,default:group:ops:r-x @/gone",
        "dfs -setfattr -n user.state -v old @/moved",
        "storagepolicies -setStoragePolicy -path @ -policy HOT",
        "dfsadmin -setQuota 50 @",
        "dfsadmin -setSpaceQuota 1g -storageType SSD @",
        "dfsadmin -allowSnapshot @",
        "dfs -createSnapshot @ first",
        "dfs -rm -r -skipTrash @/gone",
        "dfs -mv @/moved @/renamed",
        "dfs -setfattr -n user.state -v new @/renamed",
        "dfs -createSnapshot @ second",
        "dfs -truncate -w 300 @/cut",
        "dfs -setrep 2 @/thinned",
    ):
        hdfs(cluster, *line.replace("@", HISTORY).split())


def balance_disks(cluster: Cluster) -> None:
    """On disks of 8 MiB, one large replica is reason enough."""
    reserved = shutil.disk_usage(cluster.directory).total - (8 << 20)
    cluster.configure("dn0", {"dfs.datanode.du.reserved": str(reserved)})
    restart_datanodes(cluster)
    hdfs(cluster, "diskbalancer", "-run", cluster.address("dn0", "rpc"), "-thresholdPercentage", 1)
    cluster.configure("dn0", {"dfs.datanode.du.reserved": "0"})


def restart_datanodes(cluster: Cluster) -> None:
    cluster.stop(*cluster.datanodes)
    cluster.start(*cluster.datanodes)
    cluster.wait_until_ready()
    wait_until(lambda: b"HEALTHY" in hdfs(cluster, "fsck", "/"), "the reports")


def leave_work_unfinished(cluster: Cluster, client: Client) -> None:
    """The journal alone has these edits, and the DataNodes keep these bytes in logs and slots."""
    hdfs(cluster, "dfs", "-rm", "-skipTrash", DELETED_SINCE_PREPARING)
    hdfs(cluster, "dfs", "-mv", "/empty directory", "/renamed directory")
    # During the upgrade, this copies a block.
    client("append", "/appended")
    client("write", "/appended", SEED, 100)
    client("close", "/appended")
    for path, flush in zip(OPEN_FILES, ("hsync", "hflush"), strict=True):
        client.create(path, "3")
        client("flushes", path, SEED, flush, 4)
    hdfs(cluster, "dfs", "-chown", "-R", "alice:staff", "/open")


def fill(cluster: Cluster) -> None:
    with weft_driver() as driver:
        client = Client(driver, cluster)
        write_closed_files(cluster, client)
        make_history(cluster, client)
        hdfs(cluster, "dfsadmin", "-saveNamespace")
        hdfs(cluster, "dfsadmin", "-rollingUpgrade", "prepare")
        balance_disks(cluster)
        # The scanners have found the replicas since the first restart, and now store their place.
        restart_datanodes(cluster)
        leave_work_unfinished(cluster, client)
        manifest = json.dumps(survey(cluster), indent=1)
        cluster.kill(*cluster.namenodes, *cluster.datanodes)
    # A plan knows its disks by id, and only shows their paths.
    for plan in cluster.directory.glob("dn*/disk*/disk-balancer-plan"):
        plan.write_text(plan.read_text().replace(str(cluster.directory), "/data"))
    (cluster.directory / MANIFEST).write_text(manifest)


def pack(directory: Path, archive: Path) -> None:
    # A very short host name would turn up in random bytes.
    private = [text for text in (str(directory), str(ROOT), socket.gethostname()) if len(text) > 4]

    def without_traces(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        file = directory / member.name
        if file.name in ("ballast", "in_use.lock"):
            return None
        if file.is_file() and any(text.encode() in file.read_bytes() for text in private):
            raise SystemExit(f"{member.name} names this machine, by one of {private}")
        member.uid = member.gid = member.mtime = 0
        member.uname = member.gname = ""
        return member

    draft = directory / archive.name
    with tarfile.open(draft, "w:xz") as packed:
        for pattern in (MANIFEST, "nn*/name", "dn*/disk*"):
            for top in sorted(directory.glob(pattern)):
                packed.add(top, str(top.relative_to(directory)), filter=without_traces)
    if draft.stat().st_size > MAX_BYTES:
        raise SystemExit(f"it would take {draft.stat().st_size} bytes, of {MAX_BYTES} allowed")
    with archive.open("xb") as out:
        out.write(draft.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("archive", type=Path)
    archive = parser.parse_args().archive
    if archive.exists():
        raise SystemExit(f"{archive} exists; later builds must go on opening it as it is")
    settings = {"dfs.namenode.fs-limits.min-block-size": "1024"}
    with scratch_cluster(datanodes=DATANODES, disks=DISKS, settings=settings) as cluster:
        fill(cluster)
        pack(cluster.directory, archive)


if __name__ == "__main__":
    main()
