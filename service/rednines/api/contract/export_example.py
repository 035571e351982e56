"""The example of a player's data export, from a game that the real code plays."""

import orjson

from rednines.api.contract import examples
from rednines.rules.house_rules import STANDARD_RULES
from rednines.rules.plain import plain_play
from rednines.table import seating, turns
from rednines.table.export import export
from rednines.table.game import Game, Kind, Options, Seat

_seats = (Seat(Kind.HUMAN, name="Bo", external_id="u42"), *[Seat(Kind.HUMAN)] * 3)
_opened = seating.open_table(
    Game(
        examples.VIEW["id"],
        "acme",
        examples.START,
        STANDARD_RULES,
        Options(),
        _seats,
        host_digest="",
        seed=bytes(range(32)).hex(),
    )
)
assert _opened.game.round
_played = turns.play(
    _opened.game, examples.START + 4000, 0, plain_play(_opened.game.round), True, None
)
_game = export(_played.game, _opened.events + _played.events, "u42", is_for_staff=False)

EXPORT = orjson.loads(orjson.dumps({"games": [_game], "next_cursor": None}))
