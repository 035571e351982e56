"""The checks before a service starts. Each problem is one line that says how to fix it."""

import logging

from rednines import logs
from rednines.settings import SettingError, Settings, misspelt_variables
from rednines.tenants import Roster


def check_settings(settings: Settings) -> None:
    """Refuse settings that make sense one by one, but not together."""
    for given, meant in misspelt_variables().items():
        logs.event(logging.WARNING, f"{given} is not a setting. Did you mean {meant}?")
    if not settings.has_tenants and not settings.allow_anonymous:
        raise SettingError(
            "Nobody could create a game. Set REDNINES_API_KEYS=tenant:key or "
            "REDNINES_TENANTS_FILE, or let anyone create games "
            "with REDNINES_ALLOW_ANONYMOUS=true (--allow-anonymous)."
        )
    Roster(settings).check_webhook_tenants()


def check_redis(settings: Settings, is_embedded: bool = False, is_start: bool = True) -> None:
    """Check that Redis is fit to keep games. Raises SettingError if not, or Unavailable if down.

    If this deployment has passed the check before, then at start-up a problem that does not break
    requests is only logged. Refusing to start would not help: the other instances are serving the
    same games anyway, and a failover can cause such a problem for a while.
    """
    # Imported late: gunicorn's master must not load redis-py before gevent patches the workers.
    from rednines.store.connection.errors import Protected
    from rednines.store.health import find_faults, not_accepted, note_fit, was_fit
    from rednines.store.redis_store import Store

    store = Store(settings)
    try:
        faults = find_faults(store.client, store.keys, allow_volatile=False)
    except Protected as error:
        raise SettingError(f"Cannot use Redis at {store.client.url.place} ({error}).") from None
    if is_start and not any(fault.is_certain for fault in faults):
        note_fit(store.client, store.keys)
    faults = not_accepted(faults, settings.allow_volatile_redis)
    if certain := [fault for fault in faults if fault.is_certain]:
        can_serve = is_start and not any(fault.breaks_requests for fault in certain)
        if not (can_serve and was_fit(store.client, store.keys)):
            raise SettingError(*(fault.message for fault in certain))
    for fault in faults:
        logs.event(logging.ERROR if fault.is_certain else logging.WARNING, fault.message)
    if not settings.secret_key and not is_embedded:
        logs.event(
            logging.WARNING,
            "REDNINES_SECRET_KEY is not set, so one is kept in Redis, where whoever reads it can "
            "make tokens. Set it to the output of `openssl rand -hex 32`.",
        )
