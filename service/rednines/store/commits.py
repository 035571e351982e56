"""Builds the input of lua/commit.lua: everything that must be written along with a change."""

from collections.abc import Sequence
from typing import Any

from rednines.settings import Endpoint
from rednines.slices import in_slices
from rednines.store import index
from rednines.store.archive import ARCHIVE_AFTER
from rednines.store.format import encode_event
from rednines.store.keys import Queue, Shard
from rednines.store.limits import WHOSE_LENGTH
from rednines.store.outbox import wants
from rednines.store.presence import occupant
from rednines.store.queues import HEARTBEAT_AHEAD
from rednines.table.events import Change
from rednines.table.game import Game, Millis
from rednines.table.turns import automatic_turn_at, wait_ends_at

DUE_TIMES = {Queue.CLOCKS: "clocks_at", Queue.BOTS: "bots_at"}
_EVENTS_AT_ONCE = 250  # encoded between yields; only a test sandbox commits more than this
_TEN_YEARS: Millis = 3650 * 24 * 3600 * 1000


def describe(
    change: Change, before: Game | None, shard: Shard, endpoints: Sequence[Endpoint], now: Millis
) -> dict[str, Any]:
    """Describe one game's change. Fields that do not apply are left out, and so are nil in Lua."""
    game, events = change.game, change.events
    described = {
        "id": game.id,
        "key": shard.game(game.id),
        "log": shard.events(game.id),
        "loaded_version": before.version if before else 0,
        "events": [encode_event(event).decode() for event in in_slices(events, _EVENTS_AT_ONCE)],
        "endpoints": [
            one.id for one in endpoints if any(wants(one, game, event) for event in events)
        ],
        # A tenant's game is kept until it has a result, however long the service is down.
        "kept_until": game.expires_at + _TEN_YEARS * game.owes_result,
        "erases": change.erases,
    }
    # Rewrite the callers if the seats changed, or if the game was over, as archiving removes them.
    if before is None or before.is_over or before.seats is not game.seats:
        described["tokens"] = caller_list(game)
    if due := next_due(game, now):
        queue, at = due
        described[DUE_TIMES[queue]] = at
        described["needs_heartbeat"] = queue is Queue.CLOCKS and at - now < HEARTBEAT_AHEAD
    if before is None and game.creation_key:
        described["origin"] = index.by_creation_key(game.creation_key)
    if before is None or not index.are_entries_unchanged(before, game):
        described["entries"] = " ".join(index.entries(game))
    if game.is_over and not (before and before.is_over):
        described["archive_at"] = now + ARCHIVE_AFTER
        if game.tenant:
            described["results"] = index.results(game.tenant)
    return described


def next_due(game: Game, now: Millis) -> tuple[Queue, Millis] | None:
    """Return the queue and the time for the game's next change that needs no request, if any."""
    # While a test sandbox has frozen the game's clock, only turns of bots with no delay fall due.
    if (at := automatic_turn_at(game)) is not None and not (at and game.frozen_at):
        return Queue.BOTS, max(at, now)
    if not game.frozen_at and (at := wait_ends_at(game)):
        return Queue.CLOCKS, at
    return (Queue.CLOCKS, game.expires_at) if game.owes_result else None


def caller_list(game: Game) -> str:
    """List a game's callers for lua/visit.lua: tenant, host, and each seat's token and occupant."""
    seats = [
        f"{seat.token_hash.digest[:WHOSE_LENGTH]} {occupant(game, number)}"
        for number, seat in enumerate(game.seats)
        if seat.token_hash
    ]
    return f" @{game.tenant or ''} {game.host_digest[:WHOSE_LENGTH]} {' '.join(seats)} "
