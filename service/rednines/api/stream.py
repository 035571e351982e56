"""Server-sent events."""

import random
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from wsgiref.types import WSGIEnvironment

import orjson
from flask import Request, Response, request

from rednines.api.calls import Call
from rednines.api.compression import gzipped
from rednines.api.contract.components import EVENT_ID_PATTERN
from rednines.api.hangups import send_timeout, watch_for_hangup
from rednines.api.problems import InvalidRequest, log_lasting_error
from rednines.api.replies import respond_with_nothing, to_json, view_json
from rednines.application.readers import Reader, presence_view
from rednines.rules.refusal import Refusal
from rednines.slices import FEW_EVENTS, in_slices
from rednines.store.connection.base import RedisFault, Unavailable
from rednines.store.format import Unreadable
from rednines.store.limits import RateLimited
from rednines.store.snapshots import Page
from rednines.table.game import Game
from rednines.table.view import Json, event_view

# This is less than the 10 s after which many mobile clients drop a silent connection.
KEEP_ALIVE_SECONDS = 7
# A stream or long poll rereads its game this often, even with no notification of a change. A stream
# also renews its leases then: the expiring entries in Redis that count it as open.
LOOK_SECONDS = 2 * KEEP_ALIVE_SECONDS
SEND_SECONDS = 10
# An estimate of the memory that a page of past events takes until the client has received it.
BYTES_TO_CATCH_UP = 300_000
# Without these headers, a proxy that compresses or buffers would delay the messages.
_HEADERS = [("Cache-Control", "no-store, no-transform"), ("X-Accel-Buffering", "no")]
_GZIPPED = [("Content-Encoding", "gzip"), ("Vary", "Accept-Encoding")]
_MEDIA_TYPE = "text/event-stream; charset=utf-8"


def last_event_id() -> str:
    given = request.headers.get("Last-Event-ID", "")
    if not re.fullmatch(EVENT_ID_PATTERN, given):
        raise InvalidRequest("Last-Event-ID must be the `id` of a message, which is a number.")
    return given


def open_stream(
    call: Call, after: int | None, with_views: bool, with_presence: bool, compress: bool
) -> Response:
    tx, game = call.tx, call.tx.game
    if resumed_at := last_event_id():
        after = int(resumed_at)
        if game.is_over and after == game.version:
            return respond_with_nothing(tx)
    cursor = game.version if after is None else after
    body = Stream(call.admission.reader(), cursor, with_views, with_presence).run(request.environ)
    is_gzipped = compress and request.accept_encodings["gzip"] > 0
    return Response(
        gzipped(body) if is_gzipped else body,
        200,
        _HEADERS + _GZIPPED * is_gzipped,
        content_type=_MEDIA_TYPE,
        direct_passthrough=True,
    )


def retry_later(error: Exception, asked: Request) -> Response | None:
    """A 200 that tells a stream's client to reconnect later, or None if the error is permanent."""
    is_newer = isinstance(error, Unreadable) and error.is_newer
    if not is_newer and not isinstance(error, Unavailable | RateLimited):
        return None
    given = asked.headers.get("Last-Event-ID") or asked.args.get("after")
    cursor = int(given) if given and re.fullmatch(EVENT_ID_PATTERN, given) else None
    return Response(_retry(error, cursor), 200, _HEADERS, content_type=_MEDIA_TYPE)


