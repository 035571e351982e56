"""Examples for the contract, taken from a game that the real code plays, so that they stay true."""

import orjson

from rednines.access.tokens import Grant, Signer
from rednines.rules.house_rules import STANDARD_RULES
from rednines.rules.plain import plain_play
from rednines.rules.values import replace
from rednines.sandbox import states
from rednines.sandbox.steps import as_one
from rednines.table import absence, advice, management, rematches, seating, turns
from rednines.table.defaults import with_defaults
from rednines.table.events import Change
from rednines.table.game import Actor, Game, Kind, Options, Seat, TokenHash
from rednines.table.record import record
from rednines.table.view import SPECTATOR, Json, Viewer, event_view, summary, view
from rednines.table.webhook_view import webhook_view

_ID = "7kq3vm5xz2bn6wt4hjy7rc3fd5gs2pa6elu"
_REMATCH_ID = "7kq3vm5xzr4dy6mb2ct7hw5nk3xq6ej2vfa"
START = 1_798_000_000_000
_DAY = 24 * 3600 * 1000
_SEED = bytes(range(32)).hex()
_OPTIONS = Options(public_join=True, hints=True)
_ANN, _BO = Viewer(0), Viewer(1)
# Seat 0 can go out in one turn, which keeps the record short.
_SHORT_DEAL = (
    "AS 2S 3S 4S 5S 6S 7S 8S 9S TS JS QS 9H",
    "AC AD AH 2C 2D 2H 3D 3H 9D KC KD KH KS",
    "3C 4D 4H 5C 6D 6H 7C 8D 8H 9C JC JD JH",
    "4C 5D 5H 6C 7D 7H 8C TC TD TH QC QD QH",
)


def _token(seat: int | None, game_id: str = _ID) -> str:
    return Signer(b"example").token(game_id, Grant(seat, "example"))


def _open(*seats: Seat, rounds: int = 4, **fields: object) -> Change:
    game = Game(
        _ID, None, START, replace(STANDARD_RULES, rounds=rounds), _OPTIONS, seats, "", _SEED
    )
    game = replace(game, expires_at=START + 30 * _DAY)
    return seating.open_table(replace(game, **fields))  # type: ignore[arg-type]


def _in_state(name: str) -> Game:
    state = states.STATES[name]
    rules, options = with_defaults(
        state.all_options(), seats=4, has_tenant=False, has_given_seed=True
    )
    opened = _open(
        *(replace(seat, token_hash=TokenHash("example", "")) for seat in state.seats(4)),
        rules=rules,
        options=options,
        seed=states.SEED,
        seed_given=True,
        position=state.position(4),
        created_at=states.TIME,
        frozen_at=states.TIME,
        is_sandbox=True,
    )
    return as_one(opened, state.then(opened.game)).game


def _plain_turn(game: Game) -> Change:
    assert game.round
    return turns.play(game, START + 4000, game.round.turn, plain_play(game.round), True, None)


def _json(document: Json) -> Json:
    plain: Json = orjson.loads(orjson.dumps(document))
    return plain


_ann, _bo, _cy, _di = (
    Seat(Kind.HUMAN, name=name, token_hash=TokenHash("example", ""))
    for name in ("Ann", "Bo", "Cy", "Di")
)
_bot = Seat(Kind.BOT, "standard")
_created = _open(_ann, _bot, _bot, _bot)
_listed = replace(_OPTIONS, listed=True)
_waiting = _open(_ann, Seat(Kind.OPEN), Seat(Kind.OPEN), _bot, options=_listed).game
_joined = seating.join(_waiting, START + 2000, 1, replace(_bo, entropy="x7Kq92Lm")).game
_humans = _open(_ann, _bo, _cy, _di)
_played = _plain_turn(_humans.game)
_deal = [hand.split() for hand in _SHORT_DEAL]
_short = _open(_ann, _bo, _cy, _di, rounds=1, first_deal=_deal)
_finished = _plain_turn(_short.game)
_offered = rematches.offer(_finished.game, START + 9000, _REMATCH_ID, _SEED[::-1])[1].game
_rematch = rematches.accept(
    _finished.game, _offered, START + 9000, 0, TokenHash("example", "")
).game

