"""Games in Redis: loading them, committing changes atomically, and deleting them."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import orjson

from rednines.rules.values import Value
from rednines.slices import FEW_EVENTS, give_way, in_slices
from rednines.store import commits
from rednines.store.connection.base import RedisClient, RedisFault, WritesRefused
from rednines.store.connection.scripts import Script
from rednines.store.disclosures import Disclosures
from rednines.store.format import (
    Unreadable,
    decode_event,
    decode_game,
    encode_game,
    is_outdated,
    is_packed,
)
from rednines.store.format.packing import find_receipt, unpack_events
from rednines.store.index import Index
from rednines.store.keys import Keys, Queue
from rednines.store.limits import Limiter, Quota, RateLimited
from rednines.store.presence import RECENT, Presence, occupant
from rednines.store.queues import Queues
from rednines.store.snapshots import Copies, Page, Snapshot
from rednines.table.events import Change
from rednines.table.game import Game, Millis
from rednines.tenants import Tenants

_LOAD = Script("load", "loading")
_VISIT = Script("visit", "loading", "count", "recent", is_dispensable=True)
_READ = Script("read")
_COMMIT = Script("commit", "shard", "receipts")
_RECEIPT = Script("receipt", "receipts")
_FORGET = Script("forget", "shard")
_GAMES_AT_ONCE = 25
_SIGNS_OF_DAMAGE = (Unreadable, ValueError, RedisFault)


class Visit(Value, frozen=True):
    """A request to count while its game is loaded: for the rate limit, and for seat presence."""

    whose: str  # the start of the token's hash, or @tenant
    seat: int | None  # the seat that a tenant acts for
    quota: Quota | None
    now: Millis


class GameStore:
    """Reads and writes games. A damaged or newer game raises Unreadable, and is marked as such.

    A commit or a delete waits until a replica, if there is one, has acknowledged it ("confirmed").
    A read that finds an idempotency receipt (the record of an earlier request), or would reveal a
    secret (see disclosures.py), is sent again together with that wait, so that the read and the
    wait are sure to reach the same server.
    """

    def __init__(self, client: RedisClient, keys: Keys, queues: Queues, tenants: Tenants) -> None:
        self._client = client
        self._keys = keys
        self._queues = queues
        self._tenants = tenants
        self._index = Index(client, keys)
        self._limiter = Limiter(client, keys)
        self._presence = Presence(client, keys)
        self._disclosures = Disclosures()
        self._copies = Copies()

    def load(self, game_id: str) -> Snapshot | None:
        return self.load_with_receipt(game_id, "")[0]

    def load_with_receipt(
        self, game_id: str, field: str, visit: Visit | None = None, confirmed: bool = False
    ) -> tuple[Snapshot | None, bytes | None]:
        may_be_lost = not confirmed and self._client.may_have_replica
        try:
            reply = self._fetch(game_id, field, visit, confirmed)
            commit, state, events, callers, receipt, packed = reply
            snapshot = self._snapshot(game_id, commit, state, events)
            receipt = find_receipt(packed, field) if packed else receipt
        except _SIGNS_OF_DAMAGE as error:
            raise self._marked(_blamed(game_id, error)) from None
        if snapshot and visit and not callers:
            self._count_afterwards(snapshot.game, visit)
        if snapshot and confirmed:
            self._disclosures.note_confirmed(snapshot.game)
        elif snapshot and may_be_lost and (receipt or self._has_unconfirmed_secret(snapshot)):
            return self.load_with_receipt(game_id, field, confirmed=True)
        return snapshot, receipt

    def load_created_by(self, creation_key: str) -> tuple[Snapshot | None, bytes | None]:
        """Return the game that was created with this idempotency key, and the key's receipt."""
        if game_id := self._index.game_created_by(creation_key):
            snapshot, receipt = self.load_with_receipt(game_id, creation_key)
            if snapshot and receipt:
                return snapshot, receipt
            self.sweep(game_id, 0)  # The game has expired. Its index entry would block a new one.
        return None, None

    def load_each(
        self, game_ids: Sequence[str], confirmed: bool = False
    ) -> list[Snapshot | Unreadable]:
        """Load those of the games that still exist.

        This is for listings, which show no hands. So only a game that is over can reveal a secret
        and needs the wait for a replica.
        """
        may_be_lost = not confirmed and self._client.may_have_replica
        found: list[Snapshot | Unreadable] = []
        for game_id, reply in in_slices(self._fetch_each(game_ids, confirmed)):
            try:
                if isinstance(reply, RedisFault):
                    raise reply
                commit, state, events, *_ = reply
                if snapshot := self._snapshot(game_id, commit, state, events, keep=False):
                    found.append(snapshot)
            except _SIGNS_OF_DAMAGE as error:
                found.append(_blamed(game_id, error))
        for ended in (one for one in found if isinstance(one, Snapshot) and one.game.is_over):
            if confirmed:
                self._disclosures.note_confirmed(ended.game)
            elif may_be_lost and self._has_unconfirmed_secret(ended):
                return self.load_each(game_ids, confirmed=True)
        self._index.mark_unreadable([one.game_id for one in found if isinstance(one, Unreadable)])
        return found

    def read(self, game_id: str, after: int, limit: int, confirmed: bool = False) -> Page | None:
        may_be_lost = not confirmed and self._client.may_have_replica
        try:
            keys, last = self._keys_of(game_id), after + limit - 1
            reply = self._client.run(_READ, keys, after, last, confirmed=confirmed)
            commit, state, count, packed, stored = reply
            snapshot = self._snapshot(game_id, commit, state, count)
            if snapshot is None:
                return None
            if confirmed:
                self._disclosures.note_confirmed(snapshot.game)
            elif may_be_lost and self._has_unconfirmed_secret(snapshot):
                return self.read(game_id, after, limit, confirmed=True)
            if packed:
                give_way()  # The whole archive is unpacked, however few events are wanted.
                stored = unpack_events(packed, after, limit) + stored
            numbered = zip(range(after + 1, min(after + limit, count) + 1), stored, strict=True)
            events = [decode_event(game_id, *one) for one in in_slices(numbered, FEW_EVENTS)]
        except _SIGNS_OF_DAMAGE as error:
            raise self._marked(_blamed(game_id, error)) from None
        page, known = Page(snapshot, events), self._copies.at(game_id, snapshot.commit)
        if known and after + len(events) == count and len(events) > len(known.events):
            self._copies.keep(page)  # The game's other readers will probably want these events too.
        return page

    def commit(
        self,
        changes: Sequence[Change],
        loaded: Mapping[str, Snapshot],
        now: Millis,
        receipt: dict[str, str] | None = None,
    ) -> Snapshot | None:
        """Write all the changes or none. Return the first game, or None if another commit won.

        The games must share a shard. The idempotency receipt is stored with the first game.
        """
        first = changes[0].game
        shard = self._keys.of_game(first.id)
        if all(_changes_nothing(change, loaded.get(change.game.id)) for change in changes):
            return self._change_nothing(loaded[first.id], receipt)
        # The id only has to differ from the game's earlier ones, so it need not be secret.
        commit_id = f"{random.getrandbits(64):016x}"
        games, keys = [], list(shard.shared_keys)
        for change in changes:
            before = loaded.get(change.game.id)
            endpoints = self._tenants.roster.endpoints_of(change.game.tenant)
            game = commits.describe(change, before.game if before else None, shard, endpoints, now)
            game["loaded_id"] = before.commit if before else False
            if before and before.is_outdated:  # Stored format 1 has no list of callers.
                game["tokens"] = commits.caller_list(change.game)
            games.append(game)
            keys += (game["key"], game["log"])
        games[0]["receipt"] = receipt or False
        commit = {"id": commit_id, "now": now, "games": games}
        states = [encode_game(change.game) for change in changes]
        # Cache the new state before sending it, because the pub/sub notification can arrive before
        # the reply. If the commit fails, Redis never reports its id, so the copy is never used.
        snapshot = Snapshot(first, commit_id, size=len(states[0]))
        self._copies.keep(Page(snapshot, changes[0].events))
        if not self._client.run(_COMMIT, keys, orjson.dumps(commit), *states, confirmed=True):
            return None
        if self._client.may_have_replica:
            self._disclosures.note_confirmed(first)
        for game in games:
            for queue, name in commits.DUE_TIMES.items():
                if at := game.get(name):
                    self._queues.on_due(shard, queue, at)
            if game["endpoints"]:
                self._queues.on_due(shard, Queue.OUTBOX, now)
        return snapshot

    def recall(self, game_id: str, commit: str) -> Page | None:
        """Return this worker's cached copy of the game at that commit, with its latest events."""
        known = self._copies.at(game_id, commit)
        if known and self._client.may_have_replica and self._has_unconfirmed_secret(known.snapshot):
            return None
        return known

    def delete(self, game_id: str, only_at_commit: str = "") -> bool:
        return self._forget(game_id, only_at_commit, 0)

    def sweep(self, game_id: str, now: Millis) -> None:
        """Remove what is left of an expired game, unless its webhook deliveries still need it."""
        self._forget(game_id, "expired", now)

    def _change_nothing(self, loaded: Snapshot, receipt: dict[str, str] | None) -> Snapshot | None:
        """Finish a request that changes nothing. Return None if another commit came first.

        It still waits for a replica, as an earlier, unreplicated commit may have made the change.
        """
        if not (receipt or self._client.may_have_replica):
            return loaded
        keys, kept = self._keys_of(loaded.game.id)[:1], orjson.dumps(receipt or False)
        is_unchanged = self._client.run(_RECEIPT, keys, loaded.commit, kept, confirmed=True)
        return loaded if is_unchanged else None

    def _has_unconfirmed_secret(self, snapshot: Snapshot) -> bool:
        return not (snapshot.is_packed or self._disclosures.are_confirmed(snapshot.game))

    def _forget(self, game_id: str, condition: str, now: Millis) -> bool:
        shard = self._keys.of_game(game_id)
        keys = (*self._keys.for_script(game_id), shard.presence(game_id))
        is_asked_for = condition != "expired"
        return bool(
            self._client.run(_FORGET, keys, game_id, condition, now, confirmed=is_asked_for)
        )

    def _keys_of(self, game_id: str) -> tuple[str, str]:
        shard = self._keys.of_game(game_id)
        return shard.game(game_id), shard.events(game_id)

    def _fetch(self, game_id: str, field: str, visit: Visit | None, confirmed: bool) -> Any:
        keys = self._keys_of(game_id)
        if visit:
            seat, quota, now = visit.seat, visit.quota, visit.now
            shard = self._keys.of_game(game_id)
            counted = (*keys, shard.limit(quota.name if quota else ""), shard.presence(game_id))
            who = (visit.whose, "" if seat is None else seat, quota.limit if quota else "")
            when = (now, now + RECENT)
            with suppress(WritesRefused):  # Then the request goes uncounted.
                reply = self._client.run(_VISIT, counted, field, *who, *when)
                if quota and isinstance(reply, int):
                    raise RateLimited(quota, reply)
                return reply
        return self._client.run(_LOAD, keys, field, confirmed=confirmed)

    def _fetch_each(self, game_ids: Sequence[str], confirmed: bool) -> Iterator[tuple[str, Any]]:
        """Fetch the games in small batches, since parsing a batch's replies blocks the worker."""
        for start in range(0, len(game_ids), _GAMES_AT_ONCE):
            some = game_ids[start : start + _GAMES_AT_ONCE]
            commands = [_LOAD.command(self._keys_of(one), "") for one in some]
            replies = self._client.call_each(commands, faults_as_values=True, confirmed=confirmed)
            yield from zip(some, replies, strict=True)

    def _count_afterwards(self, game: Game, visit: Visit) -> None:
        """Count a request for an archived or format 1 game, whose callers visit.lua cannot see."""
        if f" {visit.whose} " not in commits.caller_list(game):
            return
        if visit.quota:
            self._limiter.spend(visit.quota, self._keys.of_game(game.id))
        for number, seat in enumerate(game.seats):
            token = seat.token_hash
            if token and (number == visit.seat or token.digest.startswith(visit.whose)):
                with suppress(WritesRefused):
                    self._presence.note(game.id, occupant(game, number), "", visit.now, None)

    def _snapshot(
        self, game_id: str, commit: bytes | None, state: bytes, events: int, keep: bool = True
    ) -> Snapshot | None:
        """Decode a stored game, or take it from the cache. `events` is its event count in Redis.

        Listings pass `keep=False`, so that they do not push games in play out of the cache.
        """
        if commit is None:
            if state:  # Players' data is still stored, so report the game as damaged, not as gone.
                raise Unreadable(game_id)
            return None
        try:
            known = self._copies.at(game_id, commit.decode())
            if known is None:
                game = decode_game(game_id, state)
                size = len(encode_game(game) if is_packed(state) else state)
                known = Page(Snapshot(game, commit.decode(), is_outdated(state), size=size), ())
                if keep:
                    self._copies.keep(known)
            if known.snapshot.game.version != events:
                raise Unreadable(game_id)
        except Unreadable as unreadable:
            unreadable.commit = commit
            raise
        known.snapshot.is_packed = is_packed(state)
        return known.snapshot

    def _marked(self, unreadable: Unreadable) -> Unreadable:
        self._index.mark_unreadable([unreadable.game_id])
        return unreadable


def _blamed(game_id: str, error: Exception) -> Unreadable:
    """Convert the error to an `Unreadable` exception, or re-raise it if the game is not its cause.

    Of Redis's errors, only WRONGTYPE means that the game's stored data is damaged.
    """
    unreadable = error if isinstance(error, Unreadable) else Unreadable(game_id)
    if isinstance(error, RedisFault):
        if error.code != "WRONGTYPE":
            raise error
        unreadable.fault = str(error)
    return unreadable


def _changes_nothing(change: Change, loaded: Snapshot | None) -> bool:
    if change.events or loaded is None or loaded.is_outdated:
        return False
    return loaded.game == change.game
