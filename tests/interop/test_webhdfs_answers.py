"""The same WebHDFS requests, valid and invalid, get the same answers from Weft and Apache HDFS."""

import getpass
import random
from dataclasses import replace

import pytest

from peer.cluster import wait_until
from tests.interop.layouts import BUILT_IN
from tests.webhdfs.web import ODD_NAMES, Web

MIB = 1 << 20
DATA = random.Random(1).randbytes(MIB + 1000)
# Only the type of these is compared.
VARYING = """accessTime modificationTime access_time modification_time fileId dirId blockId
    blockPoolId generationStamp capacity used remaining message Location names topologyPaths hosts
    locations writePacketSize fileBufferSize""".split()  # noqa: SIM905


def steady(value, key=""):
    if key in VARYING:
        return type(value).__name__
    if isinstance(value, dict):
        return {name: steady(inner, name) for name, inner in value.items()}
    return [steady(inner) for inner in value] if isinstance(value, list) else value


def reading(ask):
    ask("CREATE", "/file", DATA, blocksize=MIB, replication=2)
    ask("CREATE", "/empty", b"")
    ask("MKDIRS", "/dir/inner")
    for path in ("/file", "/empty", "/dir", "/dir/", "/missing", "/file/below"):
        for op in (
            *("GETFILESTATUS", "GETFILELINKSTATUS", "LISTSTATUS", "LISTSTATUS_BATCH", "OPEN"),
            *("GETCONTENTSUMMARY", "GETQUOTAUSAGE", "GETFILECHECKSUM", "GETFILEBLOCKLOCATIONS"),
            *("GET_BLOCK_LOCATIONS", "GETACLSTATUS", "GETXATTRS", "LISTXATTRS", "GETECPOLICY"),
            *("GETSTORAGEPOLICY", "GETTRASHROOT", "GETLINKTARGET"),
        ):
            ask(op, path, encoding="text")
    for offset in (0, 5, MIB, len(DATA) - 1, len(DATA), -1, "x"):
        ask("OPEN", "/file", offset=offset, length=7)
    for length in (0, -1, 2 * MIB):
        ask("OPEN", "/file", length=length)
    ask("OPEN", "/file", noredirect="true")
    ask("OPEN", "/file", noredirect="perhaps")
    ask("LISTSTATUS_BATCH", "", startafter="dir")
    ask("GETFILEBLOCKLOCATIONS", "/file", offset=MIB, length=1)
    for op in ("GETHOMEDIRECTORY", "GETSERVERDEFAULTS", "GETSTATUS", "GETDELEGATIONTOKEN"):
        ask(op, "", user="ann")
    ask("GETALLSTORAGEPOLICY", "")
    ask("getfilestatus", "/file")
    for op, method in [("NONSENSE", "GET"), ("MKDIRS", "GET"), ("OPEN", "DELETE")]:
        ask(op, "/file", method=method)


def writing(ask):
    for parameters in [
        {},
        {"overwrite": "TRUE", "permission": "600", "replication": 1},
        {"overwrite": "yes"},
        {"createflag": "create,overwrite", "permission": "1777"},
        {"createflag": "nonsense"},
        {},
        *({"permission": mode} for mode in ("888", "2000")),
        *({"replication": count, "overwrite": "true"} for count in (0, 600, 40000)),
        *({"blocksize": size, "overwrite": "true"} for size in (0, 512)),
    ]:
        ask("CREATE", "/file", b"text", **parameters)
        ask("GETFILESTATUS", "/file")
    ask("CREATE", "/absent", b"", createflag="overwrite")
    ask("CREATE", "/no/parent", b"", createparent="false")
    for path in ("/new/parent", "/new", "/file/below", "/a:b"):
        ask("CREATE", path, b"x")
        ask("APPEND", path, b"y")
        ask("MKDIRS", path)
    ask("APPEND", "/missing", b"x")
    ask("APPEND", "/file", iter([b"chunk", b"ed"]))
    for sources in ("", "{root}/missing", "{root}/file", "{root}/second"):
        ask("CREATE", "/second", b"2")
        ask("CONCAT", "/file", sources=sources)
    ask("OPEN", "/file")
    for length in (99, -1, "", 0):
        ask("TRUNCATE", "/file", newlength=length)
    for destination in ("", "relative", "{root}/no/parent", "{root}/new/", "{root}/again"):
        ask("RENAME", "/file", destination=destination)
    for options in ("NONE", "nonsense", "OVERWRITE"):
        ask("RENAME", "/new/file", destination="{root}/new/parent", renameoptions=options)
    for recursive in ("false", "maybe", "true", "true"):
        ask("DELETE", "/new", recursive=recursive)
    ask("LISTSTATUS", "")


