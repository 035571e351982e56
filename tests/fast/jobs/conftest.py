import os
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest

from rednines.cli.main import main
from rednines.jobs import delivery
from tests.fast.harness.timeline import WorkerClock
from tests.support.receiver import Receiver
from tests.support.servers import environment
from tests.support.topologies import Certificates


@pytest.fixture
def rednines(clock, capsys, monkeypatch):
    """Runs an operator's command in this process, and by the test's clock."""
    monkeypatch.setattr("rednines.cli.connection.Clock", lambda: WorkerClock(clock))

    def run(*arguments, **settings):
        with patch.dict(os.environ, environment(**settings), clear=True):
            status = main([str(one) for one in arguments])
        return CompletedProcess(arguments, status, *capsys.readouterr())

    return run


@pytest.fixture
def down(clock):
    """A receiver that refuses connections until it is given to `servers.run`."""
    with Receiver(now=lambda: clock.now, wait_until=clock.advance_until) as receiver:
        yield receiver


@pytest.fixture
def trusted(servers, monkeypatch):
    """Certificates that deliveries trust. A process reads its authorities only once."""
    certificates = Certificates(servers.folder("tls"))
    monkeypatch.setenv("SSL_CERT_FILE", certificates.ca)
    delivery._tls.cache_clear()
    yield certificates
    delivery._tls.cache_clear()
