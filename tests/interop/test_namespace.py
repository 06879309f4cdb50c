"""The Java client gets the same answers and exception classes from Weft as from Apache HDFS."""

import pytest

from peer.client import ClientError
from tests.interop.layouts import REPLICAS, RS_3_2
from tests.interop.system import FOLDER, File

# Each line: the user ("-" for the superuser), a request whose paths are under FOLDER, and how it
# ends: the reply's fields, "ok" for any reply, or the exception's class.
SCRIPTS = {
    "mkdirs": """
        - mkdirs /a/b/c -> true
        - mkdirs /a/b -> true
        - touch /a/file -> ok
        - touch /a/file -> FileAlreadyExistsException
        - touch /a/b -> FileAlreadyExistsException
        - touch /a/file/below -> ParentNotDirectoryException
        - mkdirs /a/file -> FileAlreadyExistsException
        - mkdirs /a/file/below -> ParentNotDirectoryException
        - mkdir /missing/child -> FileNotFoundException
        - stat /missing -> FileNotFoundException
        - stat /a/file/below -> FileNotFoundException
        - list /missing -> FileNotFoundException
        - summary /missing -> FileNotFoundException
        - verify /missing 1 0 -> FileNotFoundException
        - verify /a 1 0 -> FileNotFoundException
        - list /a -> ok
        - list /a/file -> ok
        - set-times /a/file 1000 2000 -> 1000 2000
        - set-times /a/file -1 3000 -> 1000 3000
    """,
    "rename": """
        - mkdirs /a/b -> true
        - mkdirs /into -> true
        - touch /one -> ok
        - touch /two -> ok
        - rename /missing /x -> false
        - rename /one /two -> false
        - rename /one /one -> true
        - rename /one /missing/x -> false
        - rename /one /two/x -> ParentNotDirectoryException
        - rename /a /a/b/c -> false
        - rename /one /into -> true
        - rename /a /into -> true
        - rename /two /into/one -> false
        - list /into -> ok
        - list / -> ok
    """,
    "rename2": """
        - mkdirs /full/child -> true
        - mkdirs /empty -> true
        - mkdirs /source/inner -> true
        - touch /one -> ok
        - touch /two -> ok
        - rename2 /missing /x NONE -> FileNotFoundException
        - rename2 /one /two NONE -> FileAlreadyExistsException
        - rename2 /one /one OVERWRITE -> FileAlreadyExistsException
        - rename2 /one /missing/x NONE -> FileNotFoundException
        - rename2 /one /two/x NONE -> ParentNotDirectoryException
        - rename2 /one /empty OVERWRITE -> IOException
        - rename2 /source /one OVERWRITE -> IOException
        - rename2 /source /full OVERWRITE -> IOException
        - rename2 /source /source/inner/x NONE -> IOException
        - rename2 /one /two OVERWRITE -> ok
        - rename2 /source /empty OVERWRITE -> ok
        - list /empty -> ok
        - list / -> ok
    """,
    "delete": """
        - touch /a/b/file -> ok
        - mkdirs /empty -> true
        - delete /missing alone -> false
        - delete /a alone -> PathIsNotEmptyDirectoryException
        - delete /empty alone -> true
        - delete /a recursive -> true
        - stat /a/b/file -> FileNotFoundException
        - list / -> ok
    """,
    "permissions": """
        - mkdirs /home -> true
        - chown /home alice staff -> ok
        alice mkdirs /elsewhere -> AccessControlException
        alice touch /home/private/file -> ok
        alice touch /home/secret -> ok
        alice chmod /home/private 700 -> ok
        alice chmod /home/secret 600 -> ok
        alice chown /home/secret bob staff -> AccessControlException
        alice list /home -> ok
        bob list /home/private -> AccessControlException
        bob stat /home/private/file -> AccessControlException
        bob summary /home -> AccessControlException
        bob verify /home/secret 1 0 -> AccessControlException
        bob touch /home/new -> AccessControlException
        bob chmod /home/secret 777 -> AccessControlException
        bob set-times /home/secret 1 1 -> AccessControlException
        bob set-policy /home RS-6-3-1024k -> AccessControlException
        bob enable-policy RS-3-2-1024k -> AccessControlException
        bob delete /home/secret alone -> AccessControlException
        alice chmod /home 1777 -> ok
        bob touch /home/new -> ok
        bob delete /home/secret alone -> AccessControlException
        bob rename /home/secret /home/mine -> AccessControlException
        - list /home -> ok
        alice delete /home/new alone -> true
    """,
    "policies": """
        - mkdirs /coded/below -> true
        - set-policy /coded XOR-2-1-1024k -> ok
        - set-policy /coded RS-9-9-1k -> HadoopIllegalArgumentException
        - set-policy /missing XOR-2-1-1024k -> FileNotFoundException
        - touch /coded/below/file -> ok
        - set-policy /coded/below/file XOR-2-1-1024k -> IOException
        - stat /coded/below -> 0 XOR-2-1-1024k
        - rename /coded/below/file /moved -> true
        - stat /moved -> 0 XOR-2-1-1024k
        - set-policy /coded/below replication -> ok
        - touch /coded/below/plain -> ok
        - stat /coded/below/plain -> 0 3
    """,
    "leases": """
        - mkdirs /dir -> true
        - append /missing -> FileNotFoundException
        - append /dir -> FileAlreadyExistsException
        - recover-lease /missing -> FileNotFoundException
        - recover-lease /dir -> FileNotFoundException
        - touch /file -> ok
        - append /file/below -> AccessControlException
        bob append /file -> AccessControlException
        bob recover-lease /file -> true
        - append /file -> ok
        - is-closed /file -> false
        - append /file -> AlreadyBeingCreatedException
        - touch /file -> AlreadyBeingCreatedException
        bob recover-lease /file -> AccessControlException
        - chmod /file 666 -> ok
        bob append /file -> AlreadyBeingCreatedException
        bob truncate /file 0 -> AlreadyBeingCreatedException
        bob recover-lease /file -> true
        - is-closed /file -> true
        bob append /file new-block -> ok
        bob write /file 1 700 -> ok
        - close /file -> LeaseExpiredException
        bob close /file -> ok
        - append /file -> ok
        - write /file 1 700 -> ok
        - close /file -> ok
        - verify /file 1 0 -> 1400
        - summary /file -> ok
    """,
    "truncate": """
        - create /file 3 1048576 -> ok
        - write /file 1 2097153 -> ok
        - truncate /file 0 -> AlreadyBeingCreatedException
        - close /file -> ok
        - truncate /missing 0 -> FileNotFoundException
        - truncate / 0 -> FileNotFoundException
        bob truncate /file 0 -> AccessControlException
        - truncate /file 2097154 -> HadoopIllegalArgumentException
        - truncate /file 2097153 -> true
        - truncate /file 1048576 -> true
        - verify /file 1 0 -> 1048576
        - summary /file -> ok
        - truncate /file 0 -> true
        - list / -> ok
        - create /striped XOR-2-1-1024k 0 -> ok
        - write /striped 1 10 -> ok
        - close /striped -> ok
        - truncate /striped 5 -> UnsupportedOperationException
    """,
    "concat": """
        - create /one 2 1048576 -> ok
        - write /one 1 700 -> ok
        - create /two 3 1048576 -> ok
        - write /two 1 300 700 -> ok
        - concat /one /two -> HadoopIllegalArgumentException
        - close /one -> ok
        - concat /one /two -> HadoopIllegalArgumentException
        - close /two -> ok
        - create /dir/large 3 2097152 -> ok
        - write /dir/large 1 1 -> ok
        - close /dir/large -> ok
        - concat /dir/large /one -> HadoopIllegalArgumentException
        - rename /dir/large /large -> true
        - concat /one /large -> HadoopIllegalArgumentException
        - touch /empty -> ok
        - concat /large /empty -> HadoopIllegalArgumentException
        - concat /one /one -> HadoopIllegalArgumentException
        - concat /one /two /two -> HadoopIllegalArgumentException
        - concat /one /missing -> FileNotFoundException
        - concat /missing /one -> FileNotFoundException
        - concat /one /dir -> FileNotFoundException
        bob concat /one /two -> AccessControlException
        - concat /one /two -> ok
        - verify /one 1 0 -> 1000
        - concat /empty /one /large -> ok
        - summary / -> ok
        - list / -> ok
    """,
    "set-replication": """
        - create /file 3 0 -> ok
        - write /file 1 700 -> ok
        - close /file -> ok
        - set-replication /file 0 -> IOException
        - set-replication /file 513 -> IOException
        - set-replication /missing 2 -> IOException
        - set-replication / 2 -> IOException
        bob set-replication /file 2 -> AccessControlException
        - set-replication /file 20 -> ok
        - stat /file -> 700 20
        - summary /file -> ok
    """,
}


