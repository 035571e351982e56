"""What a caller may see, as the contract's JSON. Hidden cards leave through `view` alone.

Each document is built from a list of what may be shown, never by blanking out a copy of the state.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from rednines.rules.cards import ALL_LAID, Laid
from rednines.rules.deal import commitment
from rednines.rules.plain import plain_play
from rednines.rules.round import can_end_turn, playable
from rednines.rules.scoring import RoundResult, winners
from rednines.table.events import Event
from rednines.table.game import Game, Millis, Status

Json = dict[str, Any]

_LAID = {laid: laid._asdict() for laid in ALL_LAID}


class Viewer(NamedTuple):
    seat: int | None = None  # whose hand it sees
    is_tenant: bool = False  # whether it sees the platform's own data


SPECTATOR = Viewer()


def view(game: Game, viewer: Viewer, table: Json | None = None) -> Json:
    """`table` saves building the `table_view` again, for the readers who share one."""
    you = None if viewer.seat is None else _own_seat(game, viewer.seat)
    return {**(table or table_view(game, viewer.is_tenant)), "you": you}


def table_view(game: Game, is_tenant: bool) -> Json:
    """The part of a view that is the same from every seat."""
    shown = summary(game, Viewer(is_tenant=is_tenant))
    if round := game.round_in_play:
        shown["round"]["pile"] = _laid_cards(round.pile)
    shown["last_round"] = game.last_round and result_view(game.last_round)
    shown["fairness"] = {
        "commitment": commitment(game.seed),
        "entropy": game.entropy,
        "seed": game.seed if game.is_over else None,
        "preset": game.seed_given or game.first_deal is not None,
    }
    return shown


def summary(game: Game, viewer: Viewer) -> Json:
    """A game as a list shows it, with no card at all."""
    round, totals = game.round_in_play, game.totals
    return {
        "id": game.id,
        "status": game.status,
        "version": game.version,
        "created_at": timestamp(game.created_at),
        "expires_at": timestamp(game.expires_at),
        "options": game.options._asdict(),
        "seats": [
            {
                "seat": number,
                "kind": seat.kind,
                "level": seat.level,
                "name": seat.name,
                "external_id": seat.external_id if viewer.is_tenant else None,
                "left": seat.left,
                "card_count": len(game.round.hands[number]) if game.round else 0,
                "score": totals[number],
                "round_scores": game.round_scores[number],
            }
            for number, seat in enumerate(game.seats)
        ],
        "round": round
        and {
            "number": round.number,
            "dealer": round.dealer,
            "turn": round.turn,
            "next_rank": round.next_rank,
            "deadline": game.deadline and timestamp(game.deadline),
        },
        "winners": winners(totals) if game.status is Status.FINISHED else [],
        "rematch_id": game.rematch_id,
        "is_rematch": game.is_rematch,
        "metadata": game.metadata if viewer.is_tenant else None,
    }


def event_view(event: Event) -> Json:
    shown = {"seq": event.seq, "type": event.type, "at": timestamp(event.at), **event.facts}
    if "cards" in shown:
        shown["cards"] = _laid_cards(shown["cards"])
    if "result" in shown:
        shown["result"] = result_view(shown["result"])
    if shown.get("deadline"):
        shown["deadline"] = timestamp(shown["deadline"])
    return shown


def webhook_view(game: Game, event: Event) -> Json:
    seats = [
        {"seat": number, "kind": seat.kind, "external_id": seat.external_id, "left": seat.left}
        for number, seat in enumerate(game.seats)
    ]
    shown = event_view(event)
    data = {"game_id": game.id, "metadata": game.metadata, "seats": seats, "event": shown}
    return {"type": event.type, "timestamp": shown["at"], "data": data}


def result_view(result: RoundResult) -> Json:
    return {
        "number": result.number,
        "went_out": result.went_out,
        "red_nine_finish": result.red_nine_finish,
        "hands": [
            {
                "seat": seat,
                "cards": hand.cards,
                "points": hand.points,
                "multiplier": hand.multiplier,
                "score": hand.score,
            }
            for seat, hand in enumerate(result.hands)
        ],
    }


@lru_cache(maxsize=256)
def timestamp(moment: Millis) -> str:
    seconds, millis = divmod(moment, 1000)
    return f"{datetime.fromtimestamp(seconds, UTC).isoformat()[:19]}.{millis:03}Z"


def _own_seat(game: Game, seat: int) -> Json:
    round = game.round_in_play
    if round and round.turn != seat:
        round = None
    return {
        "seat": seat,
        "hand": game.round.hands[seat] if game.round else (),
        "playable": _laid_cards(playable(round)) if round else [],
        "can_end_turn": can_end_turn(round) if round else False,
        "suggested": _laid_cards(plain_play(round)) if round else [],
    }


def _laid_cards(cards: Iterable[Laid]) -> list[Json]:
    return list(map(_LAID.__getitem__, cards))
