"""Earlier releases and today's code, on one Redis and on the same deals."""

from collections import Counter
from itertools import pairwise

import pytest

from rednines.jobs.webhooks import LEASE
from rednines.store.format import FORMAT
from rednines.store.keys import Keys, Queue
from rednines.table.verify import verify_record
from tests.support.client import BOT, HUMAN, OPEN, Api, Table, code, ok
from tests.support.crowd import HUMANS, Crowd, as_read_today
from tests.support.cutter import Cutter, is_accepted_post
from tests.support.matches import quick_game, quick_table
from tests.support.metrics import metric
from tests.support.receiver import owed, webhooks
from tests.support.release import FIRST_TYPES, known_part, start_release
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY, OTHER_KEY, RedisServer, free_port
from tests.support.shim import Shim
from tests.support.stored import shard_of
from tests.support.waiting import wait_until

STANDARD = {"kind": "bot", "level": "standard"}
PAST_A_LIFETIME = 31 * 24 * 3600


@pytest.fixture(scope="module")
def released_api(module_servers, released):
    return start_release(module_servers, released, module_servers.redis(appendfsync="no")).api


def test_a_rolling_upgrade_loses_and_doubles_nothing(servers, last_release):
    redis, receiver = servers.redis(appendfsync="no"), servers.receiver()
    hooks = webhooks(*(receiver.endpoint(tenant, FIRST_TYPES) for tenant in ("acme", "zenith")))
    new_port = free_port()
    old = start_release(servers, last_release, redis, webhooks=hooks)
    # Answers are lost on the way, so that each release gets retries of requests that the other
    # served.
    cutters = [servers.run(Cutter(port, is_accepted_post, 4)) for port in (old.port, new_port)]
    with (
        Api(f"http://127.0.0.1:{cutters[0].port}") as to_old,
        Api(f"http://127.0.0.1:{cutters[1].port}") as to_new,
    ):
        to_old.event_hooks = {}
        crowd = servers.run(Crowd([to_old, to_new]))
        crowd.play_on()
        timed = [crowd.watch_clock_game()]
        new = servers.instance(redis, port=new_port, webhooks=hooks)
        timed.append(crowd.watch_clock_game())
        crowd.play_on(12)
        crowd.wait_until(lambda: all(one.cuts for one in cutters), "lost answers")
        # Only the old release knows of this game, and it stops before the clock runs out.
        orphan = old.api.create(key=OTHER_KEY, options={"turn_seconds": 3}).through(new.api)
        old.stop()
        _cut_pauses_short(redis)
        crowd.play_on()
        for table in timed:
            _play_out_after_a_timeout(table.through(new.api))
        crowd.finish()
    assert crowd.seen["unavailable"]
    assert crowd.seen["replayed"]

    wait_until(lambda: orphan.view()["seats"][1]["timeouts"], "the orphan's clock", 90)
    ok(orphan.post("/abort", OTHER_KEY))
    orphan.log = orphan.events()
    wait_until(lambda: metric(new.api, "webhook_backlog") == 0, "the webhooks", 120)
    for game in [*crowd.games, orphan]:
        _check_timeouts(game.log)
        humans = range(4) if game is orphan else (0,) if game.has_clock else HUMANS
        attempts = receiver.attempts_for(game)
        by_id = {one.id: as_read_today(one.event) for one in attempts}
        assert list(by_id.values()) == owed(game.log, FIRST_TYPES, humans)
        # A delivery that was under way when its sender stopped comes again, under the same id.
        assert sum(times - 1 for times in Counter(one.id for one in attempts).values()) <= 1
    assert metric(new.api, "unreadable_games") == metric(new.api, "webhook_failed") == 0


def _cut_pauses_short(redis):
    """Make postponed webhooks due now, but leave leased ones alone.

    The old release postpones the webhooks of a game in a newer format by a minute.
    """
    for shard in Keys("rednines").shards:
        outbox = shard.queues[Queue.OUTBOX]
        owing = redis.client.zrange(outbox, 0, -1, withscores=True)
        now = redis.client.time()[0] * 1000
        for member in [member for member, due in owing if due > now + 2 * LEASE]:
            redis.client.zadd(outbox, {member: now}, xx=True)
            redis.client.zadd(shard.alarms, {Queue.OUTBOX.value: now}, lt=True)


