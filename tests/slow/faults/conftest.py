import pytest

from tests.support.isolation import private_network
from tests.support.receiver import Receiver
from tests.support.topologies import Certificates


@pytest.fixture
def network():
    """A private network. List it before `servers`, so that the servers stop before it is left."""
    with private_network() as started:
        yield started


@pytest.fixture
def tls(servers):
    return Certificates(servers.folder("tls"))


@pytest.fixture
def receiver(servers):
    return servers.run(Receiver())
