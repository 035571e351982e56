import pytest

from tests.support.servers import TENANTS


@pytest.fixture(scope="module")
def shared_api(module_servers):
    """One instance for all the tests of a module, which must not depend on each other's games."""
    return module_servers.instance(module_servers.redis(), tenants=TENANTS).api
