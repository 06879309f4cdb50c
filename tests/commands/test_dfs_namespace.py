"""-ls, -du, -stat, -mkdir, -mv and -rm."""

import getpass
import os
import re
import subprocess

import pytest

TRASH_ON = ("-D", "fs.trash.interval=60")


@pytest.fixture
def tree(hdfs, folder, tmp_path):
    """`folder`, holding a (1536 bytes), b (10, newer) and d/c (1)."""
    for name, size, time in (("a", 1536, 1_600_000_000), ("b", 10, 1_700_000_000)):
        path = tmp_path / name
        path.write_bytes(bytes(size))
        path.chmod(0o640)
        os.utime(path, (time, time))
        hdfs("dfs", "-put", "-p", path, folder)
    hdfs("dfs", "-put", "-", f"{folder}/d/c", stdin="c")
    return folder


def below(hdfs, folder):
    return hdfs("dfs", "-ls", "-C", "-R", folder).replace(f"{folder}/", "").split()


@pytest.fixture
def home(folder):
    """Options that put the home directory inside `folder`, and its path."""
    return ("-D", f"dfs.user.home.dir.prefix={folder}/home"), f"{folder}/home/{getpass.getuser()}"


def test_ls_has_hadoops_columns(hdfs, tree, tmp_path):
    owners = f"{tmp_path.owner()} {tmp_path.group()}"
    assert hdfs("dfs", "-ls", "-h", f"{tree}/[ab]", env={"TZ": "EAST-2"}).splitlines() == [
        f"-rw-r-----   3 {owners}      1.5 K 2020-09-13 14:26 {tree}/a",
        f"-rw-r-----   3 {owners}         10 2023-11-15 00:13 {tree}/b",
    ]
    heading, *_, directory = hdfs("dfs", "-ls", tree).splitlines()
    assert heading == "Found 3 items"
    assert re.fullmatch(rf"drwxr-xr-x   - \S+ \S+ +0 \S{{10}} \S{{5}} {tree}/d", directory)


@pytest.mark.parametrize(
    ("flags", "order"), [("", "abd"), ("-r", "dba"), ("-t", "dba"), ("-S -r", "dba"), ("-S", "abd")]
)
def test_ls_sorts(hdfs, tree, flags, order):
    assert hdfs("dfs", "-ls", "-C", *flags.split(), tree).split() == [f"{tree}/{n}" for n in order]


def test_du_counts_replicas(hdfs, tree):
    assert hdfs("dfs", "-du", tree).splitlines() == [
        f"1536  4608  {tree}/a",
        f"10    30    {tree}/b",
        f"1     3     {tree}/d",
    ]
    assert hdfs("dfs", "-du", "-s", "-h", tree) == f"1.5 K  4.5 K  {tree}\n"


def test_stat_fills_in_its_format(hdfs, tree):
    shown = hdfs("dfs", "-stat", "%n|%F|%b|%r|%A|%y|100%%", f"{tree}/a", env={"TZ": "UTC"})
    assert shown == "a|regular file|1536|3|rw-r-----|2020-09-13 12:26:40|100%\n"


def test_paths_are_shown_as_they_were_typed(hdfs, home):
    options, path = home
    uri = f"hdfs://{hdfs.cluster.address('nn0', 'rpc')}{path}"
    hdfs("dfs", *options, "-mkdir", "-p", "x/y")
    shown = hdfs(
        "dfs", *options, "-ls", "-C", ".", "./x/", f"{path}//x", f"{uri}/?", "hdfs://" + path
    )
    assert shown.split() == ["x", "x/y", f"{path}/x/y", f"{uri}/x/y", f"hdfs://{path}/x"]


def test_mkdir_needs_p_for_parents_and_repeats(hdfs, tree):
    assert f"{tree}/x': No such file" in hdfs.fails("dfs", "-mkdir", f"{tree}/x/y").stderr
    assert hdfs.fails("dfs", "-mkdir", tree).stderr == f"mkdir: `{tree}': File exists\n"
    assert "Is not a directory" in hdfs.fails("dfs", "-mkdir", "-p", f"{tree}/a").stderr
    hdfs("dfs", "-mkdir", "-p", f"{tree}/x/y", tree)
    assert below(hdfs, tree) == ["a", "b", "d", "d/c", "x", "x/y"]


