"""A client for each way of running Redis, each on top of redis-py's own."""

from collections.abc import Callable

from rednines.store.connection.base import RedisClient, ServerClient
from rednines.store.connection.cluster import ClusterClient
from rednines.store.connection.sentinel import SentinelClient
from rednines.store.connection.url import RedisUrl, parse_url

_CLIENTS: dict[str, Callable[[RedisUrl], RedisClient]] = {
    "server": ServerClient,
    "sentinel": SentinelClient,
    "cluster": ClusterClient,
}


def client_for(text: str) -> RedisClient:
    """A client that connects when it is first used."""
    url = parse_url(text)
    return _CLIENTS[url.kind](url)
