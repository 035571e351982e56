"""Encoding and decoding games and events, with no Redis."""

import json
from enum import Enum, EnumType
from typing import get_args, get_type_hints

import pytest
from msgspec import Struct, structs

from rednines.rules import house_rules
from rednines.rules.cards import Laid
from rednines.rules.plain import plain_play
from rednines.rules.values import Whole, replace
from rednines.store import format
from rednines.store.format import Unreadable, decode_event, decode_game, encode_event, encode_game
from rednines.table import turns
from rednines.table.events import FACTS, FACTS_OF_A_KEY
from rednines.table.game import Actor, Game
from rednines.table.view import Viewer, event_view, summary
from tests.support.tables import new_game
from tests.tools.freeze import FIXTURES

NEEDED = "no default"
# A field at its default is not stored, so a new name or default would change the stored games.
# Add a line for a new field. To change a line, raise FORMAT and write a migration.
STORED_FIELDS = {
    "Game": {
        **dict.fromkeys(("id", "tenant", "created_at", "rules", "options", "seats"), NEEDED),
        "host_digest": NEEDED,
        "seed": NEEDED,
        "seed_given": False,
        "first_deal": None,
        "metadata": None,
        "is_rematch": False,
        "rematch_of": None,
        "creation_key": None,
        "status": "waiting",
        "version": 0,
        "changed_at": None,
        "expires_at": 0,
        "entropy": "",
        "round": None,
        "turn_started_at": None,
        "deadline": None,
        "time_left": None,
        "was_time_raised": False,
        "paused_at": None,
        "break_until": None,
        "away_since": None,
        "away_until": None,
        "away_time_used": 0,
        "hold": None,
        "round_scores": (),
        "last_round": None,
        "own_turns": (),
        "missed_turns": (),
        "ended_at": None,
        "end_reason": None,
        "rematch_id": None,
        "declined_seats": (),
        "is_vacated": False,
        "former_players": (),
        "dead_tokens": (),
        "allowances_used": None,
        "position": None,
        "is_sandbox": False,
        "frozen_at": None,
        "disconnections": 0,
    },
    "Position": dict.fromkeys(("hands", "round_scores", "pile", "turn", "last_to_lay"), NEEDED),
    "HouseRules": {"rounds": 4, "auto_pass": False, "sets_on_restart": False, "version": 1},
    "Options": {
        "turn_seconds": None,
        "listed": False,
        "public_join": False,
        "spectators": True,
        "auto_start": True,
        "break_seconds": 0,
        "bot_delay_ms": 0,
        "max_timeouts": None,
        "players_manage": False,
        "rematch": True,
        "sealed": False,
        "hints": False,
        "manual_start": False,
        "bot_level": "standard",
    },
    "Seat": {
        "kind": NEEDED,
        "level": None,
        "name": None,
        "external_id": None,
        "left": False,
        "entropy": None,
        "token_hash": None,
        "taken_at_version": 0,
        "rematch_nonce": None,
        "ready": False,
        "away": False,
        "timeouts": 0,
        "timeouts_in_a_row": 0,
        "away_turns": 0,
        "gone_at_version": 0,
        "is_host": False,
        "erased": False,
        "place": None,
        "forfeited": False,
    },
    "Round": {
        **dict.fromkeys(("number", "rules", "hands", "turn", "lacks"), NEEDED),
        "pile": (),
        "next_rank": None,
        "set_rank": None,
        "last_to_lay": None,
        "laid_from": None,
    },
    "Hold": {"reason": NEEDED, "until": None},
    "TokenHash": dict.fromkeys(("nonce", "digest"), NEEDED),
    "DeadToken": dict.fromkeys(("digest_start", "reason", "by"), NEEDED),
    "FormerPlayer": dict.fromkeys(("seat", "external_id", "first_version", "last_version"), NEEDED),
    "RoundResult": {
        **dict.fromkeys(("number", "went_out", "red_nine_finish", "hands"), NEEDED),
        "last_cards": (),
    },
    "HandScore": dict.fromkeys(("cards", "points", "multiplier"), NEEDED),
    "Laid": dict.fromkeys(("card", "as_rank"), NEEDED),
}
GAME = new_game(turn_seconds=30).game
RESULT = {"number": 1, "went_out": 0, "red_nine_finish": False, "hands": []}


