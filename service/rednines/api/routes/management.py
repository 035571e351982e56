"""Pausing, resuming and aborting a game, and players who are away."""

from flask import Response

from rednines.access import policies
from rednines.api.blueprint import Blueprint
from rednines.api.contract import examples
from rednines.api.replies import OF_A_CHANGE, respond_with_view
from rednines.api.schemas.views import Game
from rednines.application.commands import managing, playing
from rednines.application.transaction import Transaction

blp = Blueprint(
    "Management", __name__, description="Pause, resume or abort a game, and go on without a player."
)

_IN_PLAY = ("forbidden", "game_not_playing")


@blp.operation(
    "POST /v1/games/<game_id>/pause",
    "pauseGame",
    policies.MANAGERS,
    refusals=(*_IN_PLAY, "limit_reached"),
)
@blp.answers(200, "The caller's new view.", Game, examples.PAUSED, OF_A_CHANGE)
def pause_game(tx: Transaction) -> Response:
    """Pause a game

    No clock runs and nobody plays until `resumeGame`.
    """
    tx.run(managing.pause)
    return respond_with_view(tx)


@blp.operation(
    "POST /v1/games/<game_id>/resume", "resumeGame", policies.RESUMERS, refusals=_IN_PLAY
)
@blp.answers(200, "The caller's new view.", Game, examples.RESUMED, OF_A_CHANGE)
def resume_game(tx: Transaction) -> Response:
    """End a pause or a break

    Cards that were laid stay, and the turn has the time that it had left, raised once in a turn to
    5 s. Only a pause by the API key gives the whole time again. It is for the host or the API key.
    Under `players_manage`, a seated player may end a pause that has lasted 2 minutes.
    """
    tx.run(managing.resume)
    return respond_with_view(tx)


@blp.operation("POST /v1/games/<game_id>/abort", "abortGame", policies.MANAGERS, refusals=_IN_PLAY)
@blp.answers(200, "The caller's new view.", Game, examples.ABORTED, OF_A_CHANGE)
def abort_game(tx: Transaction) -> Response:
    """End a game with no winner

    A waiting or playing game becomes `abandoned` at once, with no places. Its tokens and its record
    go on working.
    """
    tx.run(managing.abort)
    return respond_with_view(tx)


@blp.operation(
    "POST /v1/games/<game_id>/seats/<seat>/away",
    "markAway",
    policies.PLAYERS_AND_MANAGERS,
    refusals=(*_IN_PLAY, "seat_not_human", "too_early", "limit_reached"),
)
@blp.answers(200, "The caller's new view.", Game, examples.AWAY, OF_A_CHANGE)
def mark_away(tx: Transaction, seat: int) -> Response:
    """Go on without a player

    The seat keeps its token, name and hand, and its turns get the plain play. While every human is
    away the game is on hold, and a tenant's game only until `hold.until`. It is for that seat, the
    host or the API key. Under `players_manage`, another player may call it for the seat on turn
    once that turn has lasted 30 s.
    """
    tx.run(playing.mark_away, seat)
    return respond_with_view(tx)


@blp.operation(
    "POST /v1/games/<game_id>/seats/<seat>/back",
    "markBack",
    policies.PLAYERS_AND_MANAGERS,
    refusals=(*_IN_PLAY, "seat_not_human"),
)
@blp.answers(200, "The caller's new view.", Game, examples.BACK, OF_A_CHANGE)
def mark_back(tx: Transaction, seat: int) -> Response:
    """Come back to the table

    It is for that seat, the host or the API key. A play by a seat that is away brings it back too.
    """
    tx.run(playing.mark_back, seat)
    return respond_with_view(tx)
