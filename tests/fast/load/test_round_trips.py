"""What a play asks of Redis."""

from tests.support.client import ok
from tests.support.notation import QUICK_DEAL
from tests.support.round_trips import commands_sent


def test_a_play_takes_two_round_trips_whichever_worker_made_the_last(servers, redis):
    """The two include the rate limit, the idempotency receipt and the game's integrity checks."""
    one, other = (servers.instance(redis) for _ in "ab")
    table = one.api.create(first_deal=QUICK_DEAL)
    elsewhere = table.through(other.api)
    ok(elsewhere.play(0, "AS", "first", end_turn=False))
    for card in ("2S", "3S"):
        with commands_sent(redis, jobs_run=False) as commands:
            ok(table.play(0, card, card, end_turn=False))
        assert commands == ["EVALSHA", "EVALSHA"]
