"""Another CMake project builds `libweft` from this repository's last commit."""

import shutil

import pytest

from peer.scratch import ROOT
from tests.packaging.consumer import build_project, check_example, output_of

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(application LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(weft GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(weft)
add_executable(application store_and_read.cc)
target_link_libraries(application PRIVATE weft::weft)
install(TARGETS application)
"""


@pytest.mark.slow
def test_fetch_content_builds_the_library_and_nothing_more(tmp_path, start_cluster):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    shutil.copy(ROOT / "examples/store_and_read.cc", tmp_path)
    commit = output_of("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    build = tmp_path / "build"
    build_project(tmp_path, build, f"-DREPOSITORY={ROOT.as_uri()}", f"-DCOMMIT={commit}")

    modules = build / "_deps/weft-build/src"
    assert {path.name for path in modules.iterdir()} == {"common", "ec", "wire", "client"}
    cache = (build / "CMakeCache.txt").read_text()
    assert [name for name in ("GRPC", "ROCKSDB", "JEMALLOC", "GTest") if name in cache] == []
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache
    output_of("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert [path.name for path in (tmp_path / "prefix").rglob("*")] == ["bin", "application"]

    check_example(build / "application", start_cluster())
