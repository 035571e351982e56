"""Games in Redis: loading one, the atomic commit, and forgetting one."""

import random
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from rednines.store import archive, index
from rednines.store.connection.base import Argument, RedisClient, RedisFault, Script, Unavailable
from rednines.store.format import (
    Unreadable,
    decode_event,
    decode_game,
    encode_event,
    encode_game,
    is_outdated,
)
from rednines.store.format.packing import find_receipt, unpack_events
from rednines.store.keys import Keys, Queue
from rednines.store.limits import WHOSE_LENGTH, Limiter, Quota, RateLimited
from rednines.store.outbox import wants
from rednines.store.queues import Queues
from rednines.table.events import Change, Event
from rednines.table.game import Game, Millis
from rednines.table.turns import automatic_turn_at
from rednines.tenants import Tenants

_LOAD = Script("load", "count")
_READ = Script("read")
_COMMIT = Script("commit", "shard", "publish", "quiet", "count")
_RECEIPT = Script("receipt", "quiet")
_FORGET = Script("forget", "shard", "publish")
_RECENT_GAMES = 1024
_TEN_YEARS: Millis = 3650 * 24 * 3600 * 1000


class Snapshot(NamedTuple):
    """A game, and the id of the commit that made it so."""

    game: Game
    commit: str  # random, because after a failover one version can name two states
    is_outdated: bool = False  # stored in an earlier format, until its next commit


@dataclass(frozen=True, slots=True, eq=False)
class Page:
    """A game and a run of its events, as they were at one instant."""

    snapshot: Snapshot
    events: Sequence[Event]


class Write(NamedTuple):
    """A change, and the game as it was when the change was decided."""

    loaded: Snapshot | None  # None for a new game
    change: Change

    @property
    def changes_nothing(self) -> bool:
        if self.change.events or self.loaded is None or self.loaded.is_outdated:
            return False
        return self.loaded.game == self.change.game


class NewReceipt(NamedTuple):
    """A receipt to keep in a game's hash, and who it is for. With no field, none is kept."""

    field: str = ""
    data: bytes = b""
    party: str = ""


NO_RECEIPT = NewReceipt()