def _play_out_after_a_timeout(table):
    """The clock alone would take a minute to finish the game."""
    before = table.view()["seats"][0]["timeouts"]
    while (game := table.view(0))["status"] == "playing":
        if game["seats"][0]["timeouts"] > before and game["round"]["turn"] == 0:
            play = table.play(0, game["you"]["suggested"], expected_version=game["version"])
            # Its clock may have run out meanwhile.
            assert play.is_success or code(play) in ("stale_version", "game_not_playing")
        else:
            table.next_change(game["version"])


def _check_timeouts(log):
    """Check that each timeout directly follows the start of its turn, and is not early."""
    for before, event in pairwise(log):
        if event["type"] == "timed_out":
            assert (before["type"], before["seat"]) == ("turn_started", event["seat"])
            assert event["at"] >= before["deadline"]


def _redis_with_dials(servers):
    """Start a Redis whose clock, and so the service's, is moved by `dials.seconds_ahead`."""
    shim, redis = Shim(servers.folder()), RedisServer(servers.folder(), appendfsync="no")
    redis.command = shim.around(redis.command)
    return servers.run(redis), shim.dials


def _state_of(redis, table):
    return redis.client.hget(shard_of(table).game(table.id), "state")


def _wait_until_stored_again(redis, *tables):
    start = b'{"format":%d' % FORMAT
    wait_until(lambda: all(_state_of(redis, one).startswith(start) for one in tables))


@pytest.mark.parametrize("release", ["released", "last_release"])
def test_an_old_game_gets_its_result_though_the_service_is_down_when_it_expires(
    request, servers, release
):
    (redis, dials), receiver = _redis_with_dials(servers), servers.receiver()
    old = start_release(servers, request.getfixturevalue(release), redis)
    waiting, stalled = old.api.create([HUMAN, OPEN, BOT, BOT], KEY), quick_table(old.api)
    anonymous = old.api.create()
    settings = {"webhooks": webhooks(receiver.endpoint(types=["game_abandoned"]))}
    old.stop()
    new = servers.instance(redis, **settings)

    _wait_until_stored_again(redis, waiting, stalled)
    assert stalled.through(new.api).view()["status"] == "playing"
    new.kill()
    dials.seconds_ahead = PAST_A_LIFETIME
    wait_until(lambda: not _state_of(redis, anonymous), "the lifetime to end")

    api = new.start().api
    wait_until(lambda: len(receiver.accepted) == 2, "both results")
    results = {game["id"]: game for game in ok(api.get("/v1/results", auth=KEY))["games"]}
    assert {game["end_reason"] for game in results.values()} == {"expired"}
    # An expiry gives no places, whichever release created the game.
    shown = {
        name: {(seat["place"], seat["forfeited"]) for seat in game["seats"]}
        for name, game in results.items()
    }
    assert shown == {waiting.id: {(None, False)}, stalled.id: {(None, False)}}
    for table in (waiting, stalled):
        verify_record(ok(table.through(api).get("/record", KEY)))


def test_no_old_game_is_swept_while_a_full_redis_puts_the_migration_off(servers, last_release):
    redis = servers.redis(appendfsync="no")
    old = start_release(servers, last_release, redis)
    table = quick_table(old.api)
    old.stop()
    shard = shard_of(table)
    redis.client.zadd(shard.queues[Queue.EXPIRY], {table.id: 1})
    redis.client.config_set("maxmemory", 1)

    new = servers.instance(redis)
    wait_until(lambda: "migration put off" in new.log, "a worker to try")
    polls = redis.client.info("commandstats")["cmdstat_zrange"]["calls"]
    wait_until(lambda: redis.client.info("commandstats")["cmdstat_zrange"]["calls"] > polls + 32)
    # No worker has claimed the expiry.
    assert redis.client.zscore(shard.queues[Queue.EXPIRY], table.id) == 1

    redis.client.config_set("maxmemory", 0)
    _wait_until_stored_again(redis, table)
    wait_until(lambda: ok(new.api.get("/v1/games", auth=KEY))["games"], "the game to be listed")


def test_the_last_release_takes_an_expired_game_for_newer_and_skips_no_result(
    servers, last_release
):
    redis, dials = _redis_with_dials(servers)
    old = start_release(servers, last_release, redis)
    table = quick_table(old.api)
    old.stop()
    new = servers.instance(redis)
    _wait_until_stored_again(redis, table)
    new.kill()
    dials.seconds_ahead = PAST_A_LIFETIME
    api = new.start().api
    wait_until(lambda: table.through(api).view()["end_reason"] == "expired", "the game to expire")
    old.start()
    assert code(old.api.get("/v1/results", auth=KEY)) == "unavailable"
    assert code(table.get(auth=KEY)) == "unavailable"


