"""Games of a tenant that one play finishes."""

from tests.support.client import HUMAN, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import KEY


def quick_table(api, key=KEY, seats=(HUMAN,) * 4, options=None, **fields):
    """Create a game of one round, which seat 0 wins by playing OUT_IN_ONE."""
    options = {"rounds": 1} | (options or {})
    return api.create(seats, key, options, first_deal=QUICK_DEAL, **fields)


def quick_game(*arguments, **fields):
    table = quick_table(*arguments, **fields)
    assert ok(table.play(0, OUT_IN_ONE))["status"] == "finished"
    return table
