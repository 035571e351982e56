import pytest


@pytest.fixture
def redis(servers):
    """Each test has a Redis of its own, since it looks at all of a tenant's games."""
    return servers.redis(appendfsync="no")