CREATE_REQUEST = {
    "seats": [{"name": "Ann"}, {"kind": "bot"}, {"kind": "bot"}, {"kind": "bot"}],
    "options": {"hints": True},
}
CREATED = _json(
    {
        "game": view(_created.game, SPECTATOR),
        "host_token": _token(None),
        "seat_tokens": [{"seat": 0, "token": _token(0)}],
    }
)
VIEW = _json(view(_humans.game, _ANN))
# The first is the one that Swagger UI shows, and that a mock serves unless asked for another.
NAMED_VIEWS = {
    name: {"summary": states.STATES[state].sentence, "value": _json(view(_in_state(state), _ANN))}
    for name, state in {
        "yourTurn": "your turn",
        "anothersTurn": "another's turn",
        "waiting": "waiting for players",
        "break": "a break",
        "finished": "finished",
        "yourLead": "your lead",
        "youMustPass": "you must pass",
        "youHoldARedNine": "you hold a red nine",
        "youCanGoOut": "you can go out",
        "yourClockIsAboutToRunOut": "your clock is about to run out",
        "paused": "paused",
        "youAreAway": "you are away",
        "aborted": "aborted",
    }.items()
}
STATE_VALUES = states.values_of(
    _in_state("your turn"), {seat: _token(seat) for seat in (None, 0, 1, 2, 3)}
)
ENTITY_TAG = f'"{VIEW["version"]}-9b1e6c04a7d2f358-p0"'
PLAY_REQUEST = {"cards": VIEW["you"]["suggested"], "expected_version": VIEW["version"]}
PLAYED = _json(view(_played.game, _ANN))
_events = [event_view(event) for event in _humans.events + _played.events]
EVENTS = _json(
    {"events": _events, "has_more": False, "version": _played.game.version, "game": PLAYED}
)
RECORD = _json(record(_finished.game, _short.events + _finished.events, SPECTATOR))
GAMES = _json({"games": [summary(_waiting, SPECTATOR)], "next_cursor": None})
JOIN_REQUEST = {"name": "Bo", "entropy": "x7Kq92Lm"}
JOINED = _json({"seat": 1, "token": _token(1), "game": view(_joined, _BO)})
STARTED = _json(view(seating.start(_joined, START + 3000).game, SPECTATOR))
REISSUED = {"seat": 1, "token": _token(1)}
REMATCH = _json(
    {
        "seat": 0,
        "token": _token(0, _REMATCH_ID),
        "game": view(replace(_rematch, expires_at=START + 9000 + 30 * _DAY), _ANN),
    }
)
REMATCH_SUMMARY = _json(summary(_rematch, SPECTATOR))
READY_REQUEST = {"entropy": "p4Wm81Zt"}
READY = _json(view(seating.mark_ready(_joined, START + 2500, 0, "p4Wm81Zt").game, _ANN))
UPDATE_REQUEST = {"listed": False, "public_join": False}
UPDATED = _json(
    view(
        management.change_options(_joined, START + 2500, UPDATE_REQUEST, Actor.HOST).game, SPECTATOR
    )
)
_paused = management.pause(_played.game, START + 5000, Actor.HOST).game
PAUSED = _json(view(_paused, SPECTATOR))
RESUMED = _json(view(management.resume(_paused, START + 65_000, Actor.HOST).game, SPECTATOR))
ABORTED = _json(view(management.abort(_played.game, START + 5000, Actor.HOST).game, SPECTATOR))
_away = absence.mark_away(_played.game, START + 5000, 0, Actor.PLAYER).game
AWAY = _json(view(_away, _ANN))
BACK = _json(view(absence.mark_back(_away, START + 9000, 0).game, _ANN))
PRESENCE = {"seats": [{"seat": seat, "connected": seat != 2} for seat in range(4)]}
PREVIEW_REQUEST = {"cards": VIEW["you"]["suggested"][:1]}
PREVIEW = _json(
    advice.preview(_humans.game, START, 0, [(PREVIEW_REQUEST["cards"][0]["card"], None)])
)
HINT = {"cards": VIEW["you"]["suggested"]}
RESULTS = _json(
    {"games": [summary(_finished.game, SPECTATOR)], "next_cursor": "AAZjM5kq", "has_more": False}
)
ERASURE_REQUEST = {"external_id": "u42"}
ERASURE = {"erased": 3, "has_more": False}
WEBHOOK = _json(
    webhook_view(replace(_finished.game, metadata={"table": "t7"}), _finished.events[-1])
)
STREAM = (
    f"id: {_humans.game.version}\n\n"
    + "".join(
        f"id: {event.seq}\ndata: {orjson.dumps(event_view(event)).decode()}\n\n"
        for event in _played.events
    )
    + f"event: view\ndata: {orjson.dumps(PLAYED).decode()}\n\n"
    + f"event: presence\ndata: {orjson.dumps(PRESENCE).decode()}\n\n"
)
