"""Query strings. An unknown parameter is ignored, unless it looks like a typo of a known one."""

from marshmallow import Schema, fields

from rednines.api.schemas.request_fields import (
    MAX_VERSION,
    QueryFlag,
    QueryInteger,
    QuerySeconds,
)
from rednines.rules.deal import MAX_SEATS


class SeatQuery(Schema):
    seat = QueryInteger("With an API key: act as the human in this seat.", 0, MAX_SEATS - 1)


class GameQuery(SeatQuery):
    after_version = QueryInteger(
        "Long poll: while the game is at this version, wait for it to change.", 0, MAX_VERSION
    )
    wait = QuerySeconds(
        "With `after_version`: the seconds after which the unchanged view is sent.",
        30,
        load_default=25,
    )


class EventsQuery(SeatQuery):
    after = QueryInteger("Start after the event with this `seq`.", 0, MAX_VERSION, load_default=0)
    limit = QueryInteger("The most events to return.", 1, 1000, load_default=100)
    wait = QuerySeconds(
        "Long poll: if no event follows `after` yet, wait up to this many seconds for one.",
        30,
        load_default=0,
    )
    view = QueryFlag("True adds `game`, the caller's view.", load_default=False)


class StreamQuery(SeatQuery):
    after = QueryInteger(
        "Start after the event with this `seq`, unless `Last-Event-ID` is sent. By default, now.",
        0,
        MAX_VERSION,
    )
    view = QueryFlag("False leaves out the `view` messages.", load_default=True)
    presence = QueryFlag(
        "True adds a `presence` message on connecting and on each change.", load_default=False
    )
    compress = QueryFlag(
        "True sends the stream in gzip, if `Accept-Encoding` allows it. The stream is then far "
        "smaller, and no message is delayed.",
        load_default=False,
    )
    # Declared here for the contract. `credentials.identify` reads and checks the token.
    access_token = fields.Raw(
        metadata={
            "type": "string",
            "description": "A seat token, for `EventSource`, which cannot set a header. "
            "Never an API key. The `Authorization` header takes precedence.",
        }
    )


class LeaveQuery(Schema):
    expected_version = QueryInteger("Refuse unless the game is at this version.", 0, MAX_VERSION)
    erase = QueryFlag(
        "With an API key, in any game status: also remove the player's `name` and `external_id`.",
        load_default=False,
    )
