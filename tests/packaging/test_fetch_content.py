"""Another CMake project builds the libraries from this repository's last commit."""

import re
import shutil

import pytest

from peer.scratch import ROOT
from tests.packaging.consumer import build_project, check_example, output_of

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(application LANGUAGES C CXX)
include(FetchContent)
FetchContent_Declare(weft GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(weft)
add_executable(application store_and_read.cc)
target_link_libraries(application PRIVATE weft::weft)
add_executable(self_contained store_and_read.cc)
target_link_libraries(self_contained PRIVATE weft::static)
add_executable(in_c store_and_read.c)
target_link_libraries(in_c PRIVATE weft::hdfs)
install(TARGETS self_contained)
"""


def lay_out(project):
    shutil.copytree(ROOT / "examples", project, dirs_exist_ok=True)
    (project / "CMakeLists.txt").write_text(PROJECT)


def test_the_library_alone_lacks_no_part_and_needs_no_server_library(tmp_path):
    """From the working tree, and without compiling it."""
    lay_out(tmp_path)
    build, source = tmp_path / "build", f"-DFETCHCONTENT_SOURCE_DIR_WEFT={ROOT}"
    output_of("cmake", "-S", tmp_path, "-B", build, "-G", "Ninja", source)

    commands = output_of("ninja", "-C", build, "-t", "commands", "all")
    # CMake takes a target that does not exist for a library of the system's.
    assert "-lweft_" not in commands
    generated = set(re.findall(r"protoc .*/proto/(\S+)\.proto$", commands, re.MULTILINE))
    included = {
        name
        for module in (build / "_deps/weft-build/src").iterdir()
        for file in (ROOT / "src" / module.name).rglob("*.[ch]*")
        for name in re.findall(r'#include "(\S+)\.pb\.h"', file.read_text())
    }
    assert "weft/clock" in included
    assert included <= generated
    assert "weft/namespace" not in generated
    cache = (build / "CMakeCache.txt").read_text().lower()
    unwanted = ("grpc", "rocksdb", "jemalloc", "gtest", "prometheus")
    assert [name for name in unwanted if name in cache] == []


@pytest.mark.slow
def test_fetch_content_builds_the_library_and_nothing_more(tmp_path, start_cluster):
    lay_out(tmp_path)
    commit = output_of("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    build = tmp_path / "build"
    build_project(tmp_path, build, f"-DREPOSITORY={ROOT.as_uri()}", f"-DCOMMIT={commit}")

    modules = build / "_deps/weft-build/src"
    built = {path.name for path in modules.iterdir()}
    assert built == {"common", "ec", "wire", "client", "libhdfs", "shared"}
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (build / "CMakeCache.txt").read_text()
    output_of("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert [path.name for path in (tmp_path / "prefix").rglob("*")] == ["bin", "self_contained"]

    hdfs = start_cluster()
    for program in (build / "application", build / "in_c", tmp_path / "prefix/bin/self_contained"):
        check_example(program, hdfs)