def odd_names(ask):
    for name in ODD_NAMES:
        ask("MKDIRS", f"/{name}")
        ask("CREATE", f"/{name}/{name}", name.encode())
        ask("RENAME", f"/{name}/{name}", destination=f"{{root}}/{name}/{name}2")
        ask("OPEN", f"/{name}/{name}2")
        ask("LISTSTATUS", f"/{name}")
    ask("LISTSTATUS", "")


def attributes(ask):
    ask("MKDIRS", "/dir", permission="750")
    ask("CREATE", "/file", b"x")
    for path in ("/file", "/dir", "/missing"):
        ask("SETOWNER", path, owner="ann", group="staff")
        ask("SETOWNER", path)
        ask("SETTIMES", path, modificationtime=5)
        ask("SETTIMES", path, accesstime=-2)
        ask("SETREPLICATION", path, replication=2)
        ask("SETPERMISSION", path, permission="1640", user="ann")
        ask("SETPERMISSION", path, user="bob")
        for action in ("r--", "rwx", "wr-", ""):
            ask("CHECKACCESS", path, fsaction=action, user="ann")
        ask("OPEN", path, user="bob")
        ask("GETFILESTATUS", path)
    ask("CREATE", "/denied", b"x", user="bob")
    for op, spec in [
        ("MODIFYACLENTRIES", "user:bob:r-x,default:group:staff:rwx"),
        ("MODIFYACLENTRIES", "user:bob"),
        ("MODIFYACLENTRIES", ""),
        ("SETACL", "user:bob:rwx"),
        ("REMOVEACLENTRIES", "user:bob:"),
        ("REMOVEDEFAULTACL", ""),
        ("SETACL", "user::rwx,user:cy:r--,group::r--,other::---"),
        ("REMOVEACL", ""),
    ]:
        ask(op, "/dir", aclspec=spec)
        ask("GETACLSTATUS", "/dir")
        ask("CREATE", "/dir/f", b"", overwrite="true", permission="644", unmaskedpermission="666")
        ask("MKDIRS", "/dir/d", permission="755", unmaskedpermission="777")
        ask("LISTSTATUS", "/dir")
    for name, value, flag in [
        ("user.a", "text", "CREATE"),
        ("user.a", "again", "CREATE"),
        ("user.b", "0x6162", "REPLACE"),
        ("user.b", "0x6162", "CREATE,REPLACE"),
        ("user.c", "0sYWJj", "create"),
        ("user.d", "", "CREATE"),
        ("user.e", "x", ""),
        ("nospace", "x", "CREATE"),
    ]:
        ask("SETXATTR", "/file", xattr_name=name, xattr_value=value, flag=flag)
    for encoding in ("text", "HEX", "base64", "morse"):
        ask("GETXATTRS", "/file", encoding=encoding)
    for names in (["user.c", "user.a"], "user.z"):
        ask("GETXATTRS", "/file", xattr_name=names, encoding="text")
    for _ in range(2):
        ask("REMOVEXATTR", "/file", xattr_name="user.a")
    ask("LISTXATTRS", "/file")


