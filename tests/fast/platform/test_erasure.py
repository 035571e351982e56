"""After erasePlayer, the id and the name are nowhere in Redis."""

from concurrent.futures import ThreadPoolExecutor

from rednines.store.format import FORMAT
from tests.support.client import BOT, HUMAN, OPEN, code, new_key, ok
from tests.support.gate import Gate
from tests.support.matches import quick_game
from tests.support.players import (
    ID,
    NAME,
    PLAYER,
    erase,
)
from tests.support.receiver import ALL_TYPES, webhooks
from tests.support.servers import KEY, OTHER_KEY
from tests.support.stored import shard_of

SEATS = (PLAYER, {"external_id": "user-other", "name": "Other"}, HUMAN, HUMAN)


def rematch_of(table, seat):
    return table.post("/rematch", table.tokens[seat], once=new_key()).raise_for_status().json()


def test_nothing_is_left_wherever_the_player_has_been(servers, redis, clock):
    # Deliveries to this receiver stay pending, so whatever they need is still stored.
    receiver = servers.receiver(lambda handler: 500)
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint(types=ALL_TYPES))).api
    waiting, left_waiting, replaced = (api.create([OPEN] * 4, KEY) for _ in range(3))
    for table in (waiting, left_waiting, replaced):
        table.tokens[0] = ok(table.post("/seats", KEY, PLAYER, new_key()), 201)["token"]
    playing, left_playing, aborted = (api.create(SEATS, KEY) for _ in range(3))
    for table in (left_waiting, replaced, left_playing):
        ok(table.leave(0, KEY), 204)
    replaced.join(KEY, external_id="user-next", name="Next")
    ok(aborted.post("/abort", KEY))
    reserved, accepted, declined = (
        quick_game(api, seats=SEATS, options={"rematch": True}) for _ in range(3)
    )
    rematch_of(reserved, 1), rematch_of(accepted, 0), rematch_of(declined, 1)
    ok(api.delete(f"{declined.path}/rematch", auth=declined.tokens[0]), 204)
    over = (aborted, reserved, accepted, declined)
    clock.advance(1)
    before = [table.view() for table in over]

    assert erase(api, OTHER_KEY) == [0]
    assert ID in redis.contents()
    assert NAME in redis.contents()
    assert sum(erase(api)) == 9 + 3  # nine games and three rematches

    stored = redis.contents()
    assert (ID in stored, NAME in stored) == (False, False)
    assert ok(api.get("/v1/games", params={"external_id": ID}, auth=KEY))["games"] == []
    assert erase(api) == [0]
    assert ok(replaced.get("", KEY))["seats"][0]["external_id"] == "user-next"
    assert playing.view()["seats"][0]["kind"] == "bot"
    assert playing.get(auth=playing.tokens[0]).status_code == 401
    for table, game in zip(over, before, strict=True):
        game["seats"][0] |= {"name": None, "erased": True}
        assert table.view() == game  # Its result, version and expiry are unchanged too.


def test_erasing_a_seat_does_not_restart_the_expiry_either(api, redis, clock):
    table = quick_game(api, seats=SEATS)
    keys = shard_of(table).game(table.id), shard_of(table).events(table.id)
    before = table.view()["expires_at"], list(map(redis.client.pexpiretime, keys))

    clock.skip(1)
    ok(table.leave(0, KEY, erase="true"), 204)

    assert (table.view()["expires_at"], list(map(redis.client.pexpiretime, keys))) == before
    assert ID not in redis.contents()


def test_a_player_of_many_games_is_erased_in_bounded_steps(api, redis):
    for _ in range(130):
        api.create([PLAYER, OPEN, BOT, BOT], KEY)

    counts = erase(api)

    assert (sum(counts), len(counts) > 1) == (130, True)
    assert ID not in redis.contents()


def test_a_rematch_that_copies_the_player_during_the_erasure_is_found_too(servers, redis, api):
    table, gate = quick_game(api, seats=SEATS, options={"rematch": True}), Gate(redis.port)
    erasing = servers.instance(redis, redis_url=servers.run(gate).url).api
    gate.hold_text(b'"erases":true')
    with ThreadPoolExecutor(1) as pool:
        counts = pool.submit(erase, erasing)
        gate.wait_for_commit()
        rematch_of(table, 1)
        gate.open()

    assert counts.result() == [1, 1]
    assert (ID in redis.contents(), NAME in redis.contents()) == (False, False)


def test_an_erasure_is_not_called_complete_while_a_newer_game_has_the_name(api, redis):
    newer, _ = (api.create(SEATS, KEY) for _ in range(2))
    key = shard_of(newer).game(newer.id)
    state = redis.client.hget(key, "state")
    changed = state.replace(b'"format":%d' % FORMAT, b'"format":999')
    redis.client.hset(key, mapping={"state": changed, "commit": "newer"})

    assert code(api.post("/v1/erasures", json={"external_id": ID}, auth=KEY)) == "unavailable"

    redis.client.hset(key, "state", state)  # As if the retry reached an instance that can read it.
    assert erase(api) == [1]
    assert NAME not in redis.contents()
