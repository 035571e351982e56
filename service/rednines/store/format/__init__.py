"""Encodes and decodes a game's state and its events, and migrates those in earlier formats.

A game is a JSON object of its fields, with its `format`. An event is `[type, time, facts]`, and its
position in the game's list is its `seq`. `packing` compresses a game that is over.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import msgspec
import orjson
from msgspec.structs import astuple

from rednines.rules.cards import ALL_LAID, RANK, Laid
from rednines.rules.house_rules import RULES_VERSION
from rednines.rules.position import Position
from rednines.rules.round import Round
from rednines.rules.scoring import RoundResult
from rednines.rules.values import Value, replace
from rednines.store.format.migrations import MIGRATIONS, event_from_format_1
from rednines.store.format.packing import unpack_state
from rednines.table.events import FACTS, FACTS_OF_A_KEY, Event
from rednines.table.game import Game

Part = TypeVar("Part", Round, Position, RoundResult)

FORMAT = 3

_START = b'{"format":%d,' % FORMAT
_DECODING_ERRORS = (ValueError, TypeError, LookupError, AttributeError)
_LAID_TEXT = {
    laid: laid.card if laid.as_rank == RANK[laid.card] else f"{laid.card}={laid.as_rank}"
    for laid in ALL_LAID
}
_LAID = {text: laid for laid, text in _LAID_TEXT.items()}


# These classes differ from the game's own only in storing played cards as a string: "3S 9H=4".
class _Round(Round, frozen=True):
    pile: Any = ""


class _Position(Position, frozen=True):
    pile: Any


class _Result(RoundResult, frozen=True):
    last_cards: Any = ""


class _Game(Game, frozen=True):
    position: _Position | None = None
    round: _Round | None = None
    last_round: _Result | None = None


_decode = msgspec.json.Decoder(_Game).decode


class Unreadable(Exception):
    """A stored game that this release cannot open: a later release wrote it, or it is damaged."""

    def __init__(self, game_id: str, is_newer: bool = False) -> None:
        super().__init__("the game is in a newer format" if is_newer else "the game is damaged")
        self.game_id = game_id
        self.is_newer = is_newer
        self.commit = b""  # the commit id of the unreadable state, if it is known
        self.fault: str | None = None  # the error from Redis, if one revealed the damage


def encode_game(game: Game) -> bytes:
    stored = replace(
        game,
        position=game.position and _converted(_Position, game.position, _to_text),
        round=game.round and _converted(_Round, game.round, _to_text),
        last_round=game.last_round and _converted(_Result, game.last_round, _to_text),
    )
    return _START + msgspec.json.encode(stored)[1:]


def decode_game(game_id: str, data: bytes | None) -> Game:
    try:
        stored = _decode(_current_fields(game_id, data or b""))
        game = replace(
            Game(*astuple(stored)),
            position=stored.position and _converted(Position, stored.position, _from_text),
            round=stored.round and _converted(Round, stored.round, _from_text),
            last_round=stored.last_round and _converted(RoundResult, stored.last_round, _from_text),
        )
    except _DECODING_ERRORS as error:
        # Opening a game with an unknown field would lose that field at the next commit.
        is_newer = str(error).startswith("Object contains unknown field")
        raise Unreadable(game_id, is_newer) from None
    if game.rules.version > RULES_VERSION:
        raise Unreadable(game_id, is_newer=True)
    if game.id != game_id or not _has_a_place_for_each_seat(game):
        raise Unreadable(game_id)
    return game


def is_packed(data: bytes) -> bool:
    return data.startswith(b'"')


def is_outdated(data: bytes) -> bool:
    """True for a state in an earlier format. A compressed game is over, so it is never updated."""
    return not (data.startswith(_START) or is_packed(data))


def encode_event(event: Event) -> bytes:
    facts = {name: value for name, value in event.facts.items() if value is not None}
    if "cards" in facts:
        facts["cards"] = _to_text(facts["cards"])
    if "result" in facts:
        facts["result"] = _converted(_Result, facts["result"], _to_text)
    return msgspec.json.encode([event.type, event.at, facts])


def decode_event(game_id: str, seq: int, data: bytes) -> Event:
    """Decode an event. An unknown type is accepted, and any unknown facts (fields) are dropped."""
    try:
        stored = orjson.loads(data)
        type, at, given = event_from_format_1(stored) if isinstance(stored[0], int) else stored
        facts = {name: given.get(name) for name in FACTS.get(type, ())}
        if type in FACTS:
            facts |= {name: given[name] for name in FACTS_OF_A_KEY if name in given}
        if "cards" in facts:
            facts["cards"] = _from_text(facts["cards"])
        if "result" in facts:
            result = msgspec.convert(facts["result"], _Result)
            facts["result"] = _converted(RoundResult, result, _from_text)
        return Event(seq, type, int(at), facts)
    except _DECODING_ERRORS:
        raise Unreadable(game_id) from None


def _current_fields(game_id: str, data: bytes) -> bytes:
    """Return a state's JSON, decompressed, migrated to the current format, and without `format`."""
    if is_packed(data):
        data = unpack_state(orjson.loads(data))
    if data.startswith(_START):
        return b"{" + data.removeprefix(_START)
    stored = orjson.loads(data)
    format = stored[0] if isinstance(stored, list) else stored.pop("format")
    if format > FORMAT:
        raise Unreadable(game_id, is_newer=True)
    for earlier in range(format, FORMAT):
        stored = MIGRATIONS[earlier](stored)
    return orjson.dumps(stored)


def _converted(kind: type[Part], part: Value, convert: Callable[[Any], Any]) -> Part:
    """Copy `part` into the class `kind`, passing its laid cards through `convert`."""
    name = "last_cards" if isinstance(part, RoundResult) else "pile"
    return replace(kind(*astuple(part)), **{name: convert(getattr(part, name))})


def _to_text(cards: Iterable[Laid]) -> str:
    return " ".join(map(_LAID_TEXT.__getitem__, cards))


def _from_text(text: str) -> tuple[Laid, ...]:
    return tuple(map(_LAID.__getitem__, text.split()))


def _has_a_place_for_each_seat(game: Game) -> bool:
    seats = len(game.seats)
    if game.round and not 0 <= game.round.turn < len(game.round.hands) == seats:
        return False
    return len(game.round_scores) == len(game.own_turns) == len(game.missed_turns) == seats
