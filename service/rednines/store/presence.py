"""Who is connected to a game, on any instance."""

from rednines.store.connection.base import RedisClient
from rednines.store.connection.scripts import Script
from rednines.store.keys import Keys
from rednines.table.game import Game, Millis

# Published on a game's pub/sub channel when the set of connected players may have changed.
PRESENCE_MESSAGE = "presence"
# A player counts as connected for this long after a request, or after a connection closes.
RECENT: Millis = 10_000
_NOTE = Script("presence", "recent")


def occupant(game: Game, seat: int) -> str:
    """Identify a seat's current player, so that a newcomer does not inherit a connection."""
    return f"{seat}-{game.seats[seat].taken_at_version}"


class Presence:
    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self._client = client
        self._keys = keys

    def note(
        self, game_id: str, who: str, connection: str, now: Millis, open_until: Millis | None
    ) -> None:
        """Record that a connection is open until `open_until`, or with None that it has closed."""
        shard = self._keys.of_game(game_id)
        keys = (shard.game(game_id), shard.presence(game_id))
        times = (open_until or "", now + RECENT)
        self._client.run(_NOTE, keys, now, who, connection, *times)

    def connected_until(self, game_id: str, now: Millis) -> dict[str, Millis]:
        """Return, for each connected occupant, when their presence expires unless it is renewed."""
        key = self._keys.of_game(game_id).presence(game_id)
        found = self._client.call("ZRANGEBYSCORE", key, f"({now}", "+inf", "WITHSCORES")
        # The members are sorted earliest first, so each occupant ends up with their latest time.
        return {
            member.decode().partition(":")[0]: int(float(until))
            for member, until in zip(found[::2], found[1::2], strict=True)
        }
