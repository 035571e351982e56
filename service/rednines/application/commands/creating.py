"""Creating a game."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from rednines.access.policies import require_key, require_sandbox
from rednines.access.tokens import Grant, new_game_id
from rednines.application.transaction import Transaction
from rednines.rules.deal import Deal
from rednines.rules.position import Position
from rednines.rules.values import replace
from rednines.store.keys import shard_number
from rednines.table import clocks, seating
from rednines.table.defaults import with_defaults
from rednines.table.game import Game, Kind, Millis, Seat


def create(
    tx: Transaction,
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
    tx.count("games", tx.caller)
    # The key picks the shard, so that a repeat finds the game and a race for it is noticed.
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
    tx.save(seating.open_table(game))
    tx.hand_over(*(Grant(one, token_hash.nonce) for one, token_hash in hashes.items()))
