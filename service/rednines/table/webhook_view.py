"""The body of a webhook: one event, with the platform's own names for its game and players."""

from rednines.table.events import Event
from rednines.table.game import Game, Kind, Seat
from rednines.table.view import Json, event_view

_OF_A_SEAT = (
    *("kind", "external_id", "left", "erased", "away", "timeouts", "away_turns"),
    *("place", "forfeited"),
)


def webhook_view(game: Game, event: Event) -> Json:
    shown = event_view(event)
    data = {
        "game_id": game.id,
        "rematch_of": game.rematch_of,
        "sandbox": game.is_sandbox,
        "metadata": game.metadata,
        "external_id": _player_of(game, event),
        "seats": [
            _seat_view(number, _without_newcomer(seat, event), score)
            for number, (seat, score) in enumerate(zip(game.seats, game.totals, strict=True))
        ],
        "event": shown,
    }
    return {"type": event.type, "timestamp": shown["at"], "data": data}


def _seat_view(number: int, seat: Seat, score: int) -> Json:
    return {"seat": number, "score": score} | {name: getattr(seat, name) for name in _OF_A_SEAT}


def _without_newcomer(seat: Seat, event: Event) -> Seat:
    """Return the seat without its occupant, if they took it only after the event."""
    if seat.taken_at_version <= event.seq:
        return seat
    if seat.rematch_nonce:
        return Seat(Kind.RESERVED, external_id=seat.external_id)
    return Seat(Kind.OPEN)


def _player_of(game: Game, event: Event) -> str | None:
    """The external id of the player who was in the event's seat when the event happened."""
    number = event.facts.get("seat")
    if number is None:
        return None
    for former in game.former_players:
        if former.seat == number and former.first_version <= event.seq <= former.last_version:
            return former.external_id
    seat = _without_newcomer(game.seats[number], event)
    return None if seat.left else seat.external_id
