"""Parses and validates an untrusted game record, in bounded time and memory."""

from typing import Any

from marshmallow import Schema, ValidationError

from rednines.api.parsing import faults_in, parse_json
from rednines.api.schemas.responses import GameEvent, GameRecord
from rednines.rules.house_rules import RULES_VERSION
from rednines.settings import SettingError
from rednines.table.events import FACTS
from rednines.table.record import RECORD_FORMAT
from rednines.table.view import Json

# The longest game, of 16 seats and 16 rounds, has about a tenth of these events and values.
_MOST_EVENTS = 100_000
_MOST_VALUES = 1_000_000
_MOST_VALUES_IN_A_PART = 20_000  # in one event, or in the record without its events
_DEEPEST = 20
_CURE = "Save the answer of GET /v1/games/{id}/record"


def parse_record(data: bytes) -> Json:
    # Parsing needs memory for each value, so count them first: each follows a `,`, `[` or `{`.
    if sum(map(data.count, b",[{")) > _MOST_VALUES:
        raise SettingError(f"That has more than {_MOST_VALUES:,} values, so it is not a record.")
    try:
        given = parse_json(data)
    except ValueError as error:
        raise SettingError(f"The record is not JSON: {error}.") from None
    _make_whole(given)
    _check_versions(given)
    events = given.get("events")
    if not isinstance(events, list):
        raise SettingError(f"That is not a record: `events` is not a list. {_CURE}.")
    if len(events) > _MOST_EVENTS:
        raise SettingError(f"That has more than {_MOST_EVENTS:,} events, so it is not a record.")
    record: Json = _load(GameRecord(), given | {"events": []}, "")
    # Events are validated one at a time, so that the first error ends the work.
    schema = GameEvent()
    record["events"] = [
        _load(schema, _without_unknown_facts(event), f"/events/{number}")
        for number, event in enumerate(events)
    ]
    return record


def _make_whole(document: Any) -> None:
    """Turn each number such as 3.0 into 3. JSON makes no difference, and some tools save 3.0."""
    unseen = [document]
    while unseen:
        part = unseen.pop()
        if isinstance(part, dict | list):
            for place, value in part.items() if isinstance(part, dict) else enumerate(part):
                if isinstance(value, float) and value.is_integer():
                    part[place] = int(value)
                unseen.append(value)


def _check_versions(given: Any) -> None:
    if not isinstance(given, dict):
        raise SettingError(f"That is not a record: it is not a JSON object. {_CURE}.")
    if type(given.get("format")) is not int:
        fault = "is not a whole number" if "format" in given else "is missing"
        raise SettingError(f"That is not a record: `format` {fault}. {_CURE}.")
    if given["format"] != RECORD_FORMAT:
        raise SettingError(f"This release reads records of format {RECORD_FORMAT}. Upgrade it.")
    if type(version := given.get("rules_version")) is int and version > RULES_VERSION:
        raise SettingError(f"The game was played by version {version} of the rules. Upgrade.")


def _load(schema: Schema, part: Any, pointer: str) -> Any:
    _check_size(part, pointer or "/")
    try:
        return schema.load(part)
    except ValidationError as error:
        place, fault = next(faults_in(error.messages, part, pointer))
        raise SettingError(f"The record is damaged at {place!r}: {fault}") from None


def _check_size(part: Any, pointer: str) -> None:
    level, values = [part], 0
    for _ in range(_DEEPEST):
        level = [
            value
            for one in level
            if isinstance(one, dict | list)
            for value in (one.values() if isinstance(one, dict) else one)
        ]
        values += len(level)
        if values > _MOST_VALUES_IN_A_PART:
            limit = f"has more than {_MOST_VALUES_IN_A_PART:,} values"
            raise SettingError(f"That is not a record: {pointer!r} {limit}.")
        if not level:
            return
    raise SettingError(f"That is not a record: {pointer!r} is nested more than {_DEEPEST} deep.")


def _without_unknown_facts(event: Any) -> Any:
    """Keep only `seq`, `type` and `at` of an event whose type this release does not know.

    A later release may give a known field's name another meaning, which would fail validation.
    """
    if isinstance(event, dict) and isinstance(type := event.get("type"), str) and type not in FACTS:
        return {name: event.get(name) for name in ("seq", "type", "at")}
    return event
