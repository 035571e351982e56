"""Who sits where: opening a table, joining, getting ready, starting and leaving."""

from collections.abc import Sequence

from rednines.bots import DEFAULT_LEVEL
from rednines.rules.deal import check_deal
from rednines.rules.position import check_position
from rednines.rules.refusal import Refusal
from rednines.rules.values import replace
from rednines.table import checks, clocks, holds, results, turns
from rednines.table.events import Change
from rednines.table.game import (
    Actor,
    DeadToken,
    Departure,
    EndReason,
    FormerPlayer,
    Game,
    Kind,
    Millis,
    Seat,
    Status,
    TokenHash,
)

_KEPT_OF_A_LEAVER = ("name", "external_id", "erased", "timeouts", "away_turns")
_DEAD_TOKENS_KEPT = 16
_DIGEST_START = 12


def open_table(game: Game) -> Change:
    """The first change of a new game, which may start at once."""
    seats, position = len(game.seats), game.position
    if game.first_deal is not None:
        check_deal(game.first_deal, seats)
    if position:
        if game.first_deal:
            detail = "Give a `position` or a `first_deal`, not both."
            raise Refusal("impossible_deal", detail, seats=seats)
        check_position(position, seats, game.rules.rounds)
    for number, seat in enumerate(game.seats):
        _check_not_seated(game.seats[:number], seat.external_id)
    change = Change(game, game.created_at)
    change.update(round_scores=position.round_scores if position else ((),) * seats)
    change.update(own_turns=(0,) * seats, missed_turns=(0,) * seats)
    change.emit("game_created")
    return _start_if_all_are_here(change)


def with_host(seats: Sequence[Seat], number: int) -> list[Seat]:
    """Return a new game's seats, with seat `number` marked as the host's."""
    if number >= len(seats) or seats[number].kind is not Kind.HUMAN:
        detail = f"`host_seat` is {number}, which is no human's seat. Name one, or leave it out."
        raise Refusal("seat_not_human", detail, seat=number)
    return [replace(seat, is_host=at == number) for at, seat in enumerate(seats)]


def seat_for(game: Game, wanted: int | None, external_id: str | None) -> int:
    """The seat that a player who asks to join gets."""
    if game.is_over:
        raise not_waiting(game, "Join another one.")
    _check_not_seated(game.seats, external_id)
    open_seats = game.seats_of_kind(Kind.OPEN)
    if wanted is not None and wanted not in open_seats:
        detail = f"Seat {wanted} is not open. Choose a seat whose kind is open."
        raise Refusal("seat_not_open", detail, seat=wanted)
    if not open_seats:
        raise Refusal("game_full", "The game has no open seat. Watch it, or join another one.")
    return open_seats[0] if wanted is None else wanted


def join(game: Game, now: Millis, number: int, player: Seat) -> Change:
    change = Change(replace(game, is_vacated=False), now)
    _take_seat(change, number, player)
    return _start_if_all_are_here(change)


def mark_ready(game: Game, now: Millis, number: int, entropy: str | None) -> Change:
    is_waiting = game.status is Status.WAITING
    if not is_waiting and not holds.is_in_break(game):
        return Change(game)
    change = Change(game, now)
    if is_waiting and entropy:
        change.update_seat(number, entropy=entropy)
    if not game.seats[number].ready:
        change.update_seat(number, ready=True)
        change.emit("seat_ready", seat=number)
    return _start_if_all_are_here(change) if is_waiting else turns.go_on(change)


def start(game: Game, now: Millis) -> Change:
    if game.status is not Status.WAITING:
        raise not_waiting(game, "It needs no start.")
    change = Change(game, now)
    for number in game.seats_of_kind(Kind.OPEN, Kind.RESERVED):
        _take_seat(change, number, bot_for(game))
    return _start(change)


def bot_for(game: Game) -> Seat:
    """The bot that fills an empty seat."""
    return Seat(Kind.BOT, game.options.bot_level)


def may_leave(game: Game, seat: Seat) -> bool:
    """Whether the seat's own player may give it up now."""
    if game.status is not Status.WAITING:
        return not game.is_over
    # A platform's player may have a stake, and by leaving before the start would avoid any result.
    return not game.must_end or game.is_rematch or seat.external_id is None


