import pytest

from rednines.jobs import delivery
from tests.support.receiver import Receiver
from tests.support.topologies import Certificates


@pytest.fixture
def down(clock):
    """A receiver that refuses connections until it is given to `servers.run`."""
    with Receiver(now=lambda: clock.now, wait_until=clock.advance_until) as receiver:
        yield receiver


@pytest.fixture
def trusted(servers, monkeypatch):
    """Certificates that webhook deliveries trust. The cached TLS context is reset to load them."""
    certificates = Certificates(servers.folder("tls"))
    monkeypatch.setenv("SSL_CERT_FILE", certificates.ca)
    delivery.tls_context.cache_clear()
    yield certificates
    delivery.tls_context.cache_clear()