def policies_and_quotas(ask):
    ask("MKDIRS", "/dir")
    for name in ("", "nonsense", "RS-6-3-1024k"):
        ask("ENABLEECPOLICY", "", ecpolicy=name)
        ask("SETECPOLICY", "/dir", ecpolicy=name)
    ask("DISABLEECPOLICY", "", ecpolicy="nonsense")
    ask("CREATE", "/dir/striped", DATA)
    for op in ("GETECPOLICY", "GETFILESTATUS", "OPEN", "GETFILECHECKSUM", "GETCONTENTSUMMARY"):
        ask(op, "/dir/striped")
    for _ in range(2):
        ask("UNSETECPOLICY", "/dir")
    ask("MKDIRS", "/limited")
    for name in ("", "nonsense", "COLD"):
        ask("SETSTORAGEPOLICY", "/limited", storagepolicy=name)
        ask("GETSTORAGEPOLICY", "/limited")
    ask("LISTSTATUS", "")
    ask("UNSETSTORAGEPOLICY", "/limited")
    for quota in (-2, 0, 2):
        ask("SETQUOTA", "/limited", namespacequota=quota, storagespacequota=1 << 40)
    for kind in ("", "TAPE", "ssd"):
        ask("SETQUOTABYSTORAGETYPE", "/limited", storagetype=kind, storagespacequota=99)
    ask("MKDIRS", "/limited/one")
    ask("MKDIRS", "/limited/two")
    ask("CREATE", "/limited/three", b"")
    ask("GETQUOTAUSAGE", "/limited")
    ask("GETCONTENTSUMMARY", "/limited")


def snapshots(ask):
    for name in ("kept", "moved", "gone"):
        ask("CREATE", f"/dir/{name}", name.encode())
    ask("CREATESNAPSHOT", "/dir", snapshotname="early")
    ask("ALLOWSNAPSHOT", "/dir")
    for _ in range(2):
        ask("CREATESNAPSHOT", "/dir", snapshotname="first")
    ask("DELETE", "/dir/gone")
    ask("RENAME", "/dir/moved", destination="{root}/dir/there")
    ask("MKDIRS", "/dir/made")
    ask("CREATESNAPSHOT", "/dir", snapshotname="next")
    for old in ("", "missing", "next"):
        ask("RENAMESNAPSHOT", "/dir", oldsnapshotname=old, snapshotname="second")
    for op in ("GETSNAPSHOTDIFF", "GETSNAPSHOTDIFFLISTING"):
        for later in ("second", "missing"):
            ask(op, "/dir", oldsnapshotname="first", snapshotname=later)
    ask("GETSNAPSHOTLIST", "/dir")
    ask("SETOWNER", "/dir", owner="snapper")
    ask("GETSNAPSHOTTABLEDIRECTORYLIST", "", user="snapper")
    ask("GETFILESTATUS", "/dir")
    ask("OPEN", "/dir/.snapshot/first/gone")
    ask("MKDIRS", "/dir/.snapshot/first/new")
    ask("DISALLOWSNAPSHOT", "/dir")
    for name in ("", "first", "first", "second"):
        ask("DELETESNAPSHOT", "/dir", snapshotname=name)
    ask("GETSNAPSHOTLIST", "/dir")
    ask("DISALLOWSNAPSHOT", "/dir")


def trash(ask):
    ask("GETTRASHROOTS", "", user="binman")
    ask("MKDIRS", "/.Trash", root="/user/binman")
    ask("GETTRASHROOTS", "", user="binman")
    ask("DELETE", "", root="/user/binman", recursive="true")


def transcript(cluster, story):
    superuser, home, lines = Web(cluster, getpass.getuser()), f"/web-{story.__name__}", []

    def ask(op, path, body=None, *, user=superuser.user, root=home, **parameters):
        given = {
            name: value.replace("{root}", root) if isinstance(value, str) else value
            for name, value in parameters.items()
        }
        answer = replace(superuser, user=user).ask(op, root + path, body, **given)
        is_json = answer.body and answer.headers.get_content_type() == "application/json"
        shown = steady(answer.json) if is_json else (len(answer.body), hash(answer.body))
        lines.append((f"{op} {path!r} {parameters} as {user}", answer.status, shown))

    wait_until(lambda: superuser.ask("MKDIRS", home).status == 200, "WebHDFS")
    story(ask)
    superuser.ask("DELETE", home, recursive="true")
    return lines


@pytest.fixture(scope="module")
def layout():
    return next(layout for layout in BUILT_IN if layout.name == "RS-6-3-1024k")


@pytest.mark.parametrize(
    "story", [reading, writing, odd_names, attributes, policies_and_quotas, snapshots, trash]
)
def test_answers_are_apaches(weft, apache, story):
    pairs = zip(transcript(weft.cluster, story), transcript(apache.cluster, story), strict=True)
    differing = [
        f"{ours[0]}\n  Weft:   {ours[1:]}\n  Apache: {theirs[1:]}"
        for ours, theirs in pairs
        if ours != theirs
    ]
    assert not differing, "\n".join(differing)
