import pytest

from tests.support.receiver import Receiver
from tests.support.topologies import Certificates


@pytest.fixture
def tls(servers):
    return Certificates(servers.folder("tls"))


@pytest.fixture
def receiver(servers):
    return servers.run(Receiver())
