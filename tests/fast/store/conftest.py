import os
from subprocess import CompletedProcess

import pytest

from rednines.cli import connection
from rednines.cli.main import main
from tests.fast.harness.timeline import WorkerClock
from tests.support.servers import environment


@pytest.fixture
def rednines(redis, clock, monkeypatch, capsys):
    """Runs an operator's command in this process, on the test's Redis and by the test's clock."""

    def run(*arguments, **settings):
        with monkeypatch.context() as patch:
            patch.setattr(connection, "Clock", lambda: WorkerClock(clock))
            for name in os.environ.keys() - (wanted := environment(**settings)).keys():
                patch.delenv(name)
            for name, value in wanted.items():
                patch.setenv(name, value)
            status = main([*arguments, "--redis-url", redis.url])
        return CompletedProcess(arguments, status, *capsys.readouterr())

    return run