class Stream:
    """One client's stream: its position in the game's events, and what it has been sent."""

    def __init__(self, reader: Reader, cursor: int, with_views: bool, with_presence: bool) -> None:
        self._reader = reader
        self._clock = reader.clock
        self._cursor = cursor
        self._with_views = with_views
        self._with_presence = with_presence
        self._commit_shown: str | None = None
        self._presence_shown: Json | None = None
        self._presence_ends_at = float("inf")
        self._has_started = False
        self._is_behind = True
        self._is_complete = False

    def run(self, environ: WSGIEnvironment) -> Generator[bytes, None, None]:
        try:
            with (
                self._reader.connected(),
                watch_for_hangup(environ, self._reader),
                send_timeout(environ, SEND_SECONDS),
            ):
                yield from self._follow()
            if not self._is_complete:
                yield _retry(None, self._cursor)
        except (Unavailable, RateLimited) as error:
            yield _retry(error, self._cursor)
        except (Unreadable, RedisFault) as error:
            log_lasting_error(error, environ, self._reader.game_id)
            yield _retry(error, self._cursor)
        except Refusal:
            return  # The caller lost access or the game is gone. A reconnect gets the error.

    def _follow(self) -> Iterator[bytes]:
        interval = KEEP_ALIVE_SECONDS * 1000
        keep_alive_at, keep_alives = self._clock.monotonic() + interval, 0
        should_look = True
        while not self._reader.is_ended:
            if should_look and self._reader.is_far_behind(self._cursor):
                yield from self._catch_up()
            elif should_look and (messages := self._look()):
                yield messages
            if self._is_complete:
                return
            wait_until = min(keep_alive_at, self._presence_ends_at)
            should_look = self._is_behind or self._reader.wait(wait_until)
            now = self._clock.monotonic()
            should_look |= now >= self._presence_ends_at
            if now >= keep_alive_at:
                yield b": keep-alive\n\n"
                keep_alive_at, keep_alives = self._clock.monotonic() + interval, keep_alives + 1
                if keep_alives % (LOOK_SECONDS // KEEP_ALIVE_SECONDS) == 0:
                    self._reader.renew()
                    should_look = True

    def _catch_up(self) -> Iterator[bytes]:
        """Send a page of past events. Memory is reserved first, since `_look` cannot be undone."""
        places, owner = self._reader.places, self._reader.owner
        with ExitStack() as until_sent:
            with places.heavy(owner):
                until_sent.enter_context(places.unsent.holding(owner, BYTES_TO_CATCH_UP))
                messages = self._look()
            yield messages

    def _look(self) -> bytes:
        page = self._reader.look(self._cursor)
        messages = self._messages(page)
        if self._with_presence and not self._is_behind:
            try:
                messages += self._presence_message(page.snapshot.game)
            except Unavailable:
                self._reader.end()  # The cursor is past these events, so send them and then close.
        return messages

    def _messages(self, page: Page) -> bytes:
        game, commit = page.snapshot.game, page.snapshot.commit
        parts = []
        is_set_back = self._cursor > game.version
        if is_set_back or not self._has_started:
            self._cursor, self._has_started = min(self._cursor, game.version), True
            parts.append(b"id: %d\n\n" % self._cursor)
        parts.append(_event_messages(page))
        self._cursor += len(page.events)
        self._is_behind = self._cursor < game.version
        if not self._is_behind:
            if is_set_back or (self._with_views and commit != self._commit_shown):
                shown = view_json(page.snapshot, self._reader.viewer)
                parts.append(b"event: view\ndata: %b\n\n" % shown)
            self._commit_shown, self._is_complete = commit, game.is_over
        return b"".join(parts)

    def _presence_message(self, game: Game) -> bytes:
        connected_until = self._reader.presence()
        millis_left = min(connected_until.values(), default=float("inf")) - self._clock.now()
        self._presence_ends_at = self._clock.monotonic() + millis_left + 5
        shown, before = presence_view(game, connected_until), self._presence_shown
        self._presence_shown = shown
        return b"" if shown == before else b"event: presence\ndata: %b\n\n" % to_json(shown)


def _event_messages(page: Page) -> bytes:
    if page.rendered is None:
        page.rendered = b"".join(
            b"id: %d\ndata: %b\n\n" % (event.seq, orjson.dumps(event_view(event)))
            for event in in_slices(page.events, FEW_EVENTS)
        )
    return page.rendered


def _retry(error: Exception | None, cursor: int | None) -> bytes:
    """A `retry:` message. It repeats the last id, or some clients would forget that id."""
    if isinstance(error, RateLimited):
        wait, reason = error.retry_after * 1000, error.code
    else:
        wait, reason = (1000, "unavailable") if error else (250, "reconnect")
    # The wait has random jitter, so that a worker's clients do not all reconnect at once.
    message = f"retry: {wait + random.randrange(750)}\n: {reason}\n"
    return (message + ("\n" if cursor is None else f"id: {cursor}\n\n")).encode()
