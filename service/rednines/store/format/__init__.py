"""The stored format of games and events, and the migrations that open the earlier ones.

A game is a JSON object of its fields, with its `format`. An event is `[type, time, facts]`, and
its place in the game's list is its `seq`. `packing` has the forms of a game that is over.
"""

import orjson

from rednines.rules.cards import Laid
from rednines.rules.house_rules import RULES_VERSION
from rednines.rules.scoring import RoundResult
from rednines.store.format.codec import UnknownField, codec_for
from rednines.store.format.migrations import MIGRATIONS, event_from_format_1
from rednines.store.format.packing import unpack_state
from rednines.table.events import FACTS, FACTS_OF_A_KEY, Event
from rednines.table.game import Game

FORMAT = 3

_GAME = codec_for(Game)
# The facts that are not plain JSON values.
_FACT_CODECS = {"cards": codec_for(tuple[Laid, ...]), "result": codec_for(RoundResult)}
_DECODING_ERRORS = (ValueError, TypeError, LookupError, AttributeError)


class Unreadable(Exception):
    """A stored game that this release cannot open: a later release wrote it, or it is damaged."""

    def __init__(self, game_id: str, is_newer: bool = False) -> None:
        super().__init__("the game is in a newer format" if is_newer else "the game is damaged")
        self.game_id = game_id
        self.is_newer = is_newer
        self.commit = b""  # of the state that failed, where it is known
        self.fault: str | None = None  # Redis's error, if that is how it was found


def encode_game(game: Game) -> bytes:
    return orjson.dumps({"format": FORMAT, **_GAME.encode(game)})


def decode_game(game_id: str, data: bytes | None) -> Game:
    try:
        stored = orjson.loads(data or b"")
        if isinstance(stored, str):
            stored = orjson.loads(unpack_state(stored))
        format = stored[0] if isinstance(stored, list) else stored.pop("format")
        if format > FORMAT:
            raise Unreadable(game_id, is_newer=True)
        for earlier in range(format, FORMAT):
            stored = MIGRATIONS[earlier](stored)
        game: Game = _GAME.decode(stored)
    except UnknownField:
        # Opening it anyway would lose that field at the next commit.
        raise Unreadable(game_id, is_newer=True) from None
    except _DECODING_ERRORS:
        raise Unreadable(game_id) from None
    if game.rules.version > RULES_VERSION:
        raise Unreadable(game_id, is_newer=True)
    if game.id != game_id or not _has_a_place_for_each_seat(game):
        raise Unreadable(game_id)
    return game


def is_outdated(data: bytes) -> bool:
    """True for a state in an earlier format. A packed one is let be: its game is over."""
    return not data.startswith((b'{"format":%d,' % FORMAT, b'"'))


def encode_event(event: Event) -> bytes:
    facts = {
        name: _FACT_CODECS[name].encode(value) if name in _FACT_CODECS else value
        for name, value in event.facts.items()
        if value is not None
    }
    return orjson.dumps([event.type, event.at, facts])


def decode_event(game_id: str, seq: int, data: bytes) -> Event:
    """A type or a fact that a later release added is no error: the fact is left out."""
    try:
        stored = orjson.loads(data)
        type, at, given = event_from_format_1(stored) if isinstance(stored[0], int) else stored
        facts = {name: given.get(name) for name in FACTS.get(type, ())}
        if type in FACTS:
            facts |= {name: given[name] for name in FACTS_OF_A_KEY if name in given}
        for name in _FACT_CODECS.keys() & facts:
            facts[name] = _FACT_CODECS[name].decode(facts[name])
        return Event(seq, type, int(at), facts)
    except _DECODING_ERRORS:
        raise Unreadable(game_id) from None


def _has_a_place_for_each_seat(game: Game) -> bool:
    seats = len(game.seats)
    if game.round and not 0 <= game.round.turn < len(game.round.hands) == seats:
        return False
    return len(game.round_scores) == len(game.own_turns) == len(game.missed_turns) == seats
