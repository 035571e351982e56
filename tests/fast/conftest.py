"""The first tier: the application in this process, on a real Redis, with a clock that tests move.

Each test gets an empty Redis, an application of its own and a clock of its own.
"""

from gevent import monkey

# Patch as a worker does, so that streams, jobs and a test's own threads are all greenlets.
monkey.patch_all()

import random
import secrets
from functools import partial

import gevent
import pytest

from tests.fast.harness.launcher import InProcessLauncher
from tests.fast.harness.timeline import WorkerClock
from tests.support.commands import call_rednines
from tests.support.servers import TENANTS

# pytest-xdist hands out tests from a real thread. With no timer running, gevent would take a wait
# for that thread to be a deadlock.
gevent.get_hub().loop.timer(3600, repeat=3600).start(lambda: None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Seed deals and ids from the test's name, so that no run can fail on a rare deal."""
    random.seed(item.nodeid)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(secrets, "token_bytes", random.Random(f"{item.nodeid} secrets").randbytes)
        return (yield)


@pytest.fixture
def servers(tmp_path_factory):
    """For a test that needs other settings, or a Redis that it may stop or configure."""
    with InProcessLauncher(tmp_path_factory) as launcher:
        yield launcher


@pytest.fixture(scope="module")
def module_servers(tmp_path_factory):
    """For games that take long to make, and that several tests only read."""
    with InProcessLauncher(tmp_path_factory) as launcher:
        yield launcher


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with InProcessLauncher(tmp_path_factory) as launcher:
        yield launcher.redis()


@pytest.fixture
def redis(shared_redis):
    """An empty server. Later tests use it too, so leave it running, and its settings alone."""
    for kind in ("normal", "pubsub"):
        shared_redis.client.client_kill_filter(_type=kind, skipme=True)
    shared_redis.client.flushall()
    return shared_redis


@pytest.fixture
def clock(servers):
    """The clock of all the instances that this test starts.

    It moves only when the test moves it.
    """
    return servers.clock


@pytest.fixture
def instance(servers, redis):
    return servers.instance(redis, tenants=TENANTS)


@pytest.fixture
def api(instance):
    return instance.api


@pytest.fixture
def other_api(servers, redis):
    """A second instance on the same Redis."""
    return servers.instance(redis, tenants=TENANTS).api


@pytest.fixture
def rednines(redis, clock, monkeypatch):
    """Runs an operator's command in this process, on `redis` and by the test's clock."""
    own_clock = WorkerClock(clock)
    own_clock.sleep = clock.advance  # The instances work while the command waits for them.
    monkeypatch.setattr("rednines.cli.connection.Clock", lambda: own_clock)
    return partial(call_rednines, redis_url=redis.url)
