"""The data that a game has about one of a platform's players, in a form to give to that player.

An export has no other player's data, no metadata, no API key's name and no seed. It shows only
hands that the player has already seen, so it is safe even if the game's deals are secret (sealed).
"""

from collections.abc import Iterable, Iterator, Sequence

from rednines.rules.cards import sort_hand
from rednines.table.events import Event
from rednines.table.game import Game, Kind, Seat
from rednines.table.view import Json, are_hands_public, laid_cards, optional_timestamp, timestamp

_PLAYS = ("cards_played", "passed")

# An event, and the number of the round that it happened in: None before the first.
_InRound = tuple[Event, int | None]


def export(game: Game, events: Iterable[Event], external_id: str, is_for_staff: bool) -> Json:
    shows_hands = are_hands_public(game) or not is_for_staff
    return {
        "id": game.id,
        "status": game.status,
        "created_at": timestamp(game.created_at),
        "ended_at": optional_timestamp(game.ended_at),
        "end_reason": game.end_reason,
        "hands_withheld": not shows_hands,
        "seats": list(_seats_of(game, events, external_id, shows_hands)),
    }


def _seats_of(
    game: Game, events: Iterable[Event], external_id: str, shows_hands: bool
) -> Iterator[Json]:
    stays, started = _stays(game, events)
    # A player who left before the start is no longer in `seats`, and another may have the seat.
    for former in game.former_players:
        if former.external_id == external_id and former.last_version < started:
            ended = stays[former.seat][:-1]
            stay = next(one for one in ended if one[-1][0].seq == former.last_version)
            seat = Seat(Kind.HUMAN, external_id=external_id, left=True)
            yield _seat_view(former.seat, seat, (), [], stay)
    for number, seat in enumerate(game.seats):
        if seat.external_id == external_id:
            # If the player left during play, the seat's last occupant is the bot that took over.
            stay = stays[number][-2 if seat.left else -1]
            hands = _hands(game, number, stay) if shows_hands else []
            yield _seat_view(number, seat, game.round_scores[number], hands, stay)


def _stays(game: Game, events: Iterable[Event]) -> tuple[list[list[list[_InRound]]], int]:
    """Return each seat's events, split by occupant (a "stay"), and the seq of `game_started`.

    The split uses `seat_left` events, since an old release's state does not say when a player left.
    """
    stays: list[list[list[_InRound]]] = [[[]] for _ in game.seats]
    round, started = None, game.version + 1
    for event in events:
        if event.type == "game_started":
            started = event.seq
        elif event.type == "round_started":
            round = event.facts["round"]
        elif (number := event.facts.get("seat")) is not None and event.type != "turn_started":
            stays[number][-1].append((event, round))
            if event.type == "seat_left":
                stays[number].append([])
    return stays, started


def _hands(game: Game, number: int, stay: list[_InRound]) -> list[Json]:
    """The player's hand in each round, except the round they left in, which a bot finished."""
    last = game.round.number if game.round else 0
    if game.seats[number].left:
        last = (stay[-1][1] or 1) - 1
    deals = {round: game.deal(round) for round in range(game.first_round, last + 1)}
    if game.position and deals:
        deals[game.first_round] = game.position.hands
    return [{"round": round, "cards": sort_hand(deal[number])} for round, deal in deals.items()]


def _seat_view(
    number: int, seat: Seat, round_scores: Sequence[int], hands: list[Json], stay: list[_InRound]
) -> Json:
    return {
        "seat": number,
        "name": seat.name,
        "external_id": seat.external_id,
        "left": seat.left,
        "timeouts": seat.timeouts,
        "away_turns": seat.away_turns,
        "round_scores": round_scores,
        "place": seat.place,
        "forfeited": seat.forfeited,
        "hands": hands,
        "plays": [
            _moment(event) | {"round": round, "cards": laid_cards(event.facts.get("cards", ()))}
            for event, round in stay
            if event.type in _PLAYS
        ],
        "events": [_moment(event) for event, _ in stay if event.type not in _PLAYS],
    }


def _moment(event: Event) -> Json:
    at = timestamp(event.at)
    return {"seq": event.seq, "type": event.type, "at": at, "by": event.facts.get("by")}
