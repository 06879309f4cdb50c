import getpass

import pytest

from tests.webhdfs.web import Web


@pytest.fixture(scope="session")
def web(hdfs):
    """As the superuser, on the shared cluster."""
    return Web(hdfs.cluster, getpass.getuser())
