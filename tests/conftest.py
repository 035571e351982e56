import gc
from contextlib import ExitStack, contextmanager

import pytest

from rednines.api.problem_types import PROBLEM_TYPES
from tests.support import contract, manual
from tests.support.client import Api
from tests.support.release import checkout
from tests.support.secrets import secrets_in
from tests.support.servers import ROOT, TENANTS, Instance, RedisServer

# `make quick` takes its tests from these files, which need nothing but Python and one Redis.
QUICK_FILES = (
    "tests/rules/*",
    "tests/table/*",
    "tests/api/*",
    "tests/application/test_idempotency.py",
    "tests/store/test_format.py",
    "tests/docs/*",
    "tests/test_settings.py",
)
NOT_QUICK_FILES = ("test_playouts*", "api/test_operations.py", "api/test_worked_examples.py")


class Servers:
    """Starts real servers, and stops them in reverse order."""

    def __init__(self, stack, folders):
        self._stack, self._folders = stack, folders

    def run(self, process):
        self._stack.callback(process.stop)
        return process.start()

    def folder(self, name="server"):
        return self._folders.mktemp(name)

    def redis(self, **options):
        return self.run(RedisServer(self.folder("redis"), **options))

    def instance(self, redis=None, **settings):
        """A service on a Redis server, on `redis_url`, or with neither on the embedded server."""
        folder = self.folder("instance")
        place = {"redis_url": redis and redis.url, "data_dir": folder / "data"}
        instance = Instance(folder, **place | settings)
        instance.api = self._stack.enter_context(Api(instance.url))
        self._stack.callback(_check_log, instance)
        return self.run(instance)


def _check_log(instance):
    assert not secrets_in(instance.log), f"{instance.log_path} holds a secret"


@contextmanager
def _servers(folders):
    with ExitStack() as stack:
        yield Servers(stack, folders)


@pytest.fixture
def servers(tmp_path_factory):
    """For a test that needs servers of its own."""
    with _servers(tmp_path_factory) as started:
        yield started


@pytest.fixture(scope="module")
def module_servers(tmp_path_factory):
    with _servers(tmp_path_factory) as started:
        yield started


@pytest.fixture(scope="session")
def shared_servers(tmp_path_factory):
    with _servers(tmp_path_factory) as started:
        yield started


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Release 1.0.0. `command_of(released, "serve")` is the command that runs it."""
    return checkout("1.0.0", tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session")
def last_release(tmp_path_factory):
    return checkout("1.1.0", tmp_path_factory.mktemp("released"))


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


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run only the tests of `make quick`")


def pytest_ignore_collect(collection_path, config):
    if not (config.option.quick and collection_path.match("test_*.py")):
        return None
    matches = collection_path.match
    return (
        True if any(map(matches, NOT_QUICK_FILES)) or not any(map(matches, QUICK_FILES)) else None
    )


def pytest_collection_modifyitems(config, items):
    """A quick test starts no server of its own, and is not marked `slow`."""
    if config.option.quick:
        slow = {
            item
            for item in items
            if "servers" in item.fixturenames or item.get_closest_marker("slow")
        }
        config.hook.pytest_deselected(items=list(slow))
        items[:] = [item for item in items if item not in slow]


def pytest_collection_finish():
    """To scan what pytest has loaded stops every thread, and so a test's players, for too long."""
    gc.freeze()


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    """Under pytest-xdist, the main process collects what each worker saw and ran."""
    output = getattr(node, "workeroutput", {})
    contract.codes_seen.update(output.get("codes_seen", ()))
    manual.taken.update(output.get("samples_taken", ()))


def pytest_sessionfinish(session):
    """A whole run must see each problem code in a real answer, and run each sample of the docs."""
    config = session.config
    if hasattr(config, "workeroutput"):
        config.workeroutput["codes_seen"] = sorted(contract.codes_seen)
        config.workeroutput["samples_taken"] = sorted(manual.taken)
        return
    if session.exitstatus != 0:
        return
    unseen = PROBLEM_TYPES.keys() - contract.codes_seen
    if _is_whole_run(config) and unseen:
        print(f"\nFAILED: no test produced the problem codes {', '.join(sorted(unseen))}")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
    if _is_whole_run(config) or _is_whole_run(config, of="samples"):
        _check_samples(session)


def _check_samples(session):
    places = ", ".join(manual.neglected(manual.PAGES, manual.taken))
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped", ())
    if places and any("samples" in report.keywords for report in skipped):
        print(f"\nNOT RUN: the samples at {places}")  # In CI, no test is skipped.
    elif places:
        print(f'\nFAILED: run the samples at {places}, or say before them "{manual.MARK}"')
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _is_whole_run(config, of=""):
    """Of all the tests, or of all those with one marker."""
    filters = ("quick", "keyword", "ignore", "deselect", "collectonly", "lf")
    is_filtered = any(config.getoption(name, None) for name in filters)
    is_everywhere = config.args in (["tests"], [str(ROOT / "tests")])
    return is_everywhere and config.option.markexpr == of and not is_filtered