class GameStore:
    """A game that cannot be decoded raises Unreadable, and is marked for the operator."""

    def __init__(self, client: RedisClient, keys: Keys, queues: Queues, tenants: Tenants) -> None:
        self._client = client
        self._keys = keys
        self._queues = queues
        self._tenants = tenants
        self._index = index.Index(client, keys)
        self._recent: OrderedDict[str, Page] = OrderedDict()

    def load(
        self, game_id: str, receipt_field: str = "", quota: Quota | None = None
    ) -> tuple[Snapshot | None, bytes | None]:
        """The game and a receipt. A token's quota is spent in the same round trip."""
        shard = self._keys.of_game(game_id)
        fields = ("commit", "state", "tokens", *((receipt_field, "receipts") * bool(receipt_field)))
        try:
            if quota:
                keys = (shard.game(game_id), shard.limit(quota.name))
                reply = self._client.run(_LOAD, keys, quota.whose, quota.limit, *fields)
                if isinstance(reply, int):
                    raise RateLimited(quota, reply)
            else:
                reply = self._client.call("HMGET", shard.game(game_id), *fields)
        except RedisFault as fault:
            raise self._blamed(game_id, fault) from None
        snapshot = self._snapshot(game_id, reply[0], reply[1])
        if snapshot and quota and reply[2] is None and quota.whose in _tokens(snapshot.game):
            # A game that is packed, or in format 1, has no list of tokens for the script.
            Limiter(self._client, self._keys).spend(quota, shard)
        if receipt_field and not reply[3] and reply[4]:
            try:
                return snapshot, find_receipt(reply[4], receipt_field)
            except ValueError:
                raise self._marked(Unreadable(game_id)) from None
        return snapshot, reply[3] if receipt_field else None

    def load_if_named(self, game_id: str | None) -> Snapshot | None:
        return self.load(game_id)[0] if game_id else None

    def load_each(self, game_ids: Sequence[str]) -> list[Snapshot | Unreadable]:
        """Those of the games that still exist."""
        keys = [self._keys.of_game(game_id).game(game_id) for game_id in game_ids]
        commands = [("HMGET", key, "commit", "state") for key in keys]
        found: list[Snapshot | Unreadable] = []
        replies = self._client.call_each(commands, faults_as_values=True)
        for game_id, reply in zip(game_ids, replies, strict=True):
            try:
                if isinstance(reply, RedisFault):
                    raise Unreadable(game_id) if reply.code == "WRONGTYPE" else reply
                if reply[0]:
                    found.append(_decoded(game_id, *reply))
            except Unreadable as unreadable:
                found.append(self._marked(unreadable))
        return found

    def read(self, game_id: str, after: int, limit: int) -> Page | None:
        shard = self._keys.of_game(game_id)
        keys = (shard.game(game_id), shard.events(game_id))
        try:
            commit, state, packed, stored = self._client.run(_READ, keys, after, after + limit - 1)
        except RedisFault as fault:
            raise self._blamed(game_id, fault) from None
        snapshot = self._snapshot(game_id, commit, state)
        if snapshot is None:
            return None
        try:
            if packed:
                stored = unpack_events(packed, after, limit) + stored
            numbered = enumerate(stored, after + 1)
            return Page(snapshot, [decode_event(game_id, seq, one) for seq, one in numbered])
        except (Unreadable, ValueError):
            raise self._marked(Unreadable(game_id)) from None

    def commit(
        self,
        writes: Sequence[Write],
        now: Millis,
        receipt: NewReceipt = NO_RECEIPT,
        quota: Quota | None = None,
    ) -> Snapshot | None:
        """Write all or nothing, and return the last game; None if another commit came first.

        The games share a shard, and the receipt goes with the first of them. With a token's quota,
        the commit spends it, and is not made if none is left.
        """
        shard = self._keys.of_game(writes[0].change.game.id)
        # The id only has to differ from the game's earlier ones, so it need not be secret.
        commit = f"{random.getrandbits(64):016x}"
        quiet_party = "" if any(write.change.events for write in writes) else receipt.party
        # With no quota the script does not use the counter, so any key will do in its place.
        keys = [*shard.shared_keys, shard.limit(quota.name) if quota else shard.index]
        arguments: list[Argument] = [now, commit, receipt.field, receipt.data, quiet_party]
        arguments += (self._client.publish_commands, quota.limit if quota else "")
        work: list[tuple[Queue, Millis]] = []
        for loaded, (game, events) in writes:
            before = loaded and loaded.game
            endpoints, due = self._endpoints_wanting(game, events), _due_times(game, now)
            keys += (shard.game(game.id), shard.events(game.id))
            arguments += (
                loaded.commit if loaded else "",
                index.by_creation_key(game.creation_key)
                if game.creation_key and not loaded
                else "",
                encode_game(game),
                _tokens(game),
                b"\n".join(map(encode_event, events)),
                _kept_until(game),
                due.get(Queue.CLOCKS, ""),
                due.get(Queue.BOTS, ""),
                "="
                if before and index.are_entries_unchanged(before, game)
                else " ".join(index.entries(game)),
                _ending(game, now) if game.is_over and not (before and before.is_over) else "",
                endpoints,
            )
            work += [*due.items(), (Queue.OUTBOX, now)] if endpoints else due.items()
        # Kept first, since the notification can overtake the reply. If the commit fails,
        # Redis never names its id, and so no reader or commit ever accepts the copy.
        game, events = writes[-1].change
        snapshot = self._remember(Snapshot(game, commit), events)
        if not self._client.run(_COMMIT, keys, *arguments):
            return None
        for queue, at in work:
            self._queues.on_due(shard, queue, at)
        return snapshot

    def keep_receipt(self, loaded: Snapshot, receipt: NewReceipt) -> bool:
        """For a request that changed nothing. False if another commit came first."""
        key = self._keys.of_game(loaded.game.id).game(loaded.game.id)
        return bool(self._client.run(_RECEIPT, [key], loaded.commit, *receipt))

    def latest_copy(self, game_id: str) -> Snapshot | None:
        """The game as this worker last saw it, which may be out of date."""
        known = self._recent.get(game_id)
        return known.snapshot if known else None

    def recall(self, game_id: str, commit: str) -> Page | None:
        """This worker's copy of the game at that commit, with its events if it was made here."""
        known = self._recent.get(game_id)
        return known if known and known.snapshot.commit == commit else None

    def delete(self, game_id: str, only_at_commit: str = "") -> bool:
        return self._forget(game_id, only_at_commit, 0)

    def sweep(self, game_id: str, now: Millis) -> None:
        """Remove what is left of a game that has expired, unless it still owes a webhook."""
        self._forget(game_id, "expired", now)

    def _forget(self, game_id: str, condition: str, now: Millis) -> bool:
        shard = self._keys.of_game(game_id)
        own = (shard.game(game_id), shard.events(game_id), shard.presence(game_id))
        endpoints = " ".join(self._tenants.roster.endpoints)
        arguments = (game_id, condition, now, endpoints, self._client.publish_commands)
        return bool(self._client.run(_FORGET, (*shard.shared_keys, *own), *arguments))

    def _endpoints_wanting(self, game: Game, events: Sequence[Event]) -> str:
        return " ".join(
            endpoint.id
            for endpoint in self._tenants.roster.endpoints_of(game.tenant)
            if any(wants(endpoint, game, event) for event in events)
        )

    def _snapshot(self, game_id: str, commit: bytes | None, state: bytes) -> Snapshot | None:
        if commit is None:
            return None
        if known := self.recall(game_id, commit.decode()):
            return known.snapshot
        try:
            return self._remember(_decoded(game_id, commit, state))
        except Unreadable as unreadable:
            unreadable.commit = commit
            raise self._marked(unreadable) from None

    def _remember(self, snapshot: Snapshot, events: Sequence[Event] = ()) -> Snapshot:
        self._recent[snapshot.game.id] = Page(snapshot, events)
        self._recent.move_to_end(snapshot.game.id)
        if len(self._recent) > _RECENT_GAMES:
            self._recent.popitem(last=False)
        return snapshot

    def _blamed(self, game_id: str, fault: RedisFault) -> Exception:
        """A key of the wrong type is damage to its game."""
        if fault.code != "WRONGTYPE":
            return fault
        unreadable = Unreadable(game_id)
        unreadable.fault = str(fault)
        return self._marked(unreadable)

    def _marked(self, unreadable: Unreadable) -> Unreadable:
        with suppress(Unavailable):
            self._index.mark_unreadable(unreadable.game_id)
        return unreadable


def _decoded(game_id: str, commit: bytes, state: bytes) -> Snapshot:
    return Snapshot(decode_game(game_id, state), commit.decode(), is_outdated(state))


def _kept_until(game: Game) -> Millis:
    """A game that owes a result stays until it has one, however long the service is down."""
    return game.expires_at + _TEN_YEARS if game.owes_result else game.expires_at


def _due_times(game: Game, now: Millis) -> dict[Queue, Millis]:
    if (at := automatic_turn_at(game)) is not None:
        return {Queue.BOTS: max(at, now)}
    if at := game.hold.until if game.hold else game.deadline:
        return {Queue.CLOCKS: at}
    return {Queue.CLOCKS: game.expires_at} if game.owes_result else {}


def _tokens(game: Game) -> str:
    """The start of each live token's hash, by which lua/load.lua knows whom to count."""
    starts = [seat.token_hash.digest[:WHOSE_LENGTH] for seat in game.seats if seat.token_hash]
    return f" {game.host_digest[:WHOSE_LENGTH]} {' '.join(starts)} "


def _ending(game: Game, now: Millis) -> str:
    return f"{now + archive.ARCHIVE_AFTER} {index.results(game.tenant) if game.tenant else ''}"
