"""The same commands through Hadoop's FsShell and through `hdfs dfs`, each on a cluster of its own,
must print the same, exit alike, and leave the same files."""

import base64
import json
import re
import shlex
import shutil
from dataclasses import dataclass

import pytest

from peer.client import Client, java_driver
from peer.cluster import APACHE
from peer.scratch import WEFT, scratch_cluster
from tests.conftest import Hdfs
from tests.interop.conftest import JAVA_CLIENT

SITE = {"dfs.replication": "1"}
# Hadoop writes these through its logger, or words them itself.
NOT_COMPARED = re.compile(
    r"^(Moved: |Left |Did you mean |\w+ trash checkpoint: ).*\n|^Usage: (.|\n)*", re.M
)
# Times since 2024 come from the clock. The scripts set only earlier ones.
VARYING = re.compile(
    r"20(2[4-9]|[3-9]\d)-\d\d-\d\d \d\d:\d\d(:\d\d)?|(?<=[a-z/])\d{12,13}(-\d+)?\b"
)

LOCAL_FILES = {
    "tree/a.txt": b"alpha\n",
    "tree/B.log": b"".join(b"line %d\n" % n for n in range(400)),
    "tree/empty": b"",
    "tree/sub/c.txt": b"gamma",
    "tree/sub/deep/é d": b"delta",
    "other/a.txt": b"another",
    "one": b"one\n",
}

