"""Sandbox games do not affect each other, so the tests of a file share instances and a clock."""

import pytest

from tests.support.servers import TENANTS


@pytest.fixture(scope="module")
def redis(module_servers):
    return module_servers.redis()


@pytest.fixture(scope="module")
def clock(module_servers):
    return module_servers.clock


@pytest.fixture(scope="module")
def instance(module_servers, redis):
    return module_servers.instance(redis, tenants=TENANTS)


@pytest.fixture(scope="module")
def other_api(module_servers, redis):
    return module_servers.instance(redis, tenants=TENANTS).api
