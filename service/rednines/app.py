"""Starts a worker's application and background jobs, and shuts them down in order."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import gevent
from flask import Flask
from gevent import monkey

from rednines import logs
from rednines.application.clock import Clock
from rednines.application.service import Service
from rednines.factory import make_app
from rednines.folders import metrics_folder
from rednines.jobs.runner import Jobs
from rednines.metrics import Metrics
from rednines.migration import migrate, not_migrated
from rednines.preflight import check_redis, check_settings
from rednines.settings import Settings, read_settings
from rednines.store.connection import client_for
from rednines.store.connection.base import RedisFault, Unavailable
from rednines.store.keys import Keys

_SECONDS_BETWEEN_TRIES_TO_MIGRATE = 1


def create_app() -> Flask:
    settings = read_settings()
    logs.configure(settings)
    check_settings(settings)
    if not metrics_folder():
        message = "Set PROMETHEUS_MULTIPROC_DIR, or /metrics will lack the workers' counts."
        logs.event(logging.WARNING, f"prometheus_client was imported first. {message}")
    try:
        check_redis(settings)
    except Unavailable as error:
        logs.event(logging.WARNING, "Redis does not answer yet", reason=str(error))
    else:
        try_to_migrate(settings)
    return build_app(settings)


def try_to_migrate(settings: Settings) -> None:
    """Migrate the stored data before serving. If Redis cannot do it now, the workers retry."""
    with suppress(Unavailable, RedisFault):
        # Checked first, because building a `Service` is costly: it processes every tenant again.
        if not_migrated(client_for(settings.redis_url or ""), Keys(settings.key_prefix)):
            migrate(Service(settings, Clock(), Metrics()))


def build_app(settings: Settings, is_embedded: bool = False) -> Flask:
    service = Service(settings, Clock(), Metrics(), is_embedded)
    app = make_app(service)
    if monkey.is_module_patched("socket"):
        _start_working(service)
    else:
        # gevent has not patched this process, which may only be the workers' parent, as under
        # `gunicorn --preload`. So the jobs start at the first request.
        app.before_request(_once(lambda: _start_working(service)))
    return app


def _start_working(service: Service) -> None:
    jobs = Jobs(service)
    jobs.start()
    threading.Thread(target=_finish_migrating, args=(service, jobs), daemon=True).start()
    stop_worker = signal.getsignal(signal.SIGTERM)
    if not callable(stop_worker):
        return

    def drain_and_stop(number: int, frame: FrameType | None) -> None:
        # End the open streams, or they would keep the worker alive for the whole graceful timeout.
        gevent.get_hub().loop.run_callback_threadsafe(service.feeds.drain)
        stop_worker(number, frame)

    if monkey.is_module_patched("socket"):
        signal.signal(signal.SIGTERM, drain_and_stop)


def _finish_migrating(service: Service, jobs: Jobs) -> None:
    logged = ""
    while not (jobs.is_migrated.is_set() or service.feeds.is_draining):
        try:
            migrate(service)
            jobs.is_migrated.set()
        except (Unavailable, RedisFault) as error:
            if str(error) != logged:
                logs.event(logging.WARNING, "migration put off", reason=(logged := str(error)))
            time.sleep(_SECONDS_BETWEEN_TRIES_TO_MIGRATE)


def _once(action: Callable[[], None]) -> Callable[[], None]:
    first = threading.Lock()

    def run() -> None:
        if first.acquire(blocking=False):
            action()

    return run
