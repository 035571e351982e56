"""A player's games from an earlier release are erased and exported too."""

import httpx
import pytest

from tests.support.client import BOT, HUMAN, ok
from tests.support.matches import quick_game, quick_table
from tests.support.notation import QUICK_DEAL
from tests.support.players import (
    ID,
    NAME,
    PLAYER,
    check_leaver,
    erase,
    export,
    leave_in_round_two,
    types,
)
from tests.support.release import command_of, start_release
from tests.support.servers import KEY


def test_a_game_that_ended_before_the_upgrade_is_found_and_erased(servers, redis, released):
    old = servers.instance(redis, command=command_of(released, "serve"))
    headers = {"Authorization": f"Bearer {KEY}"}
    with httpx.Client(base_url=old.url, headers=headers, trust_env=False, timeout=60) as old_api:
        created = ok(old_api.post("/v1/games", json={"seats": [PLAYER, BOT, BOT, BOT]}), 201)
        ok(old_api.delete(f"/v1/games/{created['game']['id']}/seats/0"), 204)
    old.stop()
    api = servers.instance(redis).api
    (before,) = ok(api.get("/v1/games?status=abandoned", auth=KEY))["games"]

    assert (before["seats"][0]["external_id"], erase(api)) == (ID, [1])

    assert (ID in redis.contents(), NAME in redis.contents()) == (False, False)
    (after,) = ok(api.get("/v1/games?status=abandoned", auth=KEY))["games"]
    assert after["expires_at"] == before["expires_at"]
    assert ok(api.get("/v1/results", auth=KEY))["games"] == []


@pytest.mark.parametrize("release", ["released", "last_release"])
def test_an_export_reads_the_games_of_an_earlier_release(request, servers, redis, release):
    old = start_release(servers, request.getfixturevalue(release), redis)
    leave_in_round_two(old.api, PLAYER)
    # Old releases allowed one player two seats.
    quick_game(old.api, seats=(PLAYER, HUMAN, PLAYER, HUMAN))
    ok(quick_table(old.api, seats=(PLAYER, BOT, BOT, BOT)).leave(0), 204)
    old.stop()

    deserted, twice, left = (one["seats"] for one in export(servers.instance(redis).api, PLAYER))
    check_leaver(*left)
    assert [set(seat["hands"][0]["cards"]) for seat in twice] == list(map(set, QUICK_DEAL[::2]))
    assert [(seat["hands"], types(seat["events"])) for seat in deserted] == [([], ["seat_left"])]
