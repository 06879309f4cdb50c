"""`hdfs haadmin`, and the other commands while the active NameNode changes."""

import signal

import pytest

from peer.cluster import wait_until

OBSERVING = (
    "-Ddfs.client.failover.proxy.provider.peer="
    "org.apache.hadoop.hdfs.server.namenode.ha.ObserverReadProxyProvider"
)


@pytest.fixture
def trio(start_cluster):
    return start_cluster(namenodes=3, journalnodes=3, datanodes=0)


def roles(hdfs):
    return [line.split()[1] for line in hdfs("haadmin", "-getAllServiceState").splitlines()]


def refusal(hdfs, *args, **options):
    done = hdfs.fails("haadmin", *args, **options)
    assert (done.returncode, done.stdout) == (255, "")
    return done.stderr


def test_roles_move_as_asked(trio):
    assert trio("haadmin", "-transitionToActive", "nn0", "--forcemanual") == ""
    assert trio("haadmin", "-transitionToActive", "-forcemanual", "-forceactive", "nn0") == ""
    assert trio("haadmin", "-failover", "nn0", "nn1") == "Failover from nn0 to nn1 successful\n"
    assert trio("haadmin", "-ns", "peer", "-getServiceState", "nn1") == "active\n"
    trio("haadmin", "-transitionToObserver", "nn2")
    trio("haadmin", "-transitionToStandby", "nn1")
    wait_until(lambda: roles(trio) == ["active", "standby", "observer"], "nn0 to take over")
    assert trio("haadmin", "-checkHealth", "nn1") == ""

    trio.cluster.kill("nn1")
    assert roles(trio) == ["active", "Failed", "observer"]
    assert "Health check failed" in refusal(trio, "-checkHealth", "nn1")
    assert "Failover failed" in refusal(trio, "-failover", "nn0", "nn1")
    assert roles(trio)[0] == "active"


def test_mistakes_are_named_and_change_nothing(trio):
    before = roles(trio)
    standby = f"nn{before.index('standby')}"
    assert "no NameNode nn7; there are nn0, nn1, nn2" in refusal(trio, "-getServiceState", "nn7")
    assert "no nameservice other" in refusal(trio, "-ns", "other", "-getAllServiceState")
    assert "Missing nameservice ID" in refusal(trio, "-ns")
    assert "Missing nameservice ID" in refusal(trio, "-ns", "", "-getAllServiceState")
    assert "Usage: hdfs haadmin" in refusal(trio, "-failover", "nn0")
    assert "itself" in refusal(trio, "-failover", "nn0", "nn0")
    assert "Unknown command" in refusal(trio, "-promote", "nn0")
    stranger = {"HADOOP_USER_NAME": "stranger"}
    assert "uperuser" in refusal(trio, "-transitionToActive", standby, env=stranger)
    assert "-addJournalNode <host:port>" in trio("haadmin", "-help")
    assert roles(trio) == before


def test_commands_ride_out_a_paused_active_and_namenodes_agree(trio):
    trio("haadmin", "-transitionToActive", "nn0")
    trio("dfs", "-mkdir", "/before")
    trio.cluster.signal("nn0", signal.SIGSTOP)
    trio("dfs", "-mv", "/before", "/after")
    assert trio("haadmin", "-getJournalNodes").count("voting") == 3
    trio.cluster.signal("nn0", signal.SIGCONT)

    def digests():
        return {trio("haadmin", "-getDigest", f"nn{index}") for index in range(3)}

    wait_until(lambda: len(digests()) == 1, "the NameNodes to agree")
    assert trio("dfs", "-ls", "-C", "/") == "/after\n"


def test_reads_through_an_observer_are_current(trio):
    trio("haadmin", "-transitionToActive", "nn0")
    trio("haadmin", "-transitionToObserver", "nn2")
    for name in ("/a", "/b", "/c"):
        trio("dfs", "-mkdir", name)
        assert trio("dfs", OBSERVING, "-ls", "-C", "/").endswith(f"{name}\n")
    trio.cluster.signal("nn2", signal.SIGSTOP)
    assert trio("dfs", OBSERVING, "-ls", "-C", "/") == "/a\n/b\n/c\n"


def test_a_journalnode_is_replaced(trio):
    def members():
        return [line.split()[:2] for line in trio("haadmin", "-getJournalNodes").splitlines()]

    (old, _), *kept = members()
    new = trio.cluster.address(trio.cluster.add_journalnode(), "rpc")
    trio("haadmin", "-addJournalNode", new)
    trio("haadmin", "-removeJournalNode", old)
    assert sorted(members()) == sorted([*kept, [new, "voting"]])
    trio("dfs", "-mkdir", "/still")