def outcome(system, request):
    """The reply's fields; or the exception's class, and whether the client left it wrapped."""
    user, command, *words = request.split()
    arguments = (FOLDER + word if word.startswith("/") else word for word in words)
    try:
        return system.java.as_user(user.strip("-"))(command, *arguments)
    except ClientError as error:
        return error.kind


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_ends_the_same_at_every_step(weft, apache, name):
    on_weft, on_apache = [], []
    for line in SCRIPTS[name].strip().splitlines():
        request, ending = line.strip().split(" -> ")
        expected = outcome(apache, request)
        if isinstance(expected, str):
            assert expected.endswith(f".{ending}"), request
        else:
            assert ending in ("ok", " ".join(expected)), (request, expected)
        on_apache.append((request, expected))
        on_weft.append((request, outcome(weft, request)))
    assert on_weft == on_apache


def test_a_listing_of_several_pages_comes_in_the_same_order(weft, apache):
    names = ["é", "日本", "Z", "a b", "~"]
    for system in (weft, apache):
        system.java("repeat", FOLDER, "mkdir", 2500 - len(names), 8)
        for name in names:
            system.java("touch", f"{FOLDER}/{name}")
    listing = weft.java("list", FOLDER)
    assert len(listing) == 2500
    assert listing == apache.java("list", FOLDER)


@pytest.mark.parametrize("layout", [RS_3_2], ids=str)
def test_summaries_count_replicas_and_parity_alike(weft, apache, layout):
    files = [File.new(kind, n) for kind in (REPLICAS, layout) for n in (0, 1, kind.group + 5)]
    for system in (weft, apache):
        system.java("mkdirs", f"{FOLDER}/a/b")
        for file in files:
            system.write("java", file)
    for path in [FOLDER, *(file.path for file in files)]:
        assert weft.java("summary", path) == apache.java("summary", path), path
    assert weft.java("list", FOLDER) == apache.java("list", FOLDER)


def test_a_method_that_weft_lacks_is_refused_by_name(weft, apache):
    assert apache.java("add-cache-pool", "pool") == []
    with pytest.raises(ClientError, match="addCachePool") as refusal:
        weft.java("add-cache-pool", "pool")
    assert refusal.value.kind.endswith(
        ("RpcNoSuchMethodException", "UnsupportedOperationException")
    )
    assert weft.java("mkdirs", FOLDER) == ["true"]
