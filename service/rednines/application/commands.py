"""The changes that a caller can ask for.

Each takes a `Transaction`, checks the caller, lets `table/` decide, and saves the change.
`Transaction.run` commits it, and runs the command again if another commit came first.
"""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from rednines.access.callers import NoSuchGame, Role
from rednines.access.policies import lacks_access, require_key
from rednines.access.tokens import GAME_ID, Grant, digest, new_game_id
from rednines.application.meter import Meter, size_of
from rednines.application.transaction import Transaction
from rednines.rules.deal import Deal
from rednines.rules.position import Position
from rednines.rules.refusal import Refusal
from rednines.rules.round import Cards
from rednines.rules.values import replace
from rednines.settings import Access
from rednines.slices import give_way
from rednines.store.format import Unreadable
from rednines.store.keys import shard_number
from rednines.table import absence, allowances, clocks, erasure, management, seating, turns
from rednines.table.defaults import with_defaults
from rednines.table.game import Actor, Game, Kind, Millis, Seat


def create(
    tx: Transaction,
    meter: Meter,
    seats: Sequence[Seat],
    options: Mapping[str, Any],
    *,
    host_seat: int | None = None,
    metadata: dict[str, str] | None = None,
    seed: str | None = None,
    first_deal: Deal | None = None,
    position: Position | None = None,
    frozen_at: Millis | None = None,
) -> None:
    is_sandbox = tx.service.tenants.roster.has_sandbox(tx.caller.tenant)
    if frozen_at is not None:
        require_sandbox(is_sandbox)
        clocks.check_frozen_time(frozen_at)
    require_key(tx.caller, metadata=metadata)
    for seat in seats:
        require_key(tx.caller, external_id=seat.external_id)
    # The idempotency key picks the game's shard (its group of Redis keys). So a retry looks there
    # and finds the first request's game, and two concurrent requests cannot both create one.
    creation_key = tx.key.field if tx.key else None
    game_id = new_game_id(shard_number(creation_key or secrets.token_hex(4)))
    humans = [number for number, seat in enumerate(seats) if seat.kind is Kind.HUMAN]
    hashes = {one: tx.signer.new_token_hash(game_id, one) for one in (None, *humans)}
    if host_seat is not None:
        seats = seating.with_host(seats, host_seat)
    tenant, has_seed = tx.caller.tenant, seed is not None
    game = Game(
        game_id,
        tenant,
        frozen_at or tx.now,
        *with_defaults(options, seats=len(seats), has_tenant=bool(tenant), has_given_seed=has_seed),
        seats=tuple(replace(seat, token_hash=hashes.get(n)) for n, seat in enumerate(seats)),
        host_digest=hashes[None].digest,
        seed=seed or secrets.token_hex(32),
        seed_given=has_seed,
        first_deal=first_deal,
        position=position,
        metadata=metadata,
        creation_key=creation_key,
        is_sandbox=is_sandbox,
        frozen_at=frozen_at,
    )
    meter.count("games", tx.caller, size_of(game))
    if game.seats_of_kind(Kind.BOT):
        # The bots' first turns may take long, so let other greenlets run before playing them.
        give_way()
    tx.save(seating.open_table(game))
    tx.hand_over(*(Grant(one, token_hash.nonce) for one, token_hash in hashes.items()))


def require_sandbox(is_on: bool) -> None:
    if not is_on:
        raise Refusal(
            "sandbox_off",
            "This works only under `rednines sandbox`, or for a tenant with `sandbox = true`, and "
            "only on the games that were made there.",
        )


def join(tx: Transaction, player: Seat, wanted_seat: int | None, address: str) -> None:
    require_key(tx.caller, external_id=player.external_id)
    seat = seating.seat_for(tx.game, wanted_seat, player.external_id)
    token_hash = tx.signer.new_token_hash(tx.game.id, seat)
    change = seating.join(tx.game, tx.now, seat, replace(player, token_hash=token_hash))
    has_key = tx.caller.tenant is not None
    if joiner := player.external_id if has_key else address:
        # The hash is cut short so that the player's id or address cannot be recovered from it.
        whose = digest(f"{tx.game.id} {joiner}")[:3]
        allowances.spend(change, allowances.JOINS_BY_ONE, whose)
    allowances.spend(change, allowances.JOINS, "tenant" if has_key else "public")
    tx.save(change)
    tx.hand_over(Grant(seat, token_hash.nonce))


