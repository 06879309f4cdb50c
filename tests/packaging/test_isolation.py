"""The shared libraries keep to themselves, so that they load beside an application's own."""

import re

import pytest

from peer.scratch import BUILD, ROOT, built
from tests.packaging.consumer import check_example, output_of

LIB = BUILD / "lib"
INCLUDE = ROOT / "include"
# Of the system, or with their version in every name.
HARMLESS = r"ld-linux.*|lib(c|m|gcc_s|stdc\+\+|absl_\w+|fmt|crypto|isal|weft-protobuf)\.so.*"
# The functions of Hadoop 3.5.0's hdfs.h.
C_INTERFACE = """
hadoopReadZero hadoopRzBufferFree hadoopRzBufferGet hadoopRzBufferLength hadoopRzOptionsAlloc
hadoopRzOptionsFree hadoopRzOptionsSetByteBufferPool hadoopRzOptionsSetSkipChecksum hdfsAvailable
hdfsBuilderConfSetStr hdfsBuilderConnect hdfsBuilderSetForceNewInstance
hdfsBuilderSetKerbTicketCachePath hdfsBuilderSetNameNode hdfsBuilderSetNameNodePort
hdfsBuilderSetUserName hdfsChmod hdfsChown hdfsCloseFile hdfsConfGetInt hdfsConfGetStr
hdfsConfStrFree hdfsConnect hdfsConnectAsUser hdfsConnectAsUserNewInstance hdfsConnectNewInstance
hdfsCopy hdfsCreateDirectory hdfsDelete hdfsDisconnect hdfsExists hdfsFileClearReadStatistics
hdfsFileFreeReadStatistics hdfsFileGetReadStatistics hdfsFileIsEncrypted hdfsFileIsOpenForRead
hdfsFileIsOpenForWrite hdfsFlush hdfsFreeBuilder hdfsFreeFileInfo hdfsFreeHedgedReadMetrics
hdfsFreeHosts hdfsGetCapacity hdfsGetDefaultBlockSize hdfsGetDefaultBlockSizeAtPath
hdfsGetHedgedReadMetrics hdfsGetHosts hdfsGetLastExceptionRootCause hdfsGetLastExceptionStackTrace
hdfsGetPathInfo hdfsGetUsed hdfsGetWorkingDirectory hdfsHFlush hdfsHSync hdfsListDirectory hdfsMove
hdfsNewBuilder hdfsOpenFile hdfsOpenFileBuilderAlloc hdfsOpenFileBuilderBuild
hdfsOpenFileBuilderFree hdfsOpenFileBuilderMust hdfsOpenFileBuilderOpt hdfsOpenFileFutureCancel
hdfsOpenFileFutureFree hdfsOpenFileFutureGet hdfsOpenFileFutureGetWithTimeout hdfsPread
hdfsPreadFully hdfsRead hdfsReadStatisticsGetRemoteBytesRead hdfsRename hdfsSeek hdfsSetReplication
hdfsSetWorkingDirectory hdfsStreamBuilderAlloc hdfsStreamBuilderBuild hdfsStreamBuilderFree
hdfsStreamBuilderSetBufferSize hdfsStreamBuilderSetDefaultBlockSize hdfsStreamBuilderSetReplication
hdfsTell hdfsTruncateFile hdfsUnbufferFile hdfsUtime hdfsWrite
"""


def symbols(library, *options):
    return set(output_of("nm", "--just-symbols", *options, built(library)).splitlines())


def exports(library, *options):
    return symbols(library, "--dynamic", "--defined-only", *options)


def test_libhdfs_exports_hadoops_functions_and_nothing_else():
    declared = re.findall(r"\b(h\w+)\(", (INCLUDE / "hdfs.h").read_text())
    assert exports(LIB / "libhdfs.so") == set(declared) == set(C_INTERFACE.split())


def test_libweft_exports_its_public_classes_and_nothing_else():
    headers = "".join(header.read_text() for header in INCLUDE.glob("weft/*.h"))
    public = set(re.findall(r"(?:class|struct) WEFT_API (\w+)|\nWEFT_API [^;{(]*?(\w+)\(", headers))
    names = {name for pair in public for name in pair if name}
    exported = exports(LIB / "libweft.so", "--demangle")
    owners = {re.sub(r"^[\w ]*?weft::(\w+).*", r"\1", name) for name in exported}
    assert owners == names

    # A class or a function that lacks its mark is hidden, and no application could link it.
    declared = re.findall(r"^(?:class|struct) (\w+) \{|^\w[^;{(]* (\w+)\(", headers, re.MULTILINE)
    listing = output_of("nm", "--demangle", "--defined-only", BUILD / "src/client/libweft_client.a")
    with_code = set(re.findall(r" T weft::(\w+)", listing))
    assert with_code & {name for pair in declared for name in pair} <= names


@pytest.mark.parametrize("name", ["libweft.so", "libhdfs.so"])
def test_nothing_that_they_load_can_clash(name):
    loaded = re.findall(r"^\s*(\S+) => (\S+)", output_of("ldd", LIB / name), re.MULTILINE)
    assert [soname for soname, _ in loaded if not re.fullmatch(HARMLESS, soname)] == []
    (protobuf,) = (path for soname, path in loaded if "protobuf" in soname)
    for library in (LIB / name, protobuf):
        seen = symbols(ROOT / library, "--dynamic", "--demangle")
        assert [s for s in seen if re.search(r"google::|boost::|spdlog::|pugi::", s)] == []


def test_the_headers_include_only_each_other_and_the_standard_library():
    of_c = {"errno.h", "fcntl.h", "stddef.h", "stdint.h", "time.h"}
    for header in INCLUDE.rglob("*.h"):
        for name in re.findall(r'#\s*include [<"](.+)[>"]', header.read_text()):
            assert name.isidentifier() or name in of_c or (INCLUDE / name).is_file(), header
    output_of("cc", "-std=c89", "-Wall", "-Werror", "-fsyntax-only", INCLUDE / "hdfs.h")


def test_an_application_uses_its_own_protobuf_beside_both(tmp_path, hdfs):
    program, source = tmp_path / "program", ROOT / "tests/packaging/own_protobuf.cc"
    libraries = [f"-L{LIB}", f"-Wl,-rpath,{LIB}", "-lprotobuf", "-lweft", "-lhdfs"]
    output_of("c++", "-std=c++20", f"-I{INCLUDE}", source, *libraries, "-o", program)
    said = output_of(program, env={"HADOOP_CONF_DIR": hdfs.cluster.directory / "conf"})
    assert said == "owner.proto owner.proto\n"
    hdfs("dfs", "-rm", "-skipTrash", "/own-protobuf")


def test_a_protobuf_of_another_version_is_never_called(tmp_path, start_cluster):
    """Its names are the same as ours and its layouts are not, so each function here is a trap."""
    lite = output_of("c++", "-print-file-name=libprotobuf-lite.so").strip()
    traps = "".join(f".globl {name}\n{name}:\n" for name in sorted(exports(ROOT / lite)))
    assert "MessageLite" in traps
    (tmp_path / "traps.c").write_text(
        f'__asm__(R"(.text\n{traps})"); void trap(void) {{ __builtin_trap(); }}'
    )
    hdfs = start_cluster()
    # As if linked into the program itself, it comes before every library.
    output_of("cc", "-shared", "-fPIC", tmp_path / "traps.c", "-o", tmp_path / "other.so")
    for example in ("store_and_read", "store_and_read_c"):
        check_example(BUILD / "examples" / example, hdfs, LD_PRELOAD=tmp_path / "other.so")
