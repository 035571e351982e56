"""Compresses ("packs") a game that is over, which then takes a third of the memory."""

from rednines.slices import give_way
from rednines.store.connection.base import RedisClient
from rednines.store.connection.scripts import Script
from rednines.store.format import decode_game
from rednines.store.format.packing import pack_events, pack_receipts, pack_state
from rednines.store.keys import RECEIPT_FIELD_LENGTHS, Keys, Queue
from rednines.table.game import Millis

# Packing waits this long, since final requests and retries are cheaper to serve before it.
ARCHIVE_AFTER: Millis = 5000

_ARCHIVE = Script("archive")


class Archive:
    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self._client = client
        self._keys = keys

    def pack(self, game_id: str) -> None:
        shard = self._keys.of_game(game_id)
        game, log = shard.game(game_id), shard.events(game_id)
        # Wait for a replica here, so that later reads of a packed game never need to wait for one.
        ((commit, state),) = self._client.call_each(
            [("HMGET", game, "commit", "state")], confirmed=True
        )
        if commit:
            # Raises Unreadable, so a newer or damaged game is not packed.
            decode_game(game_id, state)
        events = self._client.call("LRANGE", log, 0, -1)
        receipts = self._receipts(game)
        give_way()
        packed = (pack_state(state or b""), pack_events(events), pack_receipts(receipts))
        keys = (game, log, shard.queues[Queue.ARCHIVE])
        self._client.run(_ARCHIVE, keys, game_id, commit or "", len(events), *packed, *receipts)

    def _receipts(self, game: str) -> dict[bytes, bytes]:
        fields = self._client.call("HGETALL", game).items()
        return {name: value for name, value in fields if len(name) in RECEIPT_FIELD_LENGTHS}