def mark_ready(tx: Transaction, entropy: str | None) -> None:
    tx.save(seating.mark_ready(tx.game, tx.now, tx.acting_seat(), entropy))


def start(tx: Transaction) -> None:
    tx.save(seating.start(tx.game, tx.now))


def leave(tx: Transaction, seat: int, expected_version: int | None) -> None:
    by = tx.actor(seat)
    if by is Actor.OTHER_PLAYER:
        raise _own_seat_only(tx)
    tx.save(seating.leave(tx.game, tx.now, seat, by, expected_version))


def erase(tx: Transaction, seat: int, expected_version: int | None) -> None:
    require_key(tx.caller, erase=True)
    tx.save(erasure.erase_seat(tx.game, tx.now, seat, expected_version))


def reissue_token(tx: Transaction, seat: int) -> None:
    token_hash = tx.signer.new_token_hash(tx.game.id, seat)
    change = seating.reissue(tx.game, tx.now, seat, token_hash)
    allowances.spend(change, allowances.TOKENS, seat)
    tx.save(change)
    tx.hand_over(Grant(seat, token_hash.nonce))


def play(tx: Transaction, cards: Cards, ends_turn: bool, expected_version: int | None) -> None:
    by = Actor.PLATFORM if tx.caller.tenant else None
    tx.save(turns.play(tx.game, tx.now, tx.acting_seat(), cards, ends_turn, expected_version, by))


def mark_away(tx: Transaction, seat: int) -> None:
    by = tx.actor(seat)
    if by is Actor.OTHER_PLAYER and not tx.game.options.players_manage:
        raise _own_seat_only(tx)
    change = absence.mark_away(tx.game, tx.now, seat, by)
    # Each caller may do this a limited number of times for each seat. With one count for all seats,
    # one player's bad connection could leave the platform unable to mark others away.
    allowances.spend(change, allowances.ABSENCES, f"{tx.caller_name}/{seat}")
    tx.save(change)


def mark_back(tx: Transaction, seat: int) -> None:
    if tx.actor(seat) is Actor.OTHER_PLAYER:
        raise _own_seat_only(tx)
    tx.save(absence.mark_back(tx.game, tx.now, seat))


def pause(tx: Transaction) -> None:
    change = management.pause(tx.game, tx.now, tx.actor())
    allowances.spend(change, allowances.PAUSES, tx.caller_name)
    tx.save(change)


def resume(tx: Transaction) -> None:
    if tx.caller.role is Role.SEAT:
        management.check_player_may_resume(tx.game, tx.now)
    tx.save(management.resume(tx.game, tx.now, tx.actor()))


def abort(tx: Transaction) -> None:
    tx.save(management.abort(tx.game, tx.now, tx.actor()))


def update(tx: Transaction, changes: dict[str, bool]) -> None:
    if tx.game.tenant and tx.game.options.sealed and changes.get("sealed") is False:
        # Lifting `sealed` reveals the seed, which in a tenant's game is secret even from the host.
        require_key(tx.caller, sealed=False)
        if tx.caller.is_staff:
            raise lacks_access(tx.caller, Access.FULL)
    change = management.change_options(tx.game, tx.now, changes, tx.actor())
    allowances.spend(change, allowances.UPDATES, tx.caller_name)
    tx.save(change)


def delete_damaged(tx: Transaction, error: Unreadable) -> None:
    """Delete a damaged game if the caller is its tenant. Without an API key, re-raise `error`."""
    store, tenant = tx.service.store, tx.caller.tenant
    # Without the game's state, no token can be recognised and no `If-Match` can be judged.
    if error.is_newer or tx.if_match or not tenant:
        raise error
    if not store.index.is_of_tenant(error.game_id, tenant):
        raise NoSuchGame from None
    store.games.delete(error.game_id)


def confirm_gone(tx: Transaction) -> None:
    """Before a delete answers 404, wait until a replica has all the writes to the game's shard.

    The request may be the retry of a delete that no replica has yet, which a failover would undo.
    """
    if tx.game_id and GAME_ID.fullmatch(tx.game_id):
        tx.service.store.confirm(tx.service.store.keys.of_game(tx.game_id))


def _own_seat_only(tx: Transaction) -> Refusal:
    seat = tx.acting_seat()
    return Refusal("forbidden", f"This token can do that for seat {seat} only.", seat=seat)