# `$L` is a local folder and `$U` the cluster's URI. A line that starts with `bob:` runs as that
# user. Each script starts with /t, a copy of $L/tree.
SCRIPTS = {
    "listing": """
        -touch -t 20200102:030405 /t/a.txt /t/empty
        -touch -t 20210102:030405 /t/B.log
        -touch -t 20190102:030405 /t/sub
        -ls /t /t/a.txt /none '/t/none*'
        -ls -R -h /t
        -lsr /t/sub
        -ls -t /t
        -ls -S -r /t
        -ls -u -e /t/a.txt /t/B.log
        -ls -C -d '/t/*' '/t/{sub/c,a}.txt' '/t/[^a]*' '/t/?.txt' /t/sub/../a.txt $U/t/sub/
        -ls -q -C /t/sub/deep
        -ls -C file://$L/tree/sub
        -ls
        -ls -z
        ls
        -nothing
        -stat '%n %b %F %a %A %u %g %r %o %y %x %%' /t/a.txt /t/sub /none
        -stat %n
        -du /t /none
        -du -s -h -v -x /t '/t/*.log'
        -dus /t
        -df /none
        -count /t /t/a.txt /none
        -count -v -q -h -e /t /t/B.log
        -count -v -q /
        -count -v -s -x /t
        -count -v -q -x /t
        -count
        -find /t
        -find /t /none -name '*.txt'
        -find /t -iname 'b.{LOG,txt}' -print0
        -find /t -name '[a-c]*' -a -print -and -name '*.txt' -print
        -find -L /t/sub -print -name x
        -find /t -size 1
        -test -e /t
        -test -e /none
        -test -e '/none*'
        -test -d /t
        -test -d '/t/*'
        -test -f /t
        -test -f /t/empty
        -test -s /t/empty
        -test -s /t/a.txt
        -test -z /t/empty
        -test -z /t/a.txt
        -test -f file://$L/one
        bob: -test -r /t/a.txt
        bob: -test -w /t/a.txt
        -test /t
        -test -d -e /t
        -test -e /t /t
    """,
    "reading": """
        -cat /t/a.txt /t /none '/t/sub/*.txt'
        -cat -ignoreCrc /t/a.txt file://$L/one
        -text /t/a.txt /t/empty /t/sub
        -head /t/B.log
        -head /t/a.txt
        -head /t
        -head '/t/a*'
        -tail /t/B.log
        -tail /none
        -tail /t/a.txt /t/B.log
        -checksum -v /t/B.log /t/empty /t/sub
        -get /t $L/out
        -get /t $L/out
        -get /t/a.txt $L/one
        -get -f /t/a.txt $L/one
        -copyToLocal -t 3 -q 5 -ignoreCrc '/t/*.*' $L/other
        -get /t/a.txt /t/B.log $L/none
        -get /t/a.txt /t/B.log $L/one
        -get /t/a.txt $L/none/a
        -get -crc /t/B.log /t/empty $L/tree/sub
        -getmerge /t $L/merged
        -getmerge -nl /t /t/sub/c.txt $L/new/merged-nl
        -getmerge -nl -skip-empty-file '/t/*' $L/merged-skip
        -getmerge /t /none $L/unmerged
        -getmerge /t $L/tree
        -moveToLocal /t $L
    """,
    "copying": """
        -put $L/one $L/none $L/other /t
        -put $L/one /t
        -put -f $L/other/a.txt /t
        -put $L/tree/a.txt $L/other/a.txt /t/sub
        -put $L/one $L/one /t/a.txt
        -put $L/one $L/one /none
        -put $L/one /none/one
        -put $L/one '/t/*'
        -put $L/other /t/a.txt
        -copyFromLocal -l -d -t 2 -q 9 $L/tree /t/again
        -put
        -cp /t/a.txt /t/copy
        -cp /t/a.txt /t/copy
        -cp -f /t/B.log /t/copy
        -cp -f /t/copy /t/copy
        -cp /t/sub /t/sub2
        -cp /t/sub /t/sub2
        -cp /t/sub /t/sub/deep
        -cp /t/sub /t
        -cp -t 4 -d '/t/*.txt' /none '/none*' /t/sub2/deep
        -cp file://$L/one /t/local
        -cp /t/a.txt
        -touch -t 20200102:030405 /t/sub /t/sub/c.txt
        -chmod 700 /t/sub /t/sub/c.txt
        -chown ann:team /t/sub/c.txt
        -cp -p /t/sub /t/kept
        -cp -pt /t/sub/c.txt /t/times
        -cp -pop /t/sub/c.txt /t/rights
        -appendToFile $L/one $L/one /t/a.txt
        -appendToFile -n $L/one /t/appended
        -appendToFile /t/a.txt
        -mkdir /t/dots
        -put $L/other/. $L/tree/sub/deep/.. /t/dots
        -moveFromLocal -f $L/other /t
        -get -crc /t/sub $L/summed
        -get -f /t/a.txt $L/summed/c.txt
        -put $L/summed /t
        -moveFromLocal $L/summed/deep /t/moved-deep
        -moveFromLocal $L/other /t/moved
        -moveFromLocal $L/one /t/a.txt
        -moveFromLocal -f $L/one /t/a.txt
        -cat /t/a.txt /t/copy /t/sub/a.txt /t/appended
    """,
    "namespace": """
        -mkdir /t/new /t/new2 /t/sub /t/a.txt /none/x
        -mkdir -p /t/x/y /t/sub
        -mv /t/a.txt /t/new
        -mv /t/B.log /t/empty
        -mv /t/B.log /t/empty /none /t/new
        -mv /t/sub /t/sub/deep
        -mv /t/sub /t
        -mv /t/sub /none/x
        -touchz /t/z /t/new/empty /t/new/a.txt /t/sub /none/z
        -touch /t/u /none/u
        -touch -c /t/not
        -touch -m -t 20200102:030405 /t/u
        -touch -a /t/u -t 20180102:030405
        -touch -t soon /t/u
        -stat '%x %y' /t/u
        -setrep 2 /t/sub /none
        -setrep 0 /t
        -setrep -R -w 1 /t/sub/c.txt
        -truncate -w 3 /t/new/a.txt
        -truncate 30 /t/new/a.txt /t/new/B.log
        -truncate 0 /t/sub
        -cp /t/new/a.txt /t/new/a2
        -concat /t/new/B.log /t/new/a.txt /t/new/a2
        -concat /t/new/B.log /t/none /t/z
        -tail /t/new/B.log
        -rmdir /t/new2 /t/x /t/z /none
        -rmdir --ignore-fail-on-non-empty /t/x
        -rm /t/z /t/x /none '/none*' '/t/new/*'
        -rm -f /none '/none*'
        -rm -r -safely /t/x
        -rmr /t/new
    """,
    "permissions": """
        -chmod 640 /t/a.txt /none
        -chmod 1777 /t/sub
        -chmod -R g+w,o-rx /t/sub
        -chmod -w /t/empty
        -chmod a+X /t/B.log /t/sub/deep
        -chmod u=rwx,u-r,go=X /t/sub/c.txt
        -chmod +t /t/sub/deep
        -chmod 0750 /t/sub
        -ls -R /t
        -chmod 77 /t
        -chmod 2755 /t
        -chmod u+q /t
        -chmod u= /t
        -chmod 755
        -chown -R bob /t/sub
        -chown :team /t/a.txt
        -chown ann:team /t/B.log /none
        -chown ann: /t/empty
        -chown : /t
        -chown 'a b' /t
        -chgrp -R crew /t/sub/deep
        -chgrp a:b /t
        bob: -chown bob /t/sub
        bob: -chmod 700 /t/sub
        bob: -mkdir /t/new
        bob: -rm /t/a.txt
        bob: -cat /t/a.txt
    """,
    "odd-paths": """
        -ls /t/a.txt/x /t//sub/ /t/./a.txt /t/a.txt/
        -test -e /t/a.txt/x
        -rm -f /t/a.txt/x
        -mkdir -p /t/a.txt/x
        -touchz '/t/a b' '/t/50%25' '/t/\\*' /t/-x
        -ls -C '/t/\\*' '/t/a b' '/t/*%*' '/t/{a,b{c,}}*'
        $HOME -mkdir -p in/deep
        $HOME -put $L/one
        $HOME -cp one in/
        $HOME -ls -R
        $HOME -ls -d . .. 'in/*' ./one
        $HOME -du
        $HOME -count . in
        $HOME -find -name one
        $HOME -mv in/one ..
        $HOME -rm -- one
        -chmod 700 /t/sub
        -chmod 600 /t/a.txt
        bob: -ls -R /t
        bob: -ls '/t/*/c*'
        bob: -cat /t/a.txt
        bob: -du /t
        bob: -test -e /t/sub/c.txt
        bob: -put $L/one /t
        bob: -chmod 777 /t/a.txt
        bob: -chown bob /t/a.txt
    """,
    "trash": """
        $HOME -expunge
        $TRASH -rm /t/a.txt /t/empty /t/sub
        -put $L/one /t/a.txt
        $TRASH -rm -r /t/a.txt /t/sub
        $TRASH -rm -skipTrash /t/B.log
        -ls -R /t/home
        $TRASH -mkdir .Trash/200102030405 .Trash/2001020304 .Trash/stranger
        $TRASH -expunge
        $TRASH -ls -C .Trash
        $TRASH -touchz file
        $TRASH -rm file
        $TRASH -expunge -immediate -fs $U
    """,
}
HOME = "-D dfs.user.home.dir.prefix=/t/home"
TRASH = "$HOME -D fs.trash.interval=60"

