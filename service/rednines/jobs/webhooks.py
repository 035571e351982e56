"""Sends the outbox's webhooks: in order within a game, with retries, each endpoint separately."""

import logging
import random
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from gevent.pool import Group

from rednines import logs, slices
from rednines.application.service import Service
from rednines.jobs.delivery import TIMEOUT_SECONDS, Failure, WebhookClient
from rednines.jobs.tasks import attempt
from rednines.settings import Endpoint
from rednines.store.keys import Queue
from rednines.store.outbox import Claim, Cursor, Delivery, Failed, Pair, wants
from rednines.store.snapshots import Page
from rednines.table.events import Event
from rednines.table.game import Millis

_AT_ONCE_PER_ENDPOINT = 32
_LONGEST_BACKLOG = 10_000
_EVENTS_PER_CLAIM = 200
_ATTEMPT: Millis = (TIMEOUT_SECONDS + 2) * 1000
LEASE: Millis = _ATTEMPT + 3000
_LONGEST_SET_ASIDE: Millis = 60_000
_TIME_TO_RELOAD: Millis = 5000
_JITTER = 0.2
_ENDS_ANY_TURN = {"turn_started", "hold_started", "round_ended", "game_finished", "game_abandoned"}
_ENDS_OWN_TURN = {"seat_left", "seat_away"}


def _is_passed_turn(event: Event, later: Sequence[Event]) -> bool:
    """Whether the event starts a player's turn, and the `later` events show that it has ended."""
    return event.type == "turn_started" and any(
        one.type in _ENDS_ANY_TURN
        or (one.type in _ENDS_OWN_TURN and one.facts["seat"] == event.facts["seat"])
        for one in later
    )


class Backlog:
    """The claims (leases on games' webhooks) that wait for one endpoint, served oldest first."""

    def __init__(self, serve: Callable[[Claim], None], greenlets: Group) -> None:
        self._serve = serve
        self._greenlets = greenlets
        self._waiting: OrderedDict[Pair, Claim] = OrderedDict()
        self._servers = 0

    def add(self, claim: Claim) -> None:
        """Queue a claim. If its game is already waiting, it takes the old claim's place."""
        if len(self._waiting) >= _LONGEST_BACKLOG and claim.pair not in self._waiting:
            return  # The work stays in Redis, and is claimed again when its lease ends.
        self._waiting[claim.pair] = claim
        if self._servers < _AT_ONCE_PER_ENDPOINT:
            self._servers += 1
            self._greenlets.spawn(self._work)

    def _work(self) -> None:
        while self._waiting:
            _, claim = self._waiting.popitem(last=False)
            self._serve(claim)
        self._servers -= 1


