"""hdfs ec."""

from peer.scratch import ROOT

DEFAULT = "RS-6-3-1024k"


def state(hdfs, name):
    (line,) = (x for x in hdfs("ec", "-listPolicies").splitlines() if f"Name={name}," in x)
    return line.rpartition("State=")[2]


def test_the_lists_have_hadoops_form(hdfs):
    assert (
        f"ErasureCodingPolicy=[Name={DEFAULT}, Schema=[ECSchema=[Codec=rs, numDataUnits=6, "
        "numParityUnits=3]], CellSize=1048576, Id=1], State=ENABLED"
    ) in hdfs("ec", "-listPolicies").splitlines()
    codecs = hdfs("ec", "-listCodecs").splitlines()[1:]
    assert [line.split(" [")[0] for line in codecs] == ["\tRS", "\tRS-LEGACY", "\tXOR"]


def test_a_directory_passes_its_policy_down(hdfs, folder):
    shown = hdfs("ec", "-setPolicy", "-path", folder)
    assert shown == f"Set default erasure coding policy on {folder}\n"
    file = f"{folder}/sub/file"
    hdfs("dfs", "-put", "-", file, stdin="x")

    assert "Warning: unsetting" in hdfs("ec", "-unsetPolicy", "-path", folder)

    assert hdfs("ec", "-getPolicy", "-path", file) == f"{DEFAULT}\n"
    assert hdfs("dfs", "-ls", "-e", file).split()[4] == DEFAULT
    shown = hdfs("ec", "-getPolicy", "-path", folder)
    assert shown == f"The erasure coding policy of {folder} is unspecified\n"


def test_failures_have_hadoops_exit_codes(hdfs, folder):
    for status, *words in (
        (3, "-setPolicy", "-path", folder, "-policy", "RS-9-9-9k"),
        (2, "-unsetPolicy", "-path", folder),
        (2, "-getPolicy", "-path", f"{folder}/none"),
        (2, "-removePolicy", "-policy", DEFAULT),
        (2, "-verifyClusterSetup", "-policy", DEFAULT, "RS-10-4-1024k"),
        (255, "-verifyClusterSetup", "-policy", "RS-9-9-9k"),
    ):
        assert hdfs.fails("ec", *words).returncode == status, words


def test_the_life_of_a_policy_from_the_sample_file(start_cluster):
    hdfs, name = start_cluster(datanodes=6), "RS-4-2-256k"
    shown = hdfs("ec", "-addPolicies", "-policyFile", "conf/user_ec_policies.xml", cwd=ROOT)
    assert shown.splitlines()[0] == f"Add ErasureCodingPolicy {name} succeed."
    assert state(hdfs, name) == "DISABLED"

    enabled = hdfs.run("ec", "-enablePolicy", "-policy", name)
    assert (enabled.returncode, state(hdfs, name)) == (0, "ENABLED")
    assert "3 racks are required" in enabled.stderr
    hdfs("ec", "-setPolicy", "-path", "/", "-policy", name)
    hdfs("dfs", "-put", "-", "/file", stdin="x" * (1 << 20))
    assert hdfs("dfs", "-du", "/file") == "1048576  1572864  /file\n"

    for command, after in (("-disablePolicy", "DISABLED"), ("-removePolicy", "REMOVED")):
        hdfs("ec", command, "-policy", name)
        assert state(hdfs, name) == after
        assert hdfs("dfs", "-cat", "/file") == "x" * (1 << 20)
