"""Reading a list through all its pages."""

from tests.support.client import ok
from tests.support.servers import KEY


def pages(api, path, key=KEY, **query):
    """Yield the list of games on each page."""
    while True:
        page = ok(api.get(path, params=query, auth=key))
        yield page["games"]
        if not page["next_cursor"]:
            return
        query["cursor"] = page["next_cursor"]


def every_game(*arguments, **query):
    return [game for page in pages(*arguments, **query) for game in page]


def ids_of(games):
    return [game["id"] for game in games]