def test_mv_moves_but_never_replaces(hdfs, tree):
    for source, target, cause in (
        ("a", "b", "File exists"),
        ("d", "d/e", "is a subdirectory of itself"),
        ("[ab]", "d/c", "Is not a directory"),
        ("a", "?", "Too many matches"),
    ):
        assert cause in hdfs.fails("dfs", "-mv", f"{tree}/{source}", f"{tree}/{target}").stderr
    hdfs("dfs", "-mv", f"{tree}/{{a,b}}", f"{tree}/d")
    hdfs("dfs", "-mv", f"{tree}/d", f"{tree}/e")
    assert below(hdfs, tree) == ["e", "e/a", "e/b", "e/c"]


def test_mv_knows_a_cluster_by_any_of_its_names(hdfs, tree):
    alias = f"dfs.namenode.rpc-address.127.0.0.1={hdfs.cluster.address('nn0', 'rpc')}"
    hdfs("dfs", "-D", alias, "-mv", f"{tree}/a", f"hdfs://127.0.0.1{tree}/d")
    assert below(hdfs, tree) == ["b", "d", "d/a", "d/c"]


def test_an_unset_variable_does_not_lead_to_the_root(hdfs, tree):
    assert "two slashes" in hdfs.fails("dfs", "-rm", "-r", "-f", f"/{tree}/*").stderr
    assert below(hdfs, tree) == ["a", "b", "d", "d/c"]


def test_touchz_keeps_an_empty_file_and_renews_its_time(hdfs, folder):
    path = f"{folder}/file"
    hdfs("dfs", "-D", "fs.permissions.umask-mode=077", "-touch", "-t", "20200102:030405", path)
    hdfs("dfs", "-touchz", path)
    mode, day, _ = hdfs("dfs", "-stat", "%a %y", path).split()
    assert (mode, day > "2021") == ("600", True)


def test_rm_needs_r_for_a_directory_and_f_for_nothing(hdfs, tree):
    done = hdfs.fails("dfs", "-rm", f"{tree}/*", f"{tree}/z*")
    assert (done.returncode, done.stdout) == (1, f"Deleted {tree}/a\nDeleted {tree}/b\n")
    assert done.stderr.splitlines() == [
        f"rm: `{tree}/z*': No such file or directory",
        f"rm: `{tree}/d': Is a directory",
    ]
    hdfs("dfs", "-rm", "-r", "-f", f"{tree}/d", f"{tree}/z", f"{tree}/z*")
    assert below(hdfs, tree) == []


def test_rm_safely_asks_first(hdfs, tree):
    command = ("dfs", "-D", "hadoop.shell.safely.delete.limit.num.files=2", "-rm", "-r", "-safely")
    for answer in ("n\n", ""):
        assert hdfs(*command, tree, stdin=answer) == ""
    assert hdfs(*command, tree, stdin="Y\n") == f"Deleted {tree}\n"


def test_the_trash_keeps_every_version(hdfs, folder, home):
    options, path = home
    for name, text in (("x", "1"), ("x", "2"), ("x/below", "3")):
        hdfs("dfs", "-put", "-", f"{folder}/{name}", stdin=text)
        hdfs("dfs", *options, *TRASH_ON, "-rm", f"{folder}/{name}")
    trashed = f"{path}/.Trash/Current{folder}"
    assert sorted(hdfs.run("dfs", "-cat", f"{trashed}/x*", f"{trashed}/x*/below").stdout) == [
        *"123"
    ]
    assert hdfs("dfs", "-stat", "%a", f"{path}/.Trash") == "700\n"


