"""Reading a game: its view, events, stream, presence and record."""

from typing import Any

from flask import Response, request
from orjson import Fragment

from rednines.access import policies
from rednines.api.calls import Blueprint, Call, Operation
from rednines.api.contract import examples
from rednines.api.credentials import if_match
from rednines.api.hangups import watch_for_hangup
from rednines.api.replies import AS_VIEW, json_list, respond, to_json, view_json
from rednines.api.schemas.queries import EventsQuery, GameQuery, StreamQuery
from rednines.api.schemas.responses import EventPage, GameRecord, Presence
from rednines.api.schemas.views import Game
from rednines.api.stream import LOOK_SECONDS, last_event_id, open_stream, retry_later
from rednines.application import etags
from rednines.application.queries import all_events
from rednines.application.readers import presence_view
from rednines.application.service import Service
from rednines.slices import FEW_EVENTS, give_way
from rednines.store.connection.base import start_budget
from rednines.store.snapshots import Page, Snapshot
from rednines.table.record import deals, record_head
from rednines.table.view import event_view

blp = Blueprint("Play", __name__, description="Read a game, follow it and play in it.")

_AS_SEAT = ("forbidden", "seat_not_human")


@blp.route("/v1/games/<game_id>")
@Operation("getGame", policies.WATCHERS, refusals=_AS_SEAT, headers=("If-None-Match", "If-Match"))
@blp.arguments(GameQuery(), location="query")
@blp.response(
    200,
    Game,
    description="The game as the caller sees it.",
    example=examples.VIEW,
    headers={"ETag": "ETag"},
)
@blp.alt_response(
    304, description="The view still matches `If-None-Match`.", headers={"ETag": "ETag"}
)
def get_game(call: Call, query: dict[str, Any]) -> Response:
    """Read a game, or wait for it to change

    With `after_version` this is a long poll. It answers as soon as the game's version differs from
    `after_version`, or after `wait` seconds with the unchanged view. It waits even if the game is
    over, so that players can learn of a `rematch_id`.
    """
    tags, tx = if_match(request), call.read()
    etags.check_if_match(tags, tx.snapshot)
    if query.get("after_version") == tx.game.version and query["wait"]:
        tx.snapshot = _next_change(call, query["wait"]).snapshot
    tag = etags.etag(tx.snapshot, tx.viewer)
    headers = [*AS_VIEW, ("ETag", tag)]
    if etags.is_known(tag, request.headers.get("If-None-Match", "")):
        return Response(status=304, headers=headers)
    return respond(view_json(tx.snapshot, tx.viewer), headers)


@blp.route("/v1/games/<game_id>/events")
@Operation("listEvents", policies.WATCHERS, refusals=_AS_SEAT)
@blp.arguments(EventsQuery(), location="query")
@blp.response(200, EventPage, description="A page of events.", example=examples.EVENTS)
def list_events(call: Call, query: dict[str, Any]) -> Response:
    """List a game's events, or wait for the next

    Events contain only public facts and no player's name, and are the same for every caller. A
    client that cannot stream can long poll with `wait` and `view=true`: each response then has the
    new events and the view to draw. As the next `after`, send the last `seq` that you received, or
    the response's `version` if that is lower.
    """
    tx = call.read()
    after, limit = query["after"], query["limit"]
    if after == tx.game.version and query["wait"]:
        page = _next_change(call, query["wait"])
    else:
        reader = call.admission.reader()
        if min(limit, tx.game.version - after) > FEW_EVENTS:
            call.admission.take_place()
        page = reader.look_once(after, limit)
    tx.snapshot, events = page.snapshot, page.events[:limit]
    return respond(
        {
            "events": json_list(map(event_view, events), FEW_EVENTS),
            "has_more": after + len(events) < tx.game.version,
            "version": tx.game.version,
            "game": Fragment(view_json(tx.snapshot, tx.viewer)) if query["view"] else None,
        }
    )


