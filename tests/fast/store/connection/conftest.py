import pytest

from rednines.store.connection import client_for
from tests.support.topologies import Cluster


@pytest.fixture(scope="session")
def cluster(shared_servers):
    return Cluster(shared_servers)


@pytest.fixture(params=["redis", "cluster"])
def url(request):
    return request.getfixturevalue(request.param).url


@pytest.fixture
def client(url):
    return client_for(url)
