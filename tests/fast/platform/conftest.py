import pytest


@pytest.fixture
def redis(servers):
    """Each test has a Redis of its own, since it looks at all of a tenant's games."""
    return servers.redis(appendfsync="everysec")


@pytest.fixture
def api(servers, redis):
    return servers.instance(redis).api
