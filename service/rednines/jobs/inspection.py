"""Repeats the check of Redis while the service runs, because its settings and ACL can change."""

import logging

from rednines import logs
from rednines.application.service import Service
from rednines.store.health import find_faults

PAUSE_SECONDS = 20


def inspect_redis(service: Service) -> None:
    """Log new misconfigurations. The service keeps running, as stopping would not save a game."""
    store, known = service.store, service.redis_faults
    found = find_faults(store.client, store.keys, service.settings.allow_volatile_redis)
    service.redis_faults = [fault for fault in found if fault.is_certain]
    for fault in service.redis_faults:
        if fault not in known:
            logs.event(logging.ERROR, fault.message, fault=fault.kind)
    if known and not service.redis_faults:
        logs.event(logging.INFO, "Redis is fit again")
