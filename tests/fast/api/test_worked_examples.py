"""The worked examples, through HTTP."""

import pytest

from rednines.store.format import decode_game
from tests.support.client import BOT, HUMAN, OPEN, code, ok
from tests.support.notation import cases, hands, laid


@pytest.mark.parametrize("case", cases("plays"), ids=lambda case: case["name"])
def test_plays(shared_api, case):
    deal = hands(*case["hands"])
    table = shared_api.create([HUMAN] * len(deal), options=case["options"], first_deal=deal)
    for play in case["plays"]:
        before, expect = table.view(play["seat"]), play["expect"]
        response = table.play(play["seat"], play["cards"], end_turn=play["end_turn"])
        if "refused" in expect:
            assert (response.status_code, code(response)) == (409, expect["refused"])
            assert table.view(play["seat"]) == before
        elif "scores" in expect:
            game = ok(response)
            assert [hand["score"] for hand in game["last_round"]["hands"]] == expect["scores"]
            assert [seat["score"] for seat in game["seats"]] == expect["scores"]
        else:
            assert {name: ok(response)["round"][name] for name in expect} == expect


@pytest.mark.parametrize("case", cases("plain-play"), ids=lambda case: case["name"])
def test_the_suggestion_is_the_plain_play(shared_api, case):
    table = shared_api.create(first_deal=hands(*case["hands"]))
    assert table.view(0)["you"]["suggested"] == laid(case["suggested"])


@pytest.mark.parametrize("case", cases("deals"), ids=lambda case: f"{case['players']} seats")
def test_deals(api, redis, case):
    added = case["entropy"].split(",") if case["entropy"] else []
    seats = [OPEN] * len(added) + [BOT] * (case["players"] - len(added))
    options = {"rounds": case["round"]}
    table = api.create(seats, options=options, seed=None if added else case["seed"])
    if added:
        # A seed in the request would switch players' entropy off, so write the seed straight to
        # Redis.
        (key,) = redis.client.keys(f"*:game:{table.id}")
        state = redis.client.hget(key, "state")
        state = state.replace(decode_game(table.id, state).seed.encode(), case["seed"].encode())
        redis.client.hset(key, mapping={"state": state, "commit": "seeded"})
        for entropy in added:
            table.join(entropy=entropy)
    table.finish()
    record = ok(table.get("/record", table.host))
    assert record["game"]["fairness"]["commitment"] == case["commitment"]
    assert record["game"]["fairness"]["entropy"] == case["entropy"]
    assert record["deals"][-1] == [hand.split() for hand in case["hands"]]
