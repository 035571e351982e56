"""The second tier: real processes, other programs and earlier releases, in real time."""

import pytest

from tests.support.launcher import Launcher
from tests.support.release import checkout
from tests.support.servers import TENANTS


@pytest.fixture
def servers(tmp_path_factory):
    """For a test that needs servers of its own."""
    with Launcher(tmp_path_factory) as launcher:
        yield launcher


@pytest.fixture(scope="module")
def module_servers(tmp_path_factory):
    with Launcher(tmp_path_factory) as launcher:
        yield launcher


@pytest.fixture(scope="session")
def shared_servers(tmp_path_factory):
    with Launcher(tmp_path_factory) as launcher:
        yield launcher


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Release 1.0.0. `command_of(released, "serve")` is the command that runs it."""
    return checkout("1.0.0", tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session")
def last_release(tmp_path_factory):
    return checkout("1.1.0", tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session")
def release_2(tmp_path_factory):
    return checkout("2.0.0", tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session")
def redis(shared_servers):
    return shared_servers.redis()


@pytest.fixture(scope="session")
def instance(shared_servers, redis):
    return shared_servers.instance(redis, tenants=TENANTS)


@pytest.fixture(scope="session")
def api(instance):
    return instance.api


@pytest.fixture(scope="session")
def other_api(shared_servers, redis):
    """A second instance on the same Redis."""
    return shared_servers.instance(redis, tenants=TENANTS).api