@blp.route("/v1/games/<game_id>/stream")
@Operation(
    "streamGame",
    policies.WATCHERS,
    token_in_query=True,
    refusals=_AS_SEAT,
    headers=("Last-Event-ID",),
    on_error=retry_later,
)
@blp.arguments(StreamQuery(), location="query")
@blp.response(
    200,
    {"type": "string"},
    description="Server-sent events. An unnamed message has a `GameEvent`, a `view` message a "
    "`Game`, and a `presence` message a `Presence`.",
    example=examples.STREAM,
    content_type="text/event-stream",
)
@blp.alt_response(
    204, description="The game is over, and no event follows `Last-Event-ID`. Do not reconnect."
)
def stream_game(call: Call, query: dict[str, Any]) -> Response:
    """Follow a game as server-sent events

    The first line is an `id`: the `seq` after which the stream starts. Each event is an unnamed
    message whose `id` is its `seq`. On connecting, and after each batch of events, the caller's
    view comes as `event: view`. A keep-alive comment comes every 7 s. The stream closes when the
    game is over or the credential stops being valid.

    On a temporary error (Redis is unreachable, too many streams are open, or a worker is stopping),
    the response is a 200 that sends `retry:` and closes, because `EventSource` never reconnects
    after any other status. If `after` or `Last-Event-ID` is beyond the game's version, as it can be
    after a failover that lost plays, the stream starts from that version and sends the view at
    once.
    """
    last_event_id()  # Validate the header now, so that bad input is reported before a wrong seat.
    call.read()
    return open_stream(
        call, query.get("after"), query["view"], query["presence"], query["compress"]
    )


@blp.route("/v1/games/<game_id>/presence")
@Operation("getPresence", policies.WATCHERS)
@blp.response(200, Presence, description="Who is connected.", example=examples.PRESENCE)
def get_presence(call: Call) -> Response:
    """See who is connected

    A seat is connected while it has a stream or a long poll open. It stays connected for 10 s after
    that closes, and after any other request that it makes. A change of presence is not an event and
    does not change the game's version. To follow presence, use `streamGame` with `presence=true`.
    """
    tx = call.read()
    game = tx.game
    connected = tx.service.store.presence.connected_until(game.id, tx.service.clock.now())
    return respond(presence_view(game, connected))


@blp.route("/v1/games/<game_id>/record")
@Operation(
    "getRecord",
    policies.RECORD_READERS,
    refusals=("forbidden", "game_not_over", "game_sealed"),
    is_heavy=True,
)
@blp.response(200, GameRecord, description="The record.", example=examples.RECORD)
def get_record(call: Call) -> Response:
    """Export a game that is over

    The record has the seed, every deal and every event, so that anyone can check the game. The
    record of a `sealed` game needs its tenant's API key with full access, or the host token if the
    game has no tenant.
    """
    tx = call.read()
    head = to_json(record_head(tx.game, tx.viewer))
    return respond(b"%b,%b}" % (head[:-1], _history(tx.service, tx.snapshot)))


def _history(service: Service, snapshot: Snapshot) -> bytes:
    """The record's deals and events. They can near 1 MB, so all callers share a cached copy."""
    game, name = snapshot.game, snapshot.game.id + snapshot.commit
    if (history := service.records.get(name)) is None:
        events = json_list(map(event_view, all_events(service.store, game)), FEW_EVENTS)
        history = to_json({"deals": json_list(deals(game)), "events": events})[1:-1]
        if len(history) <= service.records.maxsize:
            service.records[name] = history
    return history


def _next_change(call: Call, seconds: float) -> Page:
    version, reader, clock = call.tx.game.version, call.admission.reader(), call.service.clock
    until = clock.monotonic() + round(seconds * 1000)
    with reader.connected(), watch_for_hangup(request.environ, reader):
        while True:
            page, now = reader.look(version), clock.monotonic()
            if page.snapshot.game.version != version or now >= until or reader.is_ended:
                break
            reader.wait(min(until, now + LOOK_SECONDS * 1000))
            start_budget()
    give_way()  # All of a game's long polls can reach this line together, so yield to other work.
    return page
