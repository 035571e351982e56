"""Examples for the contract, taken from a game that the real code plays, so that they stay true."""

import orjson

from rednines.access.tokens import Grant, Signer
from rednines.rules.house_rules import STANDARD_RULES
from rednines.rules.plain import plain_play
from rednines.rules.values import replace
from rednines.table import absence, advice, management, rematches, seating, turns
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
# Seat 0 can lay its whole hand in one turn, which keeps the example of a game's record short.
_SHORT_DEAL = (
    "AS 2S 3S 4S 5S 6S 7S 8S 9S TS JS QS 9H",
    "AC AD AH 2C 2D 2H 3D 3H 9D KC KD KH KS",
    "3C 4D 4H 5C 6D 6H 7C 8D 8H 9C JC JD JH",
    "4C 5D 5H 6C 7D 7H 8C TC TD TH QC QD QH",
)


def token(seat: int | None, game_id: str = _ID) -> str:
    return Signer(b"example").token(game_id, Grant(seat, "example"))


def open_table(*seats: Seat, rounds: int = 4, **fields: object) -> Change:
    game = Game(
        _ID, None, START, replace(STANDARD_RULES, rounds=rounds), _OPTIONS, seats, "", _SEED
    )
    game = replace(game, expires_at=START + 30 * _DAY)
    return seating.open_table(replace(game, **fields))  # type: ignore[arg-type]


def _plain_turn(game: Game) -> Change:
    assert game.round
    return turns.play(game, START + 4000, game.round.turn, plain_play(game.round), True, None)


def as_json(document: Json) -> Json:
    plain: Json = orjson.loads(orjson.dumps(document))
    return plain


_ann, _bo, _cy, _di = (
    Seat(Kind.HUMAN, name=name, token_hash=TokenHash("example", ""))
    for name in ("Ann", "Bo", "Cy", "Di")
)
_bot = Seat(Kind.BOT, "standard")
_created = open_table(_ann, _bot, _bot, _bot)
_listed = replace(_OPTIONS, listed=True)
_waiting = open_table(_ann, Seat(Kind.OPEN), Seat(Kind.OPEN), _bot, options=_listed).game
_joined = seating.join(_waiting, START + 2000, 1, replace(_bo, entropy="x7Kq92Lm")).game
_humans = open_table(_ann, _bo, _cy, _di)
_played = _plain_turn(_humans.game)
_deal = [hand.split() for hand in _SHORT_DEAL]
_short = open_table(_ann, _bo, _cy, _di, rounds=1, first_deal=_deal)
_finished = _plain_turn(_short.game)
_offered = rematches.offer(_finished.game, START + 9000, _REMATCH_ID, _SEED[::-1])[1].game
_rematch = rematches.accept(
    _finished.game, _offered, START + 9000, 0, TokenHash("example", "")
).game

CREATE_REQUEST = {
    "seats": [{"name": "Ann"}, {"kind": "bot"}, {"kind": "bot"}, {"kind": "bot"}],
    "options": {"hints": True},
}
CREATED = as_json(
    {
        "game": view(_created.game, SPECTATOR),
        "host_token": token(None),
        "seat_tokens": [{"seat": 0, "token": token(0)}],
    }
)
VIEW = as_json(view(_humans.game, _ANN))
ENTITY_TAG = f'"{VIEW["version"]}-9b1e6c04a7d2f358-p0"'
PLAY_REQUEST = {"cards": VIEW["you"]["suggested"], "expected_version": VIEW["version"]}
PLAYED = as_json(view(_played.game, _ANN))
_events = [event_view(event) for event in _humans.events + _played.events]
EVENTS = as_json(
    {"events": _events, "has_more": False, "version": _played.game.version, "game": PLAYED}
)
RECORD = as_json(record(_finished.game, _short.events + _finished.events, SPECTATOR))
GAMES = as_json({"games": [summary(_waiting, SPECTATOR)], "next_cursor": None})
JOIN_REQUEST = {"name": "Bo", "entropy": "x7Kq92Lm"}
JOINED = as_json({"seat": 1, "token": token(1), "game": view(_joined, _BO)})
STARTED = as_json(view(seating.start(_joined, START + 3000).game, SPECTATOR))
REISSUED = {"seat": 1, "token": token(1)}
REMATCH = as_json(
    {
        "seat": 0,
        "token": token(0, _REMATCH_ID),
        "game": view(replace(_rematch, expires_at=START + 9000 + 30 * _DAY), _ANN),
    }
)
REMATCH_SUMMARY = as_json(summary(_rematch, SPECTATOR))
READY_REQUEST = {"entropy": "p4Wm81Zt"}
READY = as_json(view(seating.mark_ready(_joined, START + 2500, 0, "p4Wm81Zt").game, _ANN))
UPDATE_REQUEST = {"listed": False, "public_join": False}
UPDATED = as_json(
    view(
        management.change_options(_joined, START + 2500, UPDATE_REQUEST, Actor.HOST).game, SPECTATOR
    )
)
_paused = management.pause(_played.game, START + 5000, Actor.HOST).game
PAUSED = as_json(view(_paused, SPECTATOR))
RESUMED = as_json(view(management.resume(_paused, START + 65_000, Actor.HOST).game, SPECTATOR))
ABORTED = as_json(view(management.abort(_played.game, START + 5000, Actor.HOST).game, SPECTATOR))
_away = absence.mark_away(_played.game, START + 5000, 0, Actor.PLAYER).game
AWAY = as_json(view(_away, _ANN))
BACK = as_json(view(absence.mark_back(_away, START + 9000, 0).game, _ANN))
PRESENCE = {"seats": [{"seat": seat, "connected": seat != 2} for seat in range(4)]}
PREVIEW_REQUEST = {"cards": VIEW["you"]["suggested"][:1]}
PREVIEW = as_json(
    advice.preview(_humans.game, START, 0, [(PREVIEW_REQUEST["cards"][0]["card"], None)])
)
HINT = {"cards": VIEW["you"]["suggested"]}
RESULTS = as_json(
    {"games": [summary(_finished.game, SPECTATOR)], "next_cursor": "AAZjM5kq", "has_more": False}
)
ERASURE_REQUEST = {"external_id": "u42"}
ERASURE = {"erased": 3, "has_more": False}
WEBHOOK = as_json(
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
