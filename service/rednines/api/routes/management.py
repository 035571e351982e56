"""Pausing, resuming and aborting a game, and players who are away."""

from flask import Response

from rednines.access import policies
from rednines.api.calls import Blueprint, Call, Operation
from rednines.api.contract import examples
from rednines.api.replies import NEW_VIEW, respond_with_view
from rednines.api.schemas.views import Game
from rednines.application import commands

blp = Blueprint(
    "Management", __name__, description="Pause, resume or abort a game, and go on without a player."
)

_IN_PLAY = ("forbidden", "game_not_playing")


@blp.route("/v1/games/<game_id>/pause", methods=["POST"])
@Operation("pauseGame", policies.MANAGERS, refusals=(*_IN_PLAY, "limit_reached"))
@blp.response(200, Game, description=NEW_VIEW, example=examples.PAUSED)
def pause_game(call: Call) -> Response:
    """Pause a game

    No clock runs and nobody plays until `resumeGame`.
    """
    return respond_with_view(call.run(commands.pause))


@blp.route("/v1/games/<game_id>/resume", methods=["POST"])
@Operation("resumeGame", policies.RESUMERS, refusals=_IN_PLAY)
@blp.response(200, Game, description=NEW_VIEW, example=examples.RESUMED)
def resume_game(call: Call) -> Response:
    """End a pause, or a break between rounds

    Cards that were already laid stay on the pile, and the turn continues with the time that it had
    left. Once in each turn, a very short remainder is raised to 5 s (or to `turn_seconds`, if that
    is less). If an API key paused the game, the turn gets its full time again.

    The host or an API key may resume. With the option `players_manage`, a seated player may also
    end a pause that has lasted 2 minutes.
    """
    return respond_with_view(call.run(commands.resume))


@blp.route("/v1/games/<game_id>/abort", methods=["POST"])
@Operation("abortGame", policies.MANAGERS, refusals=_IN_PLAY)
@blp.response(200, Game, description=NEW_VIEW, example=examples.ABORTED)
def abort_game(call: Call) -> Response:
    """End a game with no winner

    A waiting or playing game becomes `abandoned` at once, and no seat gets a `place`. The game's
    tokens still work, and its record can be read.
    """
    return respond_with_view(call.run(commands.abort))


@blp.route("/v1/games/<game_id>/seats/<seat>/away", methods=["POST"])
@Operation(
    "markAway",
    policies.PLAYERS_AND_MANAGERS,
    refusals=(*_IN_PLAY, "seat_not_human", "too_early", "limit_reached"),
)
@blp.response(200, Game, description=NEW_VIEW, example=examples.AWAY)
def mark_away(call: Call, seat: int) -> Response:
    """Go on without a player

    The seat keeps its token, name and hand. The service takes its turns with the plain play, which
    is the play that `you.suggested` shows. While every human is away, the game is on hold: nobody
    plays and no clock runs. A tenant's game continues anyway at the time in `hold.until`.

    The seat's own player, the host or an API key may call this. With the option `players_manage`,
    another player may call it for the seat on turn, once that turn has lasted 30 s.
    """
    return respond_with_view(call.run(commands.mark_away, seat))


@blp.route("/v1/games/<game_id>/seats/<seat>/back", methods=["POST"])
@Operation("markBack", policies.PLAYERS_AND_MANAGERS, refusals=(*_IN_PLAY, "seat_not_human"))
@blp.response(200, Game, description=NEW_VIEW, example=examples.BACK)
def mark_back(call: Call, seat: int) -> Response:
    """Come back to the table

    Ends a seat's absence. The seat's own player, the host or an API key may call this. A seat that
    is away also comes back when its player makes a play.
    """
    return respond_with_view(call.run(commands.mark_back, seat))
