"""Helpers that send the sandbox's requests."""

from rednines.table.view import timestamp
from tests.support.client import HUMAN, Table, ok
from tests.support.onlooker import millis
from tests.support.servers import SANDBOX_KEY

NOON = "2020-06-01T12:00:00.000Z"
DAY = 24 * 3600


def after(seconds, start=NOON):
    return timestamp(millis(start) + round(seconds * 1000))


def frozen(api, seats=(HUMAN,) * 4, at=NOON, first_deal=None, **options):
    """A seeded game whose clock stands still."""
    options = {"sealed": False} | options
    fields = {"seed": "5e" * 32, "frozen_time": at, "first_deal": first_deal}
    return api.create(seats, SANDBOX_KEY, options, **fields)


def send(api, tail, auth, body=None, once=None):
    headers = {"Idempotency-Key": once} if once else {}
    return api.post(f"/v1/sandbox{tail}", auth=auth, json=body, headers=headers)


def advance(table, seconds, auth=None, once=None):
    body = {"seconds": seconds}
    return send(table.api, f"/games/{table.id}/clock", auth or table.host, body, once)


def autoplay(table, auth=None, once=None, **body):
    return send(table.api, f"/games/{table.id}/autoplay", auth or table.host, body, once)


def drop_streams(table, auth=None, once=None):
    return send(table.api, f"/games/{table.id}/disconnect", auth or table.host, once=once)


def add_fault(api, fault, auth=SANDBOX_KEY, once=None, **fields):
    return send(api, "/faults", auth, {"fault": fault, **fields}, once)


def set_up(api, state, auth=SANDBOX_KEY, once=None, **fields):
    return send(api, "/states", auth, {"state": state, **fields}, once)


def in_state(api, state, **params):
    """Set up a named state and return its game. `values` has the answer of `setUpState`."""
    values = ok(set_up(api, state, params=params))
    table = Table(api, values | {"game": {"id": values["game_id"]}})
    table.values = values
    return table
