"""`cmake --install`, into a prefix outside the checkout."""

import shlex
import sys
from pathlib import Path

import pytest

from peer.cluster import kill_all, write_site_files
from peer.scratch import BUILD, ROOT
from tests.commands.host import Host
from tests.packaging.consumer import build_project, check_example, output_of


def install(prefix, **options):
    output_of("cmake", "--install", BUILD, "--prefix", prefix, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved since it was installed."""
    parent = tmp_path_factory.mktemp("install")
    install(parent / "first")
    return (parent / "first").rename(parent / "moved")


def test_everything_is_there(prefix):
    for path in (
        "share/man/man1/hdfs.1.gz",
        "share/man/man1/hdfs-dfs.1.gz",
        "share/bash-completion/completions/hdfs",
        "share/zsh/vendor-completions/_hdfs",
        "share/doc/weft/docs/installing.md",
        "lib/systemd/system/weft-namenode.service",
    ):
        assert (prefix / path).stat().st_size > 0
    for file in filter(Path.is_file, (ROOT / "conf").rglob("*")):
        name = file.relative_to(ROOT / "conf")
        assert (prefix / "etc/hadoop" / name).exists() != (prefix / "share/weft" / name).exists()
    assert {path.name for path in (prefix / "sbin").iterdir()} == {
        path.name for path in (ROOT / "scripts").glob("*.sh")
    }
    assert [path.name for path in (prefix / "bin").iterdir()] == ["hdfs"]
    assert (prefix / "libexec/weft/hadoop").samefile(prefix / "bin/hdfs")
    for file in filter(Path.is_file, (prefix / "lib").rglob("*")):
        text = output_of("readelf", "-d", file) if ".so" in file.name else file.read_text()
        assert str(ROOT) not in text


def test_systemd_spares_only_the_helper_of_a_datanode(prefix):
    units = (prefix / "lib/systemd/system").iterdir()
    sparing = [unit.name for unit in units if "\nKillMode=process\n" in unit.read_text()]
    assert sparing == ["weft-datanode.service"]


def test_the_example_builds_with_cmake_and_with_pkg_config(prefix, tmp_path, start_cluster):
    hdfs = start_cluster()
    examples = prefix / "share/doc/weft/examples"
    build_project(examples, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    check_example(tmp_path / "store_and_read", hdfs)
    check_example(tmp_path / "store_and_read_c", hdfs)

    search = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    for name, compiler, source in (
        ("weft", ["c++", "-std=c++20"], "store_and_read.cc"),
        ("hdfs", ["cc"], "store_and_read.c"),
    ):
        flags = shlex.split(output_of("pkg-config", "--cflags", "--libs", name, env=search))
        program = tmp_path / name
        output_of(*compiler, examples / source, *flags, f"-Wl,-rpath,{prefix}/lib", "-o", program)
        check_example(program, hdfs)


def test_pyarrow_needs_one_variable_to_use_an_installation(prefix, hdfs):
    script = (
        "import pyarrow.fs as f; print(f.HadoopFileSystem('default').get_file_info('/').type.name)"
    )
    env = {"JAVA_HOME": prefix / "lib/weft", "HADOOP_CONF_DIR": hdfs.cluster.directory / "conf"}
    assert output_of(sys.executable, "-c", script, env=env) == "Directory\n"


def test_an_installation_finds_its_site_files_and_keeps_them(bare_hdfs, tmp_path):
    prefix = tmp_path / "my weft"
    install(prefix)
    site = prefix / "etc/hadoop"
    write_site_files(site, Host(bare_hdfs, tmp_path).settings)
    (site / "hdfs-env.sh").write_text(f"HADOOP_PID_DIR={tmp_path}/pid")
    install(prefix)
    try:
        output_of(prefix / "bin/hdfs", "namenode", "-format")
        output_of(prefix / "sbin/start-dfs.sh")
        assert len(list(tmp_path.glob("pid/*.pid"))) == len(list(prefix.glob("logs/*.log"))) == 2
        output_of(prefix / "sbin/stop-dfs.sh")
        assert list(tmp_path.glob("pid/*.pid")) == []
    finally:
        kill_all(tmp_path, "pid/*.pid")