def fields_of(kind):
    """Map each field of a Struct or NamedTuple to its default. Other types have no fields."""
    if isinstance(kind, type(Struct)):
        return {one.name: NEEDED if one.required else one.default for one in structs.fields(kind)}
    return {name: kind._field_defaults.get(name, NEEDED) for name in getattr(kind, "_fields", ())}


def types_in(annotation):
    """This type, and all that are reached from it."""
    yield annotation
    hints = get_type_hints(annotation, include_extras=True) if fields_of(annotation) else {}
    for one in hints.values() or get_args(annotation):
        yield from types_in(one)


def stored_fields(annotation):
    return {kind.__name__: fields_of(kind) for kind in types_in(annotation) if fields_of(kind)}


def possible_in(annotation):
    """The name of every field, and of every member of an enum, that is reached from this type."""
    for kind in types_in(annotation):
        yield from (f"{kind.__name__}.{name}" for name in fields_of(kind))
        if isinstance(kind, EnumType):
            yield from map(repr, kind)


def stored_in(value):
    """Yield the names, as in `possible_in`, that this value stores. Defaults are not stored."""
    if fields := fields_of(type(value)):
        for name, default in fields.items():
            if getattr(value, name) != default:
                yield f"{type(value).__name__}.{name}"
            yield from stored_in(getattr(value, name))
    elif isinstance(value, tuple | list):
        for one in value:
            yield from stored_in(one)
    elif isinstance(value, Enum):
        yield repr(value)


def frozen_games(files=None):
    """The id and the stored state of each game in each fixture."""
    for file in files or sorted(FIXTURES.glob("*.json")):
        for key, stored in json.loads(file.read_text(encoding="utf-8"))["keys"].items():
            if ":game:" in key:
                yield key.rpartition(":")[2], stored["hash"]["state"].encode()


def failure_of(stored):
    with pytest.raises(Unreadable) as raised:
        decode_game(GAME.id, json.dumps(stored).encode())
    assert raised.value.game_id == GAME.id
    return "newer" if raised.value.is_newer else "damaged"


def test_no_stored_field_has_changed_its_name_or_its_default():
    assert stored_fields(Game) == STORED_FIELDS


def test_every_stored_number_is_bounded():
    """If this fails, declare the number as `Whole`.

    A laid card's rank is stored inside a string.
    """
    kinds = list(types_in(Game))
    assert kinds.count(int) == kinds.count(Whole) + kinds.count(Laid)


def test_every_state_and_event_of_a_game_comes_back_as_it_was():
    change, types = new_game(rounds=2, turn_seconds=30, sets_on_restart=True), set()
    while True:
        game, events = change.game, change.events
        assert decode_game(game.id, encode_game(game)) == game
        for event in events:
            back = decode_event(game.id, event.seq, encode_event(event))
            assert json.dumps(event_view(back)) == json.dumps(event_view(event))
            types.add(event.type)
        if game.is_over:
            break
        change = turns.play(game, 1, game.round.turn, plain_play(game.round), True, None)
    assert types >= {"cards_played", "passed", "round_ended", "game_finished"}


def test_a_game_of_any_fixture_is_the_same_after_it_is_stored_again():
    games = [decode_game(game_id, state) for game_id, state in frozen_games()]
    assert len(games) > 20
    assert [decode_game(game.id, encode_game(game)) for game in games] == games


def test_the_fixtures_of_this_format_have_all_that_a_game_can_store():
    """For whatever is missing, add a game to frozen_games.py and freeze it."""
    games, events = [], []
    for file in FIXTURES.glob(f"{format.FORMAT}*.json"):
        games += [decode_game(game_id, state) for game_id, state in frozen_games([file])]
        shown = json.loads(file.read_text())["games"].values()
        events += [event for one in shown for event in one["events"]]
    assert set(possible_in(Game)) - set(stored_in(games)) == set()

    found = {(one["type"], name) for one in events for name in one if one[name] is not None}
    possible = {(type, name) for type, facts in FACTS.items() for name in ("at", *facts)}
    possible |= {("cards_played", name) for name in FACTS_OF_A_KEY}
    assert possible - found == set()
    assert {event.get("by") for event in events} == {None, *Actor}


