import pytest

from peer.cluster import kill_all
from peer.scratch import scratch_directory
from tests.commands.host import Host


@pytest.fixture
def host(bare_hdfs):
    with scratch_directory() as home:
        yield Host(bare_hdfs, home)
        kill_all(home, "**/*.pid")
