"""Checks that several commands share. Each raises a `Refusal` if its condition is not met."""

from rednines.rules.refusal import Refusal
from rednines.rules.round import Round
from rednines.table.game import Game, Kind, Seat, Status


def round_in_play(game: Game) -> Round:
    if round := game.round_in_play:
        return round
    raise not_playing(game)


def not_playing(game: Game) -> Refusal:
    cure = "Wait for it to start." if game.status is Status.WAITING else "It is over."
    return Refusal("game_not_playing", f"The game is {game.status}. {cure}", status=game.status)


def not_on_hold(game: Game) -> None:
    if game.hold:
        raise Refusal(
            "game_on_hold",
            f"The game is on hold ({game.hold.reason}). Wait until it goes on.",
            reason=game.hold.reason,
        )


def on_turn(round: Round, seat: int) -> None:
    if round.turn != seat:
        detail = f"It is seat {round.turn}'s turn. Wait for seat {seat}'s."
        raise Refusal("not_your_turn", detail, seat=round.turn, your_seat=seat)


def version(game: Game, expected: int | None) -> None:
    if expected not in (None, game.version):
        raise Refusal(
            "stale_version",
            f"The game is at version {game.version}, not {expected}. Read it again, then decide.",
            version=game.version,
            expected_version=expected,
        )


def seat_at(game: Game, number: int) -> Seat:
    if number >= len(game.seats):
        raise Refusal("not_found", f"This game has seats 0 to {len(game.seats) - 1} only.")
    return game.seats[number]


def human_at(game: Game, number: int) -> Seat:
    seat = seat_at(game, number)
    if seat.kind is not Kind.HUMAN:
        raise not_human(number, seat)
    if seat.token_hash is None:
        detail = f"The player of seat {number} was erased."
        raise Refusal("seat_not_human", detail, seat=number, kind=seat.kind)
    return seat


def not_human(number: int, seat: Seat) -> Refusal:
    detail = f"Seat {number} is of kind {seat.kind}. Name a human's seat."
    return Refusal("seat_not_human", detail, seat=number, kind=seat.kind)
