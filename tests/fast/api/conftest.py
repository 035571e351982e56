import pytest

from tests.support.servers import TENANTS


@pytest.fixture(scope="module")
def shared_api(module_servers):
    """One instance for the cases of a long table. They must not depend on each other's games."""
    return module_servers.instance(module_servers.redis(), tenants=TENANTS).api
