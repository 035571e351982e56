"""The record of a game that is over: everything needed to verify that it was played fairly."""

from collections.abc import Iterable, Iterator

from rednines.rules.deal import Deal
from rednines.rules.position import Position, position_of
from rednines.rules.refusal import Refusal
from rednines.table.events import Event
from rednines.table.game import Game
from rednines.table.view import Json, Viewer, event_view, laid_cards, may_open_seal, view

RECORD_FORMAT = 1


def check_available(game: Game, viewer: Viewer) -> None:
    if not game.is_over:
        detail = f"The game is {game.status}. Ask again when it is over."
        raise Refusal("game_not_over", detail, status=game.status)
    if not may_open_seal(game, viewer):
        raise Refusal("game_sealed", "The game is sealed. Ask again when the seal is lifted.")


def record_head(game: Game, viewer: Viewer) -> Json:
    """The record without its `deals` and `events`, which are the same for every viewer."""
    check_available(game, viewer)
    return {
        "format": RECORD_FORMAT,
        "rules_version": game.rules.version,
        "game": view(game, viewer),
        "first_deal_given": game.first_deal is not None,
        "position": game.position and position_view(game.position),
    }


def position_view(position: Position) -> Json:
    seats = zip(position.hands, position.round_scores, strict=True)
    return {
        "seats": [{"hand": hand, "round_scores": scores} for hand, scores in seats],
        "pile": laid_cards(position.pile),
        "last_to_lay": position.last_to_lay,
        "turn": position.turn,
    }


def position_from(given: Json) -> Position:
    """Read a game's custom starting position from a record or request. Only hands are required."""
    return position_of(
        [(seat["hand"], seat.get("round_scores", ())) for seat in given["seats"]],
        [(laid["card"], laid.get("as_rank")) for laid in given.get("pile", ())],
        given.get("turn"),
        given.get("last_to_lay"),
    )


def deals(game: Game) -> Iterator[Deal]:
    rounds_dealt = game.round.number if game.round else game.first_round if game.position else 0
    return map(game.deal, range(1, rounds_dealt + 1))


def record(game: Game, events: Iterable[Event], viewer: Viewer) -> Json:
    history = {"deals": list(deals(game)), "events": list(map(event_view, events))}
    return record_head(game, viewer) | history