def leaving_ends_game(game: Game) -> bool:
    """Whether the game ends, as deserted, as soon as one more human leaves or is removed."""
    if game.round_in_play is None:
        return False
    staying = [seat.kind for seat in game.seats if not seat.left]
    return staying.count(Kind.HUMAN) == 1 or (game.must_end and len(staying) == 2)


def leave(game: Game, now: Millis, number: int, by: Actor, expected_version: int | None) -> Change:
    seat = checks.seat_at(game, number)
    if game.is_over:
        raise checks.not_playing(game)
    checks.version(game, expected_version)
    if seat.kind not in (Kind.HUMAN, Kind.RESERVED):
        raise checks.not_human(number, seat)
    if by is Actor.PLAYER and not may_leave(game, seat):
        detail = "The platform seated this player, so only it or the host can open the seat."
        raise Refusal("forbidden", detail)
    change = Change(game, now)
    vacate(change, number, by)
    return turns.go_on(change)


def vacate(change: Change, number: int, by: Actor) -> None:
    """Before the start the seat opens again. In play, a bot takes over the hand and the score."""
    game, seat = change.game, change.game.seats[number]
    change.emit("seat_left", seat=number, by=by)
    _note_dead_token(change, seat, Departure.LEFT if by is Actor.PLAYER else Departure.REMOVED, by)
    if seat.external_id:
        since = 0 if seat.rematch_nonce else seat.taken_at_version
        former = FormerPlayer(number, seat.external_id, since, change.game.version)
        change.update(former_players=(*game.former_players, former))
    if game.status is Status.WAITING:
        change.set_seat(number, Seat(Kind.OPEN))
        change.update(is_vacated=not change.game.seats_of_kind(Kind.HUMAN))
        return
    kept = {name: getattr(seat, name) for name in _KEPT_OF_A_LEAVER}
    bot = Seat(Kind.BOT, DEFAULT_LEVEL, left=True, gone_at_version=change.game.version, **kept)
    change.set_seat(number, bot)
    if leaving_ends_game(game):
        results.abandon(change, EndReason.DESERTED, by)
    elif game.round and game.round.turn == number:
        clocks.reset(change)


def reissue(game: Game, now: Millis, number: int, token_hash: TokenHash) -> Change:
    checks.human_at(game, number)
    change = Change(game, now)
    _note_dead_token(change, game.seats[number], Departure.REISSUED, Actor.PLATFORM)
    change.update_seat(number, token_hash=token_hash)
    change.emit("token_reissued", seat=number, by=Actor.PLATFORM)
    return change


def not_waiting(game: Game, cure: str) -> Refusal:
    return Refusal("game_not_waiting", f"The game is {game.status}. {cure}", status=game.status)


def already_seated(number: int) -> Refusal:
    detail = f"That player already holds seat {number}. Use that seat's token."
    return Refusal("already_seated", detail, seat=number)


def _note_dead_token(change: Change, seat: Seat, reason: Departure, by: Actor) -> None:
    if seat.token_hash:
        dead = DeadToken(seat.token_hash.digest[:_DIGEST_START], reason, by)
        change.update(dead_tokens=(*change.game.dead_tokens, dead)[-_DEAD_TOKENS_KEPT:])


def _check_not_seated(seats: Sequence[Seat], external_id: str | None) -> None:
    for number, seat in enumerate(seats):
        if external_id and seat.external_id == external_id and not seat.left:
            raise already_seated(number)


def _take_seat(change: Change, number: int, seat: Seat) -> None:
    change.emit("seat_taken", seat=number, kind=seat.kind)
    change.set_seat(number, replace(seat, taken_at_version=change.game.version))


def _start_if_all_are_here(change: Change) -> Change:
    game = change.game
    is_full = not game.seats_of_kind(Kind.OPEN, Kind.RESERVED)
    is_ready = bool(game.seats_of_kind(Kind.HUMAN)) and not holds.not_ready(game)
    may_start = not game.options.manual_start and (game.options.auto_start or is_ready)
    return _start(change) if is_full and may_start else change


def _start(change: Change) -> Change:
    game = change.game
    added = [] if game.seed_given else [seat.entropy for seat in game.seats if seat.entropy]
    # Clear the counts of limited commands. Most are of joins, which cannot happen after the start.
    change.update(
        status=Status.PLAYING, entropy=",".join(added), is_vacated=False, allowances_used=None
    )
    holds.clear_ready(change)
    change.emit("game_started")
    turns.deal_round(change, game.first_round)
    return turns.go_on(change, new_turn=True)