AVRO_SCHEMA = {
    "type": "record",
    "name": "Event",
    "namespace": "org.example",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "text", "type": ["null", "string"]},
        {"name": "numbers", "type": {"type": "array", "items": ["int", "float", "double"]}},
        {"name": "flags", "type": {"type": "map", "values": "boolean"}},
        {"name": "raw", "type": "bytes"},
        {"name": "kind", "type": {"type": "enum", "name": "Kind", "symbols": ["ON", "OFF"]}},
        {"name": "code", "type": {"type": "fixed", "name": "Code", "size": 2}},
        {"name": "next", "type": ["null", "Event"]},
    ],
}
PLAIN_EVENT = {"id": 0, "text": None, "numbers": [], "flags": {}, "raw": "", "kind": "ON"}
PLAIN_EVENT |= {"code": "ab", "next": None}
FULL_EVENT = PLAIN_EVENT | {
    "id": -(2**40),
    "text": {"string": 'é "quoted"\n'},
    "numbers": [{"int": 7}, {"float": 1.5}, {"double": 0.1}, {"double": 1e10}],
    "flags": {"a": True},
    "raw": "\0\xff",
    "kind": "OFF",
    "next": {"org.example.Event": PLAIN_EVENT},
}


@dataclass
class Side:
    """A shell on its cluster."""

    java: Client
    is_ours: bool

    def run(self, words, user=""):
        if self.is_ours:
            env = {"HADOOP_USER_NAME": user} if user else {}
            done = Hdfs(self.java.cluster).run("dfs", *words, env=env)
            return done.returncode, done.stdout, done.stderr
        status, *streams = self.java.as_user(user)("shell", *words)
        return int(status), *(base64.b64decode(stream).decode() for stream in streams)

    def transcript(self, script, local):
        uri = f"hdfs://{self.java.cluster.address('nn0', 'rpc')}"
        shutil.rmtree(local)
        for name, contents in LOCAL_FILES.items():
            (local / name).parent.mkdir(parents=True, exist_ok=True)
            (local / name).write_bytes(contents)
        self.run(["-rm", "-r", "-f", "/t"])
        lines = []
        for line in ["-put $L/tree /t", *script.strip().splitlines(), "-ls -R /t"]:
            command = line.strip().removeprefix("bob: ")
            user = "" if command == line.strip() else "bob"
            for name, value in {"$TRASH": TRASH, "$HOME": HOME, "$L": local, "$U": uri}.items():
                command = command.replace(name, str(value))
            status, out, err = self.run(shlex.split(command), user)
            # Whether -truncate has to wait is up to the cluster.
            out = re.sub(r"^Waiting for \S+ \.{3}\n", "", out)
            text = f"exit {status}\n{out}-- stderr\n{NOT_COMPARED.sub('', err)}"
            lines.append(f"{line.strip()}: {VARYING.sub('TIME', text).replace(uri, '$U')}")
        # Hadoop's -getmerge also writes checksums, unasked.
        files = (path for path in sorted(local.rglob("*")) if not path.match(".merged*.crc"))
        return lines + [f"{path}: {path.is_dir() or path.read_bytes()!r}" for path in files]


