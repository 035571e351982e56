"""Playing again: a new game in which the same players' seats are reserved."""

from rednines.rules.house_rules import RULES_VERSION
from rednines.rules.refusal import Refusal
from rednines.rules.values import replace
from rednines.table import seating
from rednines.table.defaults import TENANT_TURN_SECONDS
from rednines.table.events import Change
from rednines.table.game import Actor, Game, Kind, Millis, Seat, Status, TokenHash


def check_possible(game: Game) -> None:
    if not game.options.rematch:
        raise Refusal("rematch_not_offered", "This game offers no rematch. Start a new game.")
    if game.status is not Status.FINISHED:
        detail = f"The game is {game.status}. Only a finished game has a rematch."
        raise Refusal("game_not_finished", detail, status=game.status)


def was_called_off(rematch: Game) -> bool:
    """Whether the rematch ended before it started, so that a new rematch can replace it."""
    return rematch.is_over and rematch.round is None


def offer(game: Game, now: Millis, new_id: str, seed: str) -> tuple[Change, Change]:
    """Return two changes: the first links the game to its rematch, which the second creates."""
    change = Change(game, now)
    change.update(rematch_id=new_id)
    change.emit("rematch_created", game_id=new_id)
    options = game.options
    if game.tenant and options.turn_seconds is None:
        options = replace(options, turn_seconds=TENANT_TURN_SECONDS)
    rematch = Game(
        id=new_id,
        tenant=game.tenant,
        created_at=now,
        rules=replace(game.rules, version=RULES_VERSION),
        options=options,
        seats=tuple(_seat_in_rematch(game, seat) for seat in game.seats),
        host_digest=game.host_digest,
        seed=seed,
        metadata=game.metadata,
        is_rematch=True,
        rematch_of=game.id,
        is_sandbox=game.is_sandbox,
        frozen_at=game.frozen_at,
    )
    return change, seating.open_table(rematch)


def accept(game: Game, rematch: Game, now: Millis, number: int, token_hash: TokenHash) -> Change:
    """Give a player their seat, even after a decline if it is open. A second call is harmless."""
    seat = rematch.seats[number]
    is_still_open = number in rematch.declined_seats and seat.kind is Kind.OPEN
    if seat.kind is Kind.RESERVED or is_still_open:
        if is_still_open:
            seat = _seat_in_rematch(game, game.seats[number])
            seating.seat_for(rematch, number, seat.external_id)
        player = replace(
            seat, kind=Kind.HUMAN, token_hash=token_hash, rematch_nonce=token_hash.nonce
        )
        # Forget the decline, or a player who is later removed could use it to take the seat again.
        others = tuple(one for one in rematch.declined_seats if one != number)
        return seating.join(replace(rematch, declined_seats=others), now, number, player)
    if seat.rematch_nonce:
        return Change(rematch)
    if rematch.status is Status.WAITING:
        raise Refusal("game_full", "Your seat in the rematch is yours no longer.")
    raise seating.not_waiting(rematch, "The rematch went on without you, so start a new game.")


def decline(rematch: Game, now: Millis, number: int, by: Actor) -> Change:
    seat = rematch.seats[number]
    if rematch.is_over:
        return Change(rematch)
    if seat.rematch_nonce:
        raise seating.already_seated(number)
    if seat.kind is Kind.RESERVED:
        declined = replace(rematch, declined_seats=(*rematch.declined_seats, number))
        return seating.leave(declined, now, number, by, None)
    return Change(rematch)


def _seat_in_rematch(game: Game, seat: Seat) -> Seat:
    if seat.token_hash:
        return Seat(
            Kind.RESERVED, name=seat.name, external_id=seat.external_id, is_host=seat.is_host
        )
    if seat.kind is Kind.BOT and not seat.left:
        return Seat(Kind.BOT, seat.level, seat.name)
    return seating.bot_for(game)
