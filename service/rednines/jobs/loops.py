"""Background loops, which outlive any error and end when the worker stops."""

import logging
import threading
import time
from collections.abc import Callable

from rednines import logs
from rednines.application.service import Service
from rednines.store.connection.base import RedisFault, Unavailable
from rednines.table.game import Millis

_PAUSE_AFTER_ERROR_SECONDS = 0.5
# A job can have a loop for every shard, so each kind of error is logged once a minute per job.
_QUIET: Millis = 60_000


class Loops:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._quiet_until: dict[tuple[str, type], Millis] = {}

    def start(self, job: str, step: Callable[[], object], pause: float = 0) -> None:
        """Repeat a step, with a pause after each."""
        threading.Thread(target=self._repeat, args=(job, step, pause), daemon=True).start()

    def _repeat(self, job: str, step: Callable[[], object], pause: float) -> None:
        while not self._service.feeds.is_draining:
            try:
                step()
            except Exception as error:
                self._log(job, error)
                time.sleep(_PAUSE_AFTER_ERROR_SECONDS)
            else:
                time.sleep(pause)

    def _log(self, job: str, error: Exception) -> None:
        kind, now = (job, type(error)), self._service.clock.monotonic()
        if now < self._quiet_until.get(kind, now) or self._service.feeds.is_draining:
            return
        self._quiet_until[kind] = now + _QUIET
        if isinstance(error, Unavailable):
            logs.event(logging.WARNING, "job paused", job=job, reason=str(error))
        elif isinstance(error, RedisFault):
            logs.event(logging.ERROR, "job failed", job=job, reason=str(error))
        else:
            logs.failure("job failed", job=job)
