"""Help for the player on turn, which changes nothing: previews and hints."""

from rednines import bots
from rednines.rules.refusal import Refusal
from rednines.rules.round import Cards, lay_all
from rednines.rules.values import replace
from rednines.table import turns
from rednines.table.events import Change
from rednines.table.game import Game, Millis
from rednines.table.view import Json, Viewer, laid_cards, view


def preview(game: Game, now: Millis, seat: int, cards: Cards) -> Json:
    """Show the hand and pile after laying the cards. Scoring is skipped, as it reveals hands."""
    change = Change(game, now)
    round = turns.take_up_turn(change, seat)
    turns.check_not_empty(cards, ends_turn=False)
    round = lay_all(round, cards)
    shown = view(replace(change.game, round=round), Viewer(seat))
    return {
        "you": shown["you"],
        "pile": shown["round"]["pile"],
        "next_rank": None if round.is_over else round.next_rank,
        "goes_out": round.is_over,
    }


def hint(game: Game, now: Millis, seat: int) -> Json:
    if not game.options.hints:
        raise Refusal("hints_off", "This game was created without the option `hints`.")
    round = turns.take_up_turn(Change(game, now), seat)
    return {"cards": laid_cards(bots.play("standard", round, game.totals))}
