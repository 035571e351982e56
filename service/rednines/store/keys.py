"""The name of every key. The keys of one commit share a hash tag, and so a Cluster slot."""

import zlib
from enum import StrEnum

# One hash tag for each shard. Tag i hashes to Cluster slot 512 + 1024 i, so masters that share the
# slots evenly also share the shards evenly.
TAGS = "ms3 mws pt6 arf mb1 eoi pe4 acd gxm ou5 c0h ky8 gio od7 ceb rc2".split()  # noqa: SIM905

# In a game's hash, the fields of idempotency receipts are recognised by the length of their names:
# 14 for a seat token's request, and 22 for other callers'. No other field may have either length.
RECEIPT_FIELD_LENGTHS = (14, 22)


class Queue(StrEnum):
    """A shard's work queues. Each is a sorted set whose scores say when its members are due."""

    CLOCKS = "clocks"
    BOTS = "bots"
    EXPIRY = "expiry"
    OUTBOX = "outbox"
    ARCHIVE = "archive"


class Shard:
    """The keys of one sixteenth of the games."""

    def __init__(self, prefix: str, tag: str) -> None:
        self._start = f"{prefix}:{{{tag}}}:"
        self.index = self._start + "index"
        self.entries = self._start + "entries"
        self.alarms = self._start + "alarms"
        self.claimed = self._start + "claimed"
        self.status = self._start + "status"
        self.queues = {queue: self._start + queue for queue in Queue}
        # In the order that lua/shard.lua expects.
        others = (self.index, self.entries, self.alarms, self.status, self.claimed)
        self.shared_keys = (*self.queues.values(), *others)

    def game(self, game_id: str) -> str:
        """The hash of a game's state, receipts and webhook cursors. Also its pub/sub channel."""
        return f"{self._start}game:{game_id}"

    def events(self, game_id: str) -> str:
        return f"{self._start}events:{game_id}"

    def presence(self, game_id: str) -> str:
        return f"{self._start}presence:{game_id}"

    def limit(self, name: str) -> str:
        return f"{self._start}limit:{name}"


class Keys:
    """Finds the shard of a game or of a name."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.shards = [Shard(prefix, tag) for tag in TAGS]
        self.secret = f"{prefix}:secret"
        self.scrubbing = f"{prefix}:scrubbing"  # exists for a minute after an AOF rewrite starts

    def of_game(self, game_id: str) -> Shard:
        return self.shards[int(game_id[0], 16)]

    def for_script(self, game_id: str) -> tuple[str, ...]:
        """The KEYS of a script that works on one game: its shard's, its hash and its events."""
        shard = self.of_game(game_id)
        return (*shard.shared_keys, shard.game(game_id), shard.events(game_id))

    def of_name(self, name: str) -> Shard:
        return self.shards[shard_number(name)]


def status_beside(key: str) -> str:
    """Return the `status` key of the shard that the given key belongs to."""
    return key.partition("}")[0] + "}:status"


def shard_number(name: str) -> int:
    return zlib.crc32(name.encode()) % len(TAGS)
