"""The answers that a route can give."""

import json
import re
from functools import lru_cache

import orjson
from flask import Response

from rednines.application.transaction import Transaction
from rednines.store.games import Snapshot
from rednines.table.view import Json, Viewer, may_open_seal, own_view, table_view

Headers = list[tuple[str, str]]

AS_VIEW: Headers = [("Cache-Control", "private, no-cache"), ("Vary", "Authorization")]
NO_STORE: Headers = [("Cache-Control", "no-store")]
_REPLAYED: Headers = [("Idempotency-Replayed", "true")]
# How the contract describes the answer of `respond_with_view`.
NEW_VIEW = "The caller's new view."
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def to_json(document: object, option: int | None = None) -> bytes:
    """In ASCII alone, so that no client can decode it wrongly, or find a line break in a name."""
    data = orjson.dumps(document, option=option)
    if data.isascii():
        return data
    return _NOT_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], data.decode()).encode()


def respond(document: Json | bytes, headers: Headers = AS_VIEW, status: int = 200) -> Response:
    body = document if isinstance(document, bytes) else to_json(document)
    # Given whole, since Werkzeug would search the headers to set each, and wrap the body.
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
    table = _table_fields(snapshot, viewer.is_tenant, may_open_seal(snapshot.game, viewer))
    return b'{%b,"you":%b}' % (table, orjson.dumps(own_view(snapshot.game, viewer.seat)))


@lru_cache(maxsize=256)  # The answer to a change and the streams that it wakes share this part.
def _table_fields(snapshot: Snapshot, is_tenant: bool, opens_seal: bool) -> bytes:
    return to_json(table_view(snapshot.game, is_tenant, opens_seal))[1:-1]
