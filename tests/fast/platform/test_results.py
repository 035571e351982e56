"""A staked result comes once, names the right players, and does not vanish."""

from threading import Event

from tests.support.client import BOT, HUMAN, OPEN, Table, code, ok
from tests.support.matches import quick_game, quick_table
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE
from tests.support.receiver import Receiver, owed, webhooks
from tests.support.servers import KEY, OTHER_KEY
from tests.support.waiting import wait_until

RESULTS = ["game_finished"]


def results(api, key=KEY, cursor=None, limit=100):
    """Return the ids of the games after the cursor, and the cursor for the next call."""
    ids, has_more = [], True
    while has_more:
        query = {"limit": limit} | ({"cursor": cursor} if cursor else {})
        page = ok(api.get("/v1/results", params=query, auth=key))
        ids += [game["id"] for game in page["games"]]
        cursor, has_more = page["next_cursor"], page["has_more"]
    return ids, cursor


def test_a_player_cannot_pass_a_rematch_off_as_the_staked_game(servers, redis, clock):
    receiver = servers.receiver()
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint(types=RESULTS))).api
    staked = quick_game(api, metadata={"match": "8841"})
    assert code(staked.post("/rematch", staked.tokens[0])) == "rematch_not_offered"
    assert code(staked.post("/rematch", KEY, seat=0)) == "rematch_not_offered"

    casual = quick_game(api, options={"rematch": True}, metadata={"match": "8842"})
    seat = casual.post("/rematch", casual.tokens[0]).json()
    rematch = Table(api, {"game": seat["game"], "host_token": casual.host, "seat_tokens": [seat]})
    ok(rematch.post("/start", seat["token"]))
    rematch.finish()

    clock.run_jobs()
    assert len(receiver.accepted) == 3
    sent = [one.body["data"] for one in receiver.accepted]
    listed = ok(api.get("/v1/results", auth=KEY))["games"]
    expected = {staked.id: None, casual.id: None, rematch.id: casual.id}
    assert {data["game_id"]: data["rematch_of"] for data in sent} == expected
    assert {game["id"]: game["rematch_of"] for game in listed} == expected


def test_each_result_is_listed_once_whatever_happens_to_the_game_later(api):
    ids, cursor = results(api)
    assert ids == []
    late, waiting = quick_table(api), api.create([OPEN] * 4, KEY)
    over = [
        quick_game(api, seats=[{"external_id": "u1"}, *[HUMAN] * 3], options={"rematch": True})
        for _ in range(20)
    ]
    theirs, _ = quick_game(api, OTHER_KEY), quick_game(api, None)

    ids, cursor = results(api, cursor=cursor, limit=3)
    assert sorted(ids) == sorted(table.id for table in over)

    over[0].post("/rematch", over[0].tokens[0]).raise_for_status()
    ok(over[1].leave(0, KEY, erase="true"), 204)
    ok(api.patch(over[2].path, json={"public_join": True}, auth=KEY))
    for table in over[3:]:
        ok(api.delete(table.path, auth=KEY), 204)
    ok(late.play(0, OUT_IN_ONE))
    ok(waiting.post("/abort", KEY))
    ids, cursor = results(api, cursor=cursor, limit=1)
    assert sorted(ids) == sorted([late.id, waiting.id])
    assert results(api, cursor=cursor)[0] == []
    assert results(api, OTHER_KEY)[0] == [theirs.id]


def test_a_game_stays_until_its_result_is_delivered_or_can_be_sent_again(
    servers, redis, clock, rednines
):
    down = Receiver(now=lambda: clock.now, wait_until=clock.advance_until)
    gone = servers.receiver(lambda handler: 410)
    endpoints = webhooks(down.endpoint(types=RESULTS), gone.endpoint("zenith", RESULTS))
    instance = servers.instance(
        redis, webhooks=endpoints, game_ttl_seconds=3, webhook_retry_seconds="1," * 100
    )
    api = instance.api
    owing, given_up = quick_game(api), quick_game(api, OTHER_KEY)
    events = [owed(table.events(), RESULTS) for table in (owing, given_up)]

    owes_nothing = quick_game(api, None)
    clock.advance(2.999)
    assert owes_nothing.id in redis.contents()
    clock.advance(0.001)
    assert owes_nothing.id not in redis.contents()
    assert (metric(api, "webhook_backlog"), metric(api, "webhook_failed")) == (1, 1)
    assert results(api)[0] == [owing.id]
    for key in redis.client.keys(f"*:[ge]*:{given_up.id}"):
        assert not 0 <= redis.client.pexpiretime(key) < clock.now + 6 * 24 * 3600 * 1000

    servers.run(down).wait_for(owing, events[0])
    clock.advance_until(
        lambda: owing.id not in redis.contents(), "the game to expire once it owes nothing", 30
    )
    gone.answer = lambda handler: 204
    assert rednines("webhooks", "resend", webhooks=endpoints).returncode == 0
    assert gone.events_of(given_up) == events[1]


def test_a_webhook_names_the_player_who_held_the_seat_then(servers, redis, clock):
    receiver = servers.receiver()
    endpoint = receiver.endpoint(types=["game_created", "seat_taken", "seat_left"])
    api = servers.instance(redis, webhooks=webhooks(endpoint)).api
    table = api.create([OPEN] * 4, KEY)
    for player in ("w1", "w2"):
        table.join(KEY, external_id=player)
    ok(table.leave(0, KEY), 204)
    table.join(KEY, external_id="w3")

    clock.run_jobs()
    assert [(one.body["type"], one.body["data"]["external_id"]) for one in receiver.accepted] == [
        ("game_created", None),
        ("seat_taken", "w1"),
        ("seat_taken", "w2"),
        ("seat_left", "w1"),
        ("seat_taken", "w3"),
    ]
    assert [b'"w3"' in one.raw for one in receiver.accepted] == [False] * 4 + [True]


def test_the_outbox_lag_is_the_age_of_what_is_stuck(servers, redis, clock):
    gate = Event()
    receiver = servers.receiver(lambda handler: gate.wait(60) and 204)
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint())).api
    api.create(key=KEY)
    clock.run_jobs(wait=False)
    wait_until(lambda: receiver.attempts, "the delivery to be claimed")

    clock.skip(2)
    assert metric(api, "job_lag_seconds", queue="outbox") == 2

    gate.set()
    clock.run_jobs()
    assert metric(api, "job_lag_seconds", queue="outbox") == 0


def test_the_inbox_lists_the_games_that_wait_for_a_player(api):
    def inbox(player):
        query = {"external_id": player, "on_turn": "true"}
        return {game["id"] for game in ok(api.get("/v1/games", params=query, auth=KEY))["games"]}

    seats = [{"external_id": "ann"}, {"external_id": "bo"}, BOT, BOT]
    waits, moved, paused = (api.create(seats, KEY) for _ in range(3))
    quick_game(api, seats=seats)
    moved.take_turn()
    ok(paused.post("/pause", KEY))
    assert (inbox("ann"), inbox("bo")) == ({waits.id}, {moved.id})

    ok(paused.post("/resume", KEY))
    assert inbox("ann") == {waits.id, paused.id}
