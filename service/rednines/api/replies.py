"""The answers that a route can give."""

import json
import re
from collections.abc import Iterable

import orjson
from flask import Response

from rednines.application.transaction import Transaction
from rednines.slices import in_slices
from rednines.store.snapshots import Snapshot
from rednines.table.view import Json, Viewer, may_open_seal, own_view, table_view

Headers = list[tuple[str, str]]

AS_VIEW: Headers = [("Cache-Control", "private, no-cache"), ("Vary", "Authorization")]
NO_STORE: Headers = [("Cache-Control", "no-store")]
_REPLAYED: Headers = [("Idempotency-Replayed", "true")]
# How the contract describes the answer of `respond_with_view`.
NEW_VIEW = "The caller's new view."
# A match runs from a non-ASCII character to the next quote or backslash, so that text in mixed
# scripts is escaped in one call and not in many.
_NOT_ASCII = re.compile(r'[^\x00-\x7f][^"\\]*')


def to_json(document: object, option: int | None = None) -> bytes:
    """JSON in pure ASCII, so that no client can misdecode it or see a line break in a name."""
    data = orjson.dumps(document, option=option)
    if data.isascii():
        return data
    return _NOT_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], data.decode()).encode()


def json_list(items: Iterable[object], per_step: int = 1) -> orjson.Fragment:
    """Render a JSON list, yielding to other greenlets. `items` may be a lazy generator."""
    # `join` would keep every piece in memory, and orjson over-allocates each by some kilobytes.
    listed = bytearray()
    for item in in_slices(items, per_step):
        listed += to_json(item) + b","
    return orjson.Fragment(b"[" + listed[:-1] + b"]")


def respond(document: Json | bytes, headers: Headers = AS_VIEW, status: int = 200) -> Response:
    body = document if isinstance(document, bytes) else to_json(document)
    # Passing finished headers and body is faster than having Werkzeug set each and wrap the body.
    about_body = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
    return Response([body], status, headers + about_body, direct_passthrough=True)


def respond_with_view(tx: Transaction) -> Response:
    """The usual answer to a change: the game as the caller sees it now."""
    return respond(view_json(tx.snapshot, tx.viewer), AS_VIEW + _REPLAYED * tx.is_repeat)


def respond_with_tokens(tx: Transaction, document: Json, status: int = 200) -> Response:
    return respond(document, NO_STORE + _REPLAYED * tx.is_repeat, status)


def respond_with_nothing(tx: Transaction) -> Response:
    response = Response(status=204, headers=NO_STORE + _REPLAYED * tx.is_repeat)
    del response.content_type
    return response


def view_json(snapshot: Snapshot, viewer: Viewer) -> bytes:
    game, shown = snapshot.game, (viewer.is_tenant, may_open_seal(snapshot.game, viewer))
    if (table := snapshot.rendered.get(shown)) is None:
        table = snapshot.rendered[shown] = to_json(table_view(game, *shown))[1:-1]
    return b'{%b,"you":%b}' % (table, orjson.dumps(own_view(game, viewer.seat)))
