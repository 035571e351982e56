"""A link for each way of running Redis."""

from rednines.store.link import Link
from rednines.store.links.cluster import ClusterLink
from rednines.store.links.sentinel import SentinelLink
from rednines.store.links.server import ServerLink
from rednines.store.url import parse_url


def link_to(text: str) -> Link:
    """A link that connects when it is first used."""
    url = parse_url(text)
    return {"server": ServerLink, "sentinel": SentinelLink, "cluster": ClusterLink}[url.kind](url)
