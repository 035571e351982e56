"""Settings that make sense one by one, but not together."""

import logging

from rednines import logs
from rednines.settings import SettingError, Settings, misspelt_variables
from rednines.table.events import FACTS


def check_settings(settings: Settings) -> None:
    for given, meant in misspelt_variables().items():
        logs.event(logging.WARNING, f"{given} is not a setting. Did you mean {meant}?")
    if not settings.api_keys and not settings.allow_anonymous:
        raise SettingError(
            "Nobody could create a game. Set REDNINES_API_KEYS=tenant:key, or let anyone create "
            "games with REDNINES_ALLOW_ANONYMOUS=true (--allow-anonymous)."
        )
    for endpoint in settings.webhooks:
        if endpoint.tenant not in settings.api_keys.values():
            raise SettingError(
                f"REDNINES_WEBHOOKS names the tenant {endpoint.tenant}, which has no key. "
                "Add it to REDNINES_API_KEYS, or mend the name."
            )
        if unknown := endpoint.types - FACTS.keys():
            raise SettingError(
                f"REDNINES_WEBHOOKS has the unknown type {min(unknown)!r}. "
                f"Choose from {', '.join(FACTS)}."
            )
