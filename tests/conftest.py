"""What both tiers share. It imports little, because `fast/` must be the first to use sockets."""

import gc

import pytest

TIERS = ("fast", "slow")


def pytest_configure(config):
    """gevent patches the process that runs `fast/`, and browsers cannot be driven from there."""
    paths = [(config.invocation_params.dir / name).resolve() for name in config.args]
    folders = [config.rootpath / "tests" / tier for tier in TIERS]
    chosen = [one for one in folders if all(path.is_relative_to(one) for path in paths)]
    if not chosen:
        raise pytest.UsageError("Name tests of one tier only: tests/fast or tests/slow.")

    from rednines.settings import SettingError
    from tests.support.servers import find_server
    from tests.support.whole_run import WholeRun

    try:
        find_server()  # Installing one can take longer than a test may.
    except SettingError as error:
        raise pytest.UsageError(*error.args) from None
    config.pluginmanager.register(WholeRun(config, chosen[0].name, is_whole=paths == chosen))


def pytest_collection_finish():
    """To scan what pytest has loaded stops every thread, and so a test's players, for too long."""
    gc.freeze()
