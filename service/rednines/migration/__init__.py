"""Migrates, once at start-up, the data from releases 1.x that loading a game cannot migrate.

Those releases let Redis remove a tenant's unfinished game when it expired, with no result. They
listed a tenant's games under another name, and not by their metadata. And they kept no record of a
failed webhook delivery. Every step is safe to repeat, so several instances may start together, and
any of them may be killed halfway.
"""

from collections.abc import Iterator
from importlib.resources import files

from rednines.application.service import Service
from rednines.application.transaction import change_game
from rednines.store import index
from rednines.store.connection.base import RedisClient
from rednines.store.connection.scripts import Script
from rednines.store.format import Unreadable
from rednines.store.keys import Keys, Queue, Shard
from rednines.store.outbox import GIVEN_UP_RANGE, Cursor, Delivery, Failed, Pair
from rednines.store.snapshots import Snapshot
from rednines.table.events import Change

_RELIST = Script("relist", "shard", folder=files(__name__))
_ADOPT = Script("adopt_failure", "shard", "owing", folder=files(__name__))
_MARK = Script("mark")
_UNKNOWN = "unknown"


def migrate(service: Service) -> None:
    """Migrate each shard that still needs it. Raises Unavailable if Redis cannot do that now."""
    store, client = service.store, service.store.client
    for shard in not_migrated(client, store.keys):
        for game_ids in store.queues.game_ids(shard):
            listed = client.call("HMGET", shard.entries, *game_ids)
            for game_id, entries in zip(game_ids, listed, strict=True):
                if entries and b"::|" in entries:
                    _migrate_game(service, shard, game_id, entries.decode())
        for pair, seq, attempts, at in _failed_deliveries(service, shard):
            _adopt(service, pair, seq, attempts, at)
        client.run(_MARK, [shard.status], "migrated")


def not_migrated(client: RedisClient, keys: Keys) -> list[Shard]:
    done = client.call_each([("HGET", shard.status, "migrated") for shard in keys.shards])
    return [shard for shard, is_done in zip(keys.shards, done, strict=True) if not is_done]


def _migrate_game(service: Service, shard: Shard, game_id: str, entries: str) -> None:
    """Migrate one game. Its entry in the 1.x list, `games:TENANT::|`, goes only on success."""
    store, keys = service.store, (*shard.shared_keys, shard.game(game_id))
    while found := store.games.load_each([game_id]):
        (snapshot,) = found
        if isinstance(snapshot, Unreadable):  # Its tenant must still be able to delete it.
            renamed = " ".join(map(_renamed, entries.split()))
            store.client.run(_RELIST, keys, game_id, "", renamed)
            return
        if snapshot.is_outdated and snapshot.game.owes_result:
            change_game(service, game_id, lambda game, now: Change(game))
        elif store.client.run(_RELIST, keys, game_id, snapshot.commit, _entries_of(snapshot)):
            return


def _entries_of(snapshot: Snapshot) -> str:
    return " ".join(index.entries(snapshot.game))


def _renamed(entry: str) -> str:
    name, is_old, position = entry.partition("::|")
    return index.of_tenant(name.removeprefix("games:"))[0] + position if is_old else entry


def _failed_deliveries(
    service: Service, shard: Shard
) -> Iterator[tuple[Pair, int, int, int | None]]:
    """Yield (pair, seq, attempts, event time) per failed webhook. Only given-up ones have times."""
    client = service.store.client
    for entry in client.call("ZRANGEBYLEX", shard.index, *GIVEN_UP_RANGE):
        delivery = Delivery.of(entry.decode())
        yield delivery.pair, delivery.seq, 1, delivery.at
    owed = client.call("ZRANGE", shard.queues[Queue.OUTBOX], 0, -1)
    pairs = [Pair(*member.decode().split("|")) for member in owed]
    reads = [("HGET", shard.game(pair.game_id), pair.cursor_field) for pair in pairs]
    for pair, stored in zip(pairs, client.call_each(reads, faults_as_values=True), strict=True):
        if isinstance(stored, bytes) and (cursor := Cursor.of(stored)).attempts:
            yield pair, cursor.after + 1, cursor.attempts, None


def _adopt(service: Service, pair: Pair, seq: int, attempts: int, given_up_at: int | None) -> None:
    """Give a failed delivery a record and an entry in its tenant's list, unless it has them."""
    store, now = service.store, service.now()
    try:
        read = store.games.read(pair.game_id, seq - 1, 1)
    except Unreadable as error:
        endpoint = service.tenants.roster.endpoints.get(pair.endpoint_id)
        if error.fault or not (endpoint and given_up_at):
            return
        tenant, type, at = endpoint.tenant, _UNKNOWN, given_up_at
    else:
        if not (read and read.events):
            return
        tenant, type, at = read.snapshot.game.tenant or "", read.events[0].type, read.events[0].at
    due = None if given_up_at else now
    failed = Failed(tenant, Delivery(*pair, seq, at), type, attempts, _UNKNOWN, due)
    keys = store.keys.for_script(pair.game_id)
    store.client.run(_ADOPT, keys, pair.endpoint_id, failed.for_lua(), now)
