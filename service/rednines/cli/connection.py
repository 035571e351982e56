"""How an operator's command reaches the service's Redis."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from rednines.application.clock import Clock
from rednines.application.service import Service
from rednines.folders import printable
from rednines.metrics import Metrics
from rednines.server.embedded import EmbeddedServer
from rednines.settings import SettingError, Settings
from rednines.store.connection.base import RedisFault, Unavailable


@contextmanager
def connected(settings: Settings) -> Iterator[Service]:
    """Yields a `Service` with no jobs. A stopped embedded server is started for the duration."""
    with ExitStack() as stack:
        if not settings.redis_url:
            embedded = EmbeddedServer(settings.data_dir)
            if not embedded.has_data():
                raise SettingError(
                    f"{printable(embedded.folder)} holds no games. "
                    "Give the service's --redis-url or --data-dir."
                )
            if not embedded.answers():
                embedded.claim_folder()
                stack.callback(embedded.stop)
                embedded.start()
            settings = replace(settings, redis_url=embedded.url)
        try:
            yield Service(settings, Clock(), Metrics())
        except (Unavailable, RedisFault) as error:
            raise SettingError(
                f"Cannot use Redis ({str(error).rstrip('.')}). "
                "Give the service's --redis-url or --data-dir."
            ) from None
