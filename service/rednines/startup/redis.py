"""Whether Redis is fit to keep games."""

import logging

from rednines import logs
from rednines.settings import Settings
from rednines.store.redis_store import Store
from rednines.store.server import check_suitable

_SHORTEST_GOOD_SECRET = 16


def check_redis(settings: Settings, is_embedded: bool = False) -> None:
    """Raises Unavailable if Redis does not answer, and logs what an operator should know."""
    warnings = check_suitable(Store(settings).link)
    if not settings.secret_key and not is_embedded:
        warnings.append(
            "REDNINES_SECRET_KEY is not set, so one is kept in Redis, where whoever reads it can "
            "make tokens. Set it to the output of `openssl rand -hex 32`."
        )
    secrets = [*settings.api_keys, *filter(None, [settings.secret_key])]
    if any(len(secret) < _SHORTEST_GOOD_SECRET for secret in secrets):
        warnings.append(
            "An API key or the secret key is short enough to guess. Use 32 random bytes."
        )
    for warning in warnings:
        logs.event(logging.WARNING, warning)
