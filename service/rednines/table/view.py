"""What a caller may see, as the JSON that the OpenAPI contract defines.

Each document is built from a list of what may be shown, never by blanking out a copy of the state.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from msgspec.structs import asdict

from rednines.rules.cards import ALL_LAID, Laid
from rednines.rules.deal import commitment
from rednines.rules.house_rules import HouseRules
from rednines.rules.plain import plain_play
from rednines.rules.round import can_end_turn, playable
from rednines.rules.scoring import RoundResult
from rednines.rules.values import Value
from rednines.table import holds, seating
from rednines.table.events import Event
from rednines.table.game import Game, Millis, Options

Json = dict[str, Any]

_LAID = {laid: laid._asdict() for laid in ALL_LAID}
_FRACTIONS = [f".{millis:03}Z" for millis in range(1000)]
_commitment = lru_cache(maxsize=1024)(commitment)


class Viewer(Value, frozen=True):
    """Whom a document is for."""

    seat: int | None = None  # the seat whose hand the viewer sees
    is_tenant: bool = False  # whether the viewer sees the platform's external ids and metadata
    opens_seal: bool = False  # whether the viewer gets the seed and record even if kept secret


SPECTATOR = Viewer()


def view(game: Game, viewer: Viewer) -> Json:
    table = table_view(game, viewer.is_tenant, may_open_seal(game, viewer))
    return table | {"you": own_view(game, viewer.seat)}


def may_open_seal(game: Game, viewer: Viewer) -> bool:
    return viewer.opens_seal or not game.options.sealed


def are_hands_public(game: Game) -> bool:
    """Hands are public after the end, unless `sealed` hides them, as games may share a seed."""
    return game.is_over and not game.options.sealed


def table_view(game: Game, is_tenant: bool, opens_seal: bool) -> Json:
    """The part of a view that is the same for every seat."""
    shown = summary(game, Viewer(is_tenant=is_tenant))
    if round := game.round_in_play:
        shown["round"]["pile"] = laid_cards(round.pile)
    shown["last_round"] = game.last_round and result_view(game.last_round)
    shown["leaving_ends_game"] = seating.leaving_ends_game(game)
    shown["fairness"] = {
        "commitment": _commitment(game.seed),
        "entropy": game.entropy,
        "seed": game.seed if opens_seal and game.is_over else None,
        "preset": game.seed_given or bool(game.first_deal or game.position),
    }
    return shown


def own_view(game: Game, seat: int | None) -> Json | None:
    """The part of a view that only this seat may see."""
    if seat is None:
        return None
    round = game.round_in_play
    if round and (round.turn != seat or game.hold or round.is_over):
        round = None
    return {
        "seat": seat,
        "hand": game.round.hands[seat] if game.round else (),
        "playable": laid_cards(playable(round)) if round else [],
        "can_end_turn": can_end_turn(round) if round else False,
        "suggested": laid_cards(plain_play(round)) if round else [],
        "can_leave": seating.may_leave(game, game.seats[seat]),
    }


def summary(game: Game, viewer: Viewer) -> Json:
    """A game as a list shows it, with no card at all."""
    round, totals = game.round_in_play, game.totals
    return {
        "id": game.id,
        "status": game.status,
        "version": game.version,
        "created_at": timestamp(game.created_at),
        "expires_at": timestamp(game.expires_at),
        "options": _options_view(game.rules, game.options),
        "seats": [
            {
                "seat": number,
                "kind": seat.kind,
                "level": seat.level,
                "name": seat.name,
                "external_id": seat.external_id if viewer.is_tenant else None,
                "left": seat.left,
                "erased": seat.erased,
                "ready": seat.ready,
                "away": seat.away,
                "timeouts": seat.timeouts,
                "away_turns": seat.away_turns,
                "card_count": len(game.round.hands[number]) if game.round else 0,
                "score": totals[number],
                "round_scores": game.round_scores[number],
                "place": seat.place,
                "forfeited": seat.forfeited,
            }
            for number, seat in enumerate(game.seats)
        ],
        "host_seat": next((n for n, seat in enumerate(game.seats) if seat.is_host), None),
        "round": round
        and {
            "number": round.number,
            "dealer": round.dealer,
            "turn": round.turn,
            "next_rank": round.next_rank,
            "turn_started_at": optional_timestamp(game.turn_started_at),
            "deadline": optional_timestamp(game.deadline),
        },
        "hold": game.hold
        and {
            "reason": game.hold.reason,
            "until": optional_timestamp(game.hold.until),
            "waiting_for": holds.not_ready(game) if holds.is_in_break(game) else [],
        },
        "winners": game.winners,
        "ended_at": optional_timestamp(game.ended_at),
        "end_reason": game.end_reason,
        "rematch_id": game.rematch_id,
        "rematch_of": game.rematch_of,
        "is_rematch": game.is_rematch,
        "sandbox": game.is_sandbox,
        "frozen_time": optional_timestamp(game.frozen_at),
        "metadata": game.metadata if viewer.is_tenant else None,
    }


def event_view(event: Event) -> Json:
    shown = {"seq": event.seq, "type": event.type, "at": timestamp(event.at), **event.facts}
    if "cards" in shown:
        shown["cards"] = laid_cards(shown["cards"])
    if "result" in shown:
        shown["result"] = result_view(shown["result"])
    for name in ("deadline", "until"):
        if shown.get(name):
            shown[name] = timestamp(shown[name])
    return shown


def result_view(result: RoundResult) -> Json:
    return {
        "number": result.number,
        "went_out": result.went_out,
        "red_nine_finish": result.red_nine_finish,
        "last_cards": laid_cards(result.last_cards),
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


def timestamp(moment: Millis) -> str:
    return _to_the_second(moment // 1000) + _FRACTIONS[moment % 1000]


@lru_cache(maxsize=1024)
def _to_the_second(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()[:19]


def optional_timestamp(moment: Millis | None) -> str | None:
    return None if moment is None else timestamp(moment)


@lru_cache(maxsize=256)
def _options_view(rules: HouseRules, options: Options) -> Json:
    shown = asdict(rules) | asdict(options)
    del shown["version"]
    return shown


def laid_cards(cards: Iterable[Laid]) -> list[Json]:
    return list(map(_LAID.__getitem__, cards))