class Sender:
    """Sends one worker's webhooks, to the endpoints that are configured at the time of sending."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._store = service.store
        self._clock = service.clock
        self._outbox = service.store.outbox
        self._failures = service.store.failures
        self._delays = service.settings.webhook_retry_seconds
        self.sending = Group()  # empty while no delivery is under way or waiting
        self._backlogs: dict[str, Backlog] = defaultdict(lambda: Backlog(self._serve, self.sending))
        self._clients: dict[str, WebhookClient] = {}

    def take(self, members: Sequence[str], claimed_until: Millis) -> None:
        """Queue (game, endpoint) pairs claimed from the outbox, and return before delivering."""
        for member in members:
            pair = Pair(*member.split("|"))
            self._backlogs[pair.endpoint_id].add(Claim(pair, claimed_until))

    def _client(self, endpoint_id: str) -> WebhookClient | None:
        """Return the endpoint's HTTP client, or None if the endpoint is not configured now."""
        endpoint = self._service.tenants.roster.endpoints.get(endpoint_id)
        client = self._clients.pop(endpoint_id, None)
        if endpoint is None:
            return None
        if client is None or client.endpoint != endpoint:
            client = WebhookClient(endpoint, self._service.settings.webhook_proxy, self._clock)
        self._clients[endpoint_id] = client
        return client

    def _serve(self, claim: Claim) -> None:
        """Serve a claim, never raising. A lasting error, such as a damaged game, postpones it."""
        game_id = claim.pair.game_id
        if attempt(Queue.OUTBOX, partial(self._dispatch, claim), game_id):
            shard, member = self._store.keys.of_game(game_id), "|".join(claim.pair)
            postpone = partial(
                self._store.queues.postpone, Queue.OUTBOX, shard, member, claim.until
            )
            attempt(
                Queue.OUTBOX, partial(postpone, self._clock.now() + _LONGEST_SET_ASIDE), game_id
            )

    def _dispatch(self, claim: Claim) -> None:
        if client := self._client(claim.pair.endpoint_id):
            self._deliver_owed(client, claim)
        else:
            self._set_aside(claim)

    def _deliver_owed(self, client: WebhookClient, claim: Claim) -> None:
        """Deliver a pair's next pending events, and then release the claim."""
        slices.work_in((client.endpoint.tenant, "webhooks"))
        cursor, page = self._owed(claim.pair, _EVENTS_PER_CLAIM)
        if page is None:
            self._outbox.settle(claim, cursor, self._clock.now())
            return
        snapshot, tenant = page.snapshot, client.endpoint.tenant
        wanted = self._to_send(client.endpoint, claim.pair, cursor, page)
        end, failed = Cursor(cursor.after + len(page.events)), None
        for number, (event, failures) in enumerate(wanted):
            slices.give_way()
            # Keep the count of attempts only if it is for this event, not for one now skipped.
            is_retry = not number and event.seq == cursor.after + 1
            cursor = Cursor(event.seq - 1, cursor.attempts if is_retry else 0)
            if self._service.feeds.is_draining or self._client(client.endpoint.id) is not client:
                end = cursor
                break
            # Record the previous delivery, and extend the claim to cover this one.
            if number or claim.until - self._clock.now() < _ATTEMPT:
                until = self._clock.now() + LEASE
                latest = self._outbox.settle(claim, cursor, until, failed)
                claim, failed = claim._replace(until=until), None
                if latest is None:
                    return
                if latest != snapshot.commit:  # A player may have left, or have been erased.
                    if (loaded := self._store.games.load(claim.pair.game_id)) is None:
                        break
                    snapshot = loaded
            delivery = Delivery(*claim.pair, event.seq, event.at)
            failure = client.deliver(snapshot.game, event)
            self._service.metrics.count_attempt(tenant, is_success=failure is None)
            if failure:
                due, attempts = self._next_attempt(cursor, failure), max(failures, cursor.attempts)
                failed = Failed(tenant, delivery, event.type, attempts + 1, failure.reason, due)
                _log(failed)
                if due:
                    self._outbox.settle(
                        claim, Cursor(cursor.after, cursor.attempts + 1), due, failed
                    )
                    return
            elif failures:
                self._failures.clear(tenant, delivery)
        self._outbox.settle(claim, end, self._clock.now(), failed)

    def _to_send(
        self, endpoint: Endpoint, pair: Pair, cursor: Cursor, page: Page
    ) -> list[tuple[Event, int]]:
        """Return the page's events that must be sent, each with its number of failed attempts."""
        wanted = _wanted(endpoint, page)
        if not cursor.attempts and cursor.reached is None:
            return [(event, 0) for event in wanted]
        deliveries = {one.seq: Delivery(*pair, one.seq, one.at) for one in page.events}
        failures = self._failures.attempts_at([*deliveries.values()])
        for unwanted in failures.keys() - {deliveries[event.seq] for event in wanted}:
            self._failures.clear(endpoint.tenant, unwanted)
        counted = [(event, failures.get(deliveries[event.seq], 0)) for event in wanted]
        return [(event, n) for event, n in counted if n or event.seq > (cursor.reached or 0)]

    def _next_attempt(self, cursor: Cursor, failure: Failure) -> Millis | None:
        """Return the time of the next attempt, or None if the delivery is to be given up."""
        if failure.is_gone or cursor.attempts >= len(self._delays):
            return None
        wait = max(self._delays[cursor.attempts] * 1000, failure.retry_after)
        # Jitter keeps deliveries that failed together from all being retried together.
        return self._clock.now() + int(wait * random.uniform(1, 1 + _JITTER))

    def _set_aside(self, claim: Claim) -> None:
        """Postpone the webhooks of an unknown endpoint, which is very new or has been removed.

        This uses up no attempt. The webhooks are dropped once the game's last change is older than
        the whole retry schedule.
        """
        cursor, page = self._owed(claim.pair, 1)
        due = self._clock.now()
        if page and page.events:
            age = due - (page.snapshot.game.changed_at or page.events[0].at)
            if age < max(sum(self._delays) * 1000, _TIME_TO_RELOAD):
                due += min(max(age // 10, 500), _LONGEST_SET_ASIDE)
            else:
                cursor = Cursor(page.snapshot.game.version)
                about = {"tenant": page.snapshot.game.tenant, **claim.pair._asdict()}
                logs.event(logging.WARNING, "webhooks dropped", **about)
        self._outbox.settle(claim, cursor, due)

    def _owed(self, pair: Pair, limit: int) -> tuple[Cursor, Page | None]:
        cursor = self._outbox.cursor(pair)
        if cursor is None:
            return Cursor(0), None
        return cursor, self._store.games.read(pair.game_id, cursor.after, limit)


def _log(failed: Failed) -> None:
    logs.event(
        logging.WARNING,
        "webhook failed" if failed.due else "webhook given up",
        tenant=failed.tenant,
        game_id=failed.delivery.game_id,
        delivery=failed.delivery.id,
        type=failed.type,
        attempt=failed.attempts,
        reason=failed.error,
    )


def _wanted(endpoint: Endpoint, page: Page) -> list[Event]:
    return [
        event
        for number, event in enumerate(page.events, 1)
        if wants(endpoint, page.snapshot.game, event)
        and not (endpoint.skip_passed_turns and _is_passed_turn(event, page.events[number:]))
    ]