@pytest.fixture(scope="module")
def java():
    with java_driver(JAVA_CLIENT, quiet=True) as driver:
        yield driver


@pytest.fixture(scope="module")
def ours(java):
    with scratch_cluster(datanodes=1, settings=SITE) as cluster:
        yield Side(Client(java, cluster), is_ours=True)


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(WEFT, id="weft"),
        pytest.param(APACHE, id="apache", marks=pytest.mark.slow),
    ],
)
def hadoop(request, java):
    with scratch_cluster(request.param, datanodes=1, settings=SITE) as cluster:
        yield Side(Client(java, cluster), is_ours=False)


def differences(expected, actual):
    pairs = zip(expected, actual, strict=False)
    found = [f"Hadoop: {first}\nWeft:   {second}" for first, second in pairs if first != second]
    return found + ([] if len(expected) == len(actual) else ["the local files differ in number"])


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_runs_as_it_does_in_hadoop(hadoop, ours, tmp_path, name):
    expected = hadoop.transcript(SCRIPTS[name], tmp_path)
    assert expected[0].startswith("-put $L/tree /t: exit 0")
    found = differences(expected, ours.transcript(SCRIPTS[name], tmp_path))
    assert not found, "\n".join(found)


def check_same(ours, *words):
    expected = Side(ours.java, is_ours=False).run(words)
    assert expected[0] == 0, expected[2]
    assert ours.run(words) == expected
    return expected[1]


def test_df_has_hadoops_columns(ours):
    """Figures change from one moment to the next, and with them the widths of the columns."""
    tables = [Side(ours.java, is_ours).run(["-df"])[1] for is_ours in (False, True)]
    assert len({re.sub(r"\d+", "0", " ".join(table.split())) for table in tables}) == 1
    for table in tables:
        ends = [[word.end() for word in re.finditer(r"\S+", line)] for line in table.splitlines()]
        assert table.startswith("Filesystem ")
        assert ends[0][1:] == ends[1][1:]


@pytest.mark.parametrize("extension", ["gz", "bz2", "deflate", "snappy"])
def test_text_decompresses_what_hadoop_compressed(ours, extension):
    for lines in (0, 100_000):
        path = f"/compressed/{lines}.{extension}"
        ours.java("write-compressed", path, lines)
        assert ours.run(["-text", path]) == (0, "a line\n" * lines, "")


@pytest.mark.parametrize(
    "form",
    [
        "NONE default text bytes",
        "NONE default null md5",
        "RECORD default int text",
        "RECORD bzip2 boolean byte",
        "RECORD snappy float double",
        "BLOCK default vint vlong",
        "BLOCK gzip short text",
        "BLOCK bzip2 long null",
        "BLOCK snappy text long",
    ],
)
def test_text_shows_a_sequence_file_as_hadoop_does(ours, form):
    path = "/sequence/" + form.replace(" ", "-")
    ours.java("write-sequence", path, *form.split())
    assert check_same(ours, "-text", path).count("\n") == 300


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy"])
def test_text_shows_an_avro_file_as_hadoop_does(ours, tmp_path, codec):
    for events in ([], [FULL_EVENT, PLAIN_EVENT, FULL_EVENT]):
        path = f"/avro/{codec}-{len(events)}"
        ours.java("write-avro", path, codec, *map(json.dumps, [AVRO_SCHEMA, *events]))
        # Hadoop's reader ignores the default file system that it was given.
        uri = f"hdfs://{ours.java.cluster.address('nn0', 'rpc')}{path}"
        assert list(map(json.loads, check_same(ours, "-text", uri).splitlines())) == events

    ours.run(["-get", path, tmp_path / "whole"])
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:-30])
    status, _, error = ours.run(["-text", f"file://{tmp_path}/cut"])
    assert (status, "Cannot be read as Avro" in error) == (1, True)
