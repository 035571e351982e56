"""The record of a game that is over: all that it takes to check the game."""

from collections.abc import Iterable

from rednines.rules.refusal import Refusal
from rednines.table.events import Event
from rednines.table.game import Game
from rednines.table.view import Json, Viewer, event_view, view

RECORD_FORMAT = 1


def check_over(game: Game) -> None:
    if not game.is_over:
        raise Refusal("game_not_over", f"The game is {game.status}. Ask again when it is over.")


def record(game: Game, events: Iterable[Event], viewer: Viewer) -> Json:
    check_over(game)
    rounds_dealt = game.round.number if game.round else 0
    return {
        "format": RECORD_FORMAT,
        "game": view(game, viewer),
        "deals": [game.deal(number) for number in range(1, rounds_dealt + 1)],
        "first_deal_given": game.first_deal is not None,
        "events": [event_view(event) for event in events],
    }