def test_a_later_format_or_rules_version_or_field_is_newer():
    stored = json.loads(encode_game(GAME))
    later = [
        {"format": format.FORMAT + 1},
        {"rules": {"version": house_rules.RULES_VERSION + 1}},
        {"stakes": 5},
        {"options": {"stakes": 5}},
        {"seats": [{"kind": "human", "avatar": "owl"}] * 4},
    ]
    assert [failure_of(stored | change) for change in later] == ["newer"] * len(later)


@pytest.mark.parametrize(
    "change",
    [
        {"format": 0},
        {"format": "2"},
        {"id": "1" + "a" * 34},
        {"version": "4"},
        {"version": True},
        {"version": -1},
        {"expires_at": 10**14},
        {"status": "Object contains unknown field"},
        {"status": "lost"},
        {"seats": []},
        {"seats": [{}] * 4},
        {"options": None},
        {"round_scores": [[]] * 3},
        {"last_round": RESULT | {"last_cards": "ZZ"}},
    ],
    ids=json.dumps,
)
def test_a_wrong_field_is_damage(change):
    assert failure_of(json.loads(encode_game(GAME)) | change) == "damaged"


@pytest.mark.parametrize("stored", [None, 2, "text", [], [1], {}, {"format": 2}], ids=json.dumps)
def test_other_json_is_damage(stored):
    assert failure_of(stored) == "damaged"


def damaged_copies(stored):
    """Yield copies of the stored game, each with one value replaced, at any depth."""
    yield from (None, -1, 99, 10**17, "?", [], {})
    if isinstance(stored, dict):
        for name, value in stored.items():
            yield from (stored | {name: one} for one in damaged_copies(value))
    elif isinstance(stored, list) and stored:
        yield from ([one, *stored[1:]] for one in damaged_copies(stored[0]))


def test_a_damaged_game_that_still_opens_can_be_listed():
    """Otherwise one such game would fail the whole list."""
    failures, opened = set(), 0
    for game_id, state in frozen_games():
        for stored in damaged_copies(json.loads(state)):
            try:
                game = decode_game(game_id, json.dumps(stored).encode())
            except Unreadable:
                continue
            opened += 1
            try:
                summary(game, Viewer(is_tenant=True))
            except Exception as error:
                failures.add(repr(error))
    assert opened
    assert not failures


def test_a_game_keeps_its_rules_version_when_the_latest_rises(monkeypatch):
    stored, latest = encode_game(GAME), GAME.rules.version + 1
    monkeypatch.setattr(format, "RULES_VERSION", latest)
    game = decode_game(GAME.id, stored)
    while game.round.number == 1:
        change = turns.play(game, 1, game.round.turn, plain_play(game.round), True, None)
        game = decode_game(GAME.id, encode_game(change.game))
    assert game.rules.version == game.round.rules.version == latest - 1
    later = replace(GAME, rules=replace(GAME.rules, version=latest))
    assert decode_game(GAME.id, encode_game(later)).rules.version == latest


def test_an_event_of_a_later_release_is_read_without_what_is_unknown():
    assert decode_event("id", 7, b'["passed",5,{"seat":1,"mood":"sad"}]').facts == {"seat": 1}
    event = decode_event("id", 7, b'["cheered",5,{"seat":1}]')
    assert event_view(event) == {"seq": 7, "type": "cheered", "at": "1970-01-01T00:00:00.005Z"}


def test_a_fact_that_an_event_lacks_is_null(monkeypatch):
    assert decode_event("id", 7, b"[11,5,2]").facts == {"seat": 2, "by": None}
    monkeypatch.setitem(FACTS, "passed", ("seat", "mood"))
    assert decode_event("id", 7, b'["passed",5,{"seat":1}]').facts == {"seat": 1, "mood": None}


@pytest.mark.parametrize(
    "stored",
    [b"", b"{}", b"[]", b"[99,5]", b'["passed","x",{}]', b'["cards_played",5,{"cards":"ZZ"}]'],
)
def test_a_damaged_event_names_its_game(stored):
    with pytest.raises(Unreadable) as raised:
        decode_event("id", 7, stored)
    assert (raised.value.game_id, raised.value.is_newer) == ("id", False)
