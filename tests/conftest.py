"""Set-up for both tiers. It imports little, so that `fast/` can apply gevent's patches first."""

import gc

import pytest

TIERS = ("fast", "slow")


def pytest_configure(config):
    """Allow only one tier in a run.

    gevent patches the process that runs `fast/`, and browsers cannot be driven from a patched
    process.
    """
    paths = [(config.invocation_params.dir / name).resolve() for name in config.args]
    folders = [config.rootpath / "tests" / tier for tier in TIERS]
    chosen = [one for one in folders if all(path.is_relative_to(one) for path in paths)]
    if not chosen:
        raise pytest.UsageError("Name tests of one tier only: tests/fast or tests/slow.")

    from rednines.settings import SettingError
    from tests.support.servers import find_server
    from tests.support.whole_run import WholeRun

    try:
        find_server()  # This may install Redis, which can exceed a test's time limit.
    except SettingError as error:
        raise pytest.UsageError(*error.args) from None
    config.pluginmanager.register(WholeRun(config, chosen[0].name, is_whole=paths == chosen))


def pytest_collection_finish():
    """Exempt what pytest has loaded from garbage collection.

    Scanning it would pause every thread, including a test's simulated players, for too long.
    """
    gc.freeze()
