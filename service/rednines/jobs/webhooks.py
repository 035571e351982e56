"""Working through the outbox: in order within a game, with retries, each endpoint on its own."""

import logging

from gevent.lock import BoundedSemaphore

from rednines import logs
from rednines.games import clock
from rednines.games.service import Service
from rednines.jobs.delivery import TIMEOUT_SECONDS, deliver
from rednines.settings import Endpoint
from rednines.store.outbox import Cursor, Delivery, Pair, wants
from rednines.table.game import Millis

_AT_ONCE_PER_ENDPOINT = 32
_WAIT_FOR_ROOM_SECONDS = 2
_STEPS_PER_CLAIM = 50
_PAGE = 100
LEASE: Millis = (_WAIT_FOR_ROOM_SECONDS + TIMEOUT_SECONDS + 3) * 1000


class Sender:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._outbox = service.store.outbox
        self._delays = service.settings.webhook_retry_seconds
        self._endpoints = {
            endpoint.id: (endpoint, BoundedSemaphore(_AT_ONCE_PER_ENDPOINT))
            for endpoint in service.settings.webhooks
        }

    def serve(self, member: str) -> None:
        """Deliver what a claimed pair is owed. With no room, it comes round after its lease."""
        pair = Pair(*member.split("|"))
        if pair.endpoint_id not in self._endpoints:
            return self._set_aside(pair)
        endpoint, room = self._endpoints[pair.endpoint_id]
        if room.acquire(timeout=_WAIT_FOR_ROOM_SECONDS):
            try:
                for steps_left in reversed(range(_STEPS_PER_CLAIM)):
                    keep = bool(steps_left) and not self._service.feeds.is_draining
                    if not (self._step(pair, endpoint, keep) and keep):
                        break
            finally:
                room.release()
        return None

    def _step(self, pair: Pair, endpoint: Endpoint, keep_claim: bool) -> bool:
        """Try the next event that the endpoint wants. True if more may follow at once."""
        cursor = self._outbox.cursor(pair)
        page = self._service.store.games.read(pair.game_id, cursor.after, _PAGE)
        if page is None:
            return self._outbox.settle(pair, cursor, cursor, clock.now())
        game, failed = page.snapshot.game, None
        event = next((event for event in page.events if wants(endpoint, game, event)), None)
        if event:
            trouble = deliver(endpoint, game, event)
            self._service.metrics.deliveries.labels("failure" if trouble else "success").inc()
            if trouble:
                delivery = Delivery(*pair, event.seq)
                logs.event(logging.WARNING, "webhook failed", delivery=delivery.id, reason=trouble)
                if self._retry_later(pair, cursor, event.seq - 1):
                    return False
                failed = delivery
        after = event.seq if event else cursor.after + len(page.events)
        due = clock.now() + (LEASE if keep_claim else 0)
        return self._outbox.settle(pair, cursor, Cursor(after), due, failed)

    def _retry_later(self, pair: Pair, cursor: Cursor, after: int) -> bool:
        if cursor.attempts >= len(self._delays):
            return False
        due = clock.now() + self._delays[cursor.attempts] * 1000
        self._outbox.settle(pair, cursor, Cursor(after, cursor.attempts + 1), due)
        return True

    def _set_aside(self, pair: Pair) -> None:
        """An endpoint that this worker does not know: being rolled out, or removed for good."""
        cursor = self._outbox.cursor(pair)
        if not self._retry_later(pair, cursor, cursor.after):
            snapshot, _ = self._service.store.games.load(pair.game_id)
            end = Cursor(snapshot.game.version if snapshot else 0)
            self._outbox.settle(pair, cursor, end, clock.now())