@pytest.mark.parametrize("release", ["released", "last_release"])
def test_an_old_game_keeps_its_rules_and_its_winners(request, servers, release):
    redis = servers.redis(appendfsync="no")
    old = start_release(servers, request.getfixturevalue(release), redis)
    ended, in_play, erased = quick_table(old.api), quick_table(old.api), quick_game(old.api)
    ok(ended.leave(0), 204)  # Its bot goes out at once.
    ok(erased.leave(0, KEY, erase=True), 204)
    exported = ok(ended.get("/record"))
    old.stop()

    api = servers.instance(redis).api
    ok(in_play.through(api).leave(0), 204)
    verify_record(exported)
    for table in (ended, in_play):
        record = ok(table.through(api).get("/record"))  # It keeps its spectators, too.
        verify_record(record)
        game = record["game"]
        assert (record["rules_version"], game["winners"]) == (1, [0])
        assert [seat["place"] for seat in game["seats"]] == [1, 4, 2, 3]
        assert not any(seat["forfeited"] for seat in game["seats"])
    assert [seat["erased"] for seat in erased.through(api).view()["seats"]] == [True] + [False] * 3


def test_release_2_reads_its_own_games_after_todays_code_and_takes_a_new_one_for_newer(
    servers, release_2
):
    redis = servers.redis(appendfsync="no")
    old = start_release(servers, release_2, redis)
    table = quick_table(old.api, seats=(HUMAN, BOT, BOT, BOT))
    api = servers.instance(redis).api
    for step in ("away", "back", "away"):
        ok(table.through(api).post(f"/seats/0/{step}", table.tokens[0]))
    assert table.view()["hold"] == {"reason": "away", "until": None, "waiting_for": []}
    ok(table.post("/seats/0/back", table.tokens[0]))
    assert table.finish()["winners"] == [0]
    assert code(quick_table(api).through(old.api).get(auth=KEY)) == "unavailable"


def _whole_game(api, seats, **options):
    table = api.create(seats, KEY, {"rounds": 2} | LONG_CLOCK | options, seed="5e" * 32)
    table.finish()
    return [table]


def _comings_and_goings(api):
    table = api.create([HUMAN, OPEN, OPEN, OPEN, BOT], options={"rounds": 1}, seed="5e" * 32)
    ok(table.leave(table.join(entropy="a")["seat"]), 204)
    table.join(entropy="b")
    table.join(entropy="c")
    ok(table.post("/start", table.host))
    table.take_turn()
    ok(table.leave(table.view()["round"]["turn"]), 204)
    table.finish()
    answer = ok(table.post("/rematch", table.tokens[0]))
    created = {"game": answer["game"], "host_token": table.host, "seat_tokens": [answer]}
    return [table, Table(api, created)]


def _desertion(api):
    table = api.create([HUMAN, BOT, BOT, BOT], KEY, LONG_CLOCK, seed="5e" * 32)
    table.take_turn()
    ok(table.leave(0), 204)
    return [table]


STORIES = {
    "humans": lambda api: _whole_game(api, [HUMAN] * 4, rounds=1),
    "bots": lambda api: _whole_game(api, [BOT, STANDARD, BOT, STANDARD, BOT, BOT]),
    "house rules": lambda api: _whole_game(
        api, [HUMAN, STANDARD, HUMAN, BOT, BOT], auto_pass=True, sets_on_restart=True
    ),
    "comings and goings": _comings_and_goings,
    "desertion": _desertion,
}


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_a_game_with_no_new_option_has_the_events_that_it_had(released_api, api, story):
    then, now = (
        [[_timeless(event) for event in table.events()] for table in story(one)]
        for one in (released_api, api)
    )
    assert len(then[0]) > 5
    assert known_part(now, then) == then


def _timeless(event):
    """Reduce the values that differ between runs to booleans, and drop `winners`.

    Winners differ between releases, because a player who has left can no longer win.
    """
    varying = {name: bool(event[name]) for name in ("at", "deadline", "game_id") if name in event}
    return {name: value for name, value in (event | varying).items() if name != "winners"}