def test_rm_gets_past_the_checkpoints_that_are_made_meanwhile(hdfs, folder, home, tmp_path):
    dfs = ("dfs", *home[0], *TRASH_ON)
    for number in range(600):
        (tmp_path / f"f{number}").touch()
    hdfs("dfs", "-put", tmp_path, f"{folder}/many")
    command = [*hdfs.command, *dfs, "-rm", f"{folder}/many/*"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as rm:
        while rm.poll() is None:
            hdfs(*dfs, "-expunge")
    assert rm.returncode == 0
    assert hdfs(*dfs, "-count", ".Trash").split()[1] == "600"


def test_rm_of_several_directories_files_keeps_each_ones_path(hdfs, folder, home):
    dfs = ("dfs", *home[0], *TRASH_ON)
    hdfs(*dfs, "-mkdir", "-p", ".Trash/Current", "a/x", "a/y", "b/x")
    hdfs(*dfs, "-rm", "-r", "*/*")
    assert below(hdfs, f"{home[1]}/.Trash/Current{home[1]}") == ["a", "a/x", "a/y", "b", "b/x"]


def test_the_trash_is_left_only_on_purpose(hdfs, tree, home):
    options, path = home
    rm = ("dfs", *options, *TRASH_ON, "-rm", "-r")
    hdfs("dfs", "-mkdir", "-p", f"{path}/.Trashy")
    assert hdfs(*rm, ".Trashy") == ""
    assert "contains the trash" in hdfs.fails(*rm, tree).stderr
    assert hdfs(*rm, "-skipTrash", f"{tree}/a") == f"Deleted {tree}/a\n"
    assert hdfs(*rm, ".Trash/Current") == "Deleted .Trash/Current\n"


def test_the_namenodes_trash_setting_binds_clients(start_cluster):
    hdfs = start_cluster(datanodes=1, settings={"fs.trash.interval": "60"})
    hdfs("dfs", "-put", "-", "/file", stdin="kept")
    hdfs("dfs", "-D", "fs.trash.interval=0", "-rm", "/file")
    assert hdfs("dfs", "-cat", ".Trash/Current/file") == "kept"


def test_the_trash_takes_only_what_the_user_could_delete(hdfs, folder, home):
    options, _ = home
    shared = f"{folder}/home/shared"
    hdfs("dfs", "-D", "fs.permissions.umask-mode=000", "-mkdir", f"{folder}/home")
    hdfs("dfs", "-D", "fs.permissions.umask-mode=000", "-mkdir", shared)
    hdfs("dfs", "-mkdir", f"{shared}/private")
    hdfs("dfs", "-put", "-", f"{shared}/private/file", stdin="kept")
    rm = ("dfs", *options, *TRASH_ON, "-rm", "-r", shared)
    bob = {"HADOOP_USER_NAME": "bob"}

    assert "Permission denied" in hdfs.fails(*rm, env=bob).stderr
    hdfs("dfs", "-rm", "-r", f"{shared}/private")
    hdfs(*rm, env=bob)


@pytest.fixture
def dfs(hdfs):
    """Leads the default authority to the shared cluster, without setting fs.defaultFS."""
    return "dfs", "-D", f"dfs.namenode.rpc-address.127.0.0.1={hdfs.cluster.address('nn0', 'rpc')}"


def test_nothing_is_destroyed_in_a_cluster_that_nobody_named(hdfs, bare_hdfs, dfs, tree):
    for words in (["-rm", "-r", tree], ["-put", "-f", "-", f"{tree}/a"]):
        assert "fs.defaultFS is not set" in bare_hdfs.fails(*dfs, *words).stderr
    assert bare_hdfs(*dfs, "-stat", "%b", f"{tree}/a") == "1536\n"
    bare_hdfs(*dfs, "-rm", f"hdfs://{hdfs.cluster.address('nn0', 'rpc')}{tree}/a")
    assert below(hdfs, tree) == ["b", "d", "d/c"]


def test_a_local_uri_is_never_taken_for_a_path_in_the_cluster(hdfs, dfs, tree):
    for words in (["-rm", "-r", f"file://{tree}"], ["-put", "-f", "-", f"file:{tree}/a"]):
        assert "Only hdfs://" in hdfs.fails("dfs", *words).stderr
    assert "not hdfs://" in hdfs.fails(*dfs, "-fs", "file:///", "-rm", "-r", tree).stderr
    assert hdfs("dfs", "-stat", "%b", f"{tree}/a") == "1536\n"
