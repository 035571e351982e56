"""One caller takes all that it can of a worker, and another is still served."""

import gc
import tracemalloc
import weakref
from collections import Counter
from contextlib import ExitStack

import gevent
import pytest
from cachetools import LRUCache
from gevent.pool import Group

from rednines import slices
from rednines.api.stream import BYTES_TO_CATCH_UP
from rednines.application import shares
from rednines.application.shares import Shares
from rednines.jobs import game_tasks
from rednines.server.garbage import Collector
from rednines.store import snapshots
from rednines.store.keys import Queue
from tests.support.client import BOT, HUMAN, OPEN, code, next_view, ok
from tests.support.metrics import metric, wait_for_readers
from tests.support.round_trips import commands_sent
from tests.support.sandbox import autoplay, frozen
from tests.support.servers import KEY, SANDBOX_KEY, TENANTS
from tests.support.waiting import wait_until


@pytest.fixture
def shortest_slices(monkeypatch):
    """Make each time slice one step long, so that the machine's speed does not affect the order."""
    for name in ("SLICE_SECONDS", "_LONGEST_SLICE_SECONDS"):
        monkeypatch.setattr(slices, name, 0)


def long_game(api, seats=8):
    table = frozen(api, [HUMAN] * seats, spectators=True)
    ok(autoplay(table, until="game_end"))
    return table


def ask(instance, path, auth=None, method="GET", body=None):
    """Return the WSGI response with only its first chunk generated. The caller must close it."""
    headers = {"Authorization": f"Bearer {auth}"} if auth else {}
    return instance.app.test_client().open(path, method=method, headers=headers, json=body)


def status_of(*request):
    with ask(*request) as answer:
        answer.get_data()
        return answer.status_code


def is_served(stack, table, auth):
    return next(stack.enter_context(table.stream(auth))).retry is None


@pytest.mark.parametrize(
    ("seats", "rounds", "let_in"), [(4, 4, 32), (4, 1, 32), (5, 5, 16), (16, 16, 2), (16, 15, 3)]
)
@pytest.mark.parametrize("key", [None, KEY])
def test_a_create_counts_by_its_size(servers, redis, key, seats, rounds, let_in):
    api = servers.instance(redis, rate_limits="address_games=32,tenant_games=32").api
    body = {"seats": [OPEN] * seats, "options": {"rounds": rounds}}
    answers = [api.post("/v1/games", json=body, auth=key) for _ in range(let_in + 1)]
    assert [one.status_code for one in answers] == [201] * let_in + [429]
    assert metric(api, "stored_games") == let_in


@pytest.mark.parametrize("key", [None, KEY])
def test_a_low_limit_lets_in_a_large_game_and_its_rematch_counts_as_much(
    servers, redis, clock, key
):
    api = servers.instance(redis, rate_limits="address_games=2,tenant_games=2").api
    table = api.create([HUMAN] * 4, key, {"rematch": True, "rounds": 5})
    table.finish()
    assert code(table.post("/rematch", table.tokens[0])) == "rate_limited"
    clock.skip(60)
    table.rematch(0)
    assert code(api.post("/v1/games", json={"seats": [OPEN] * 4}, auth=key)) == "rate_limited"


@pytest.mark.parametrize("noisy_key", [None, SANDBOX_KEY], ids=["an address", "a tenant"])
def test_nobody_can_hold_all_the_places_for_streams(servers, redis, noisy_key):
    api = servers.instance(redis, tenants=TENANTS, max_streams=20, rate_limits=None).api
    noisy, quiet = [api.create(key=noisy_key) for _ in range(6)], api.create(key=KEY)
    with ExitStack() as stack:
        served = [is_served(stack, one, token) for one in noisy for token in one.tokens.values()]
        assert served == [True] * 16 + [False] * 8
        refused = noisy[0].get(auth=noisy[0].host, after_version=4)
        assert (code(refused), refused.headers["Retry-After"]) == ("unavailable", "1")
        assert all(is_served(stack, quiet, quiet.tokens[seat]) for seat in range(3))
    with ExitStack() as stack:
        assert is_served(stack, noisy[5], noisy[5].host)


HEAVY_READS = ["/record", "/stream?after=0", "/events?limit=1000"]


@pytest.mark.usefixtures("shortest_slices")
@pytest.mark.parametrize("tail", HEAVY_READS)
def test_a_tenants_long_read_does_not_wait_behind_those_of_an_address(instance, api, tail):
    table, finished = long_game(api), []
    instance.service.records = LRUCache(0, len)  # No cache, as if each read were of another game.
    own = api.create([BOT] * 4, KEY)
    own.finish()

    def read(path, auth):
        finished.append((auth, status_of(instance, path + tail, auth)))

    Group().map(lambda one: read(*one), [(table.path, None)] * 20 + [(own.path, KEY)])
    assert Counter(finished) == {(None, 200): 20, (KEY, 200): 1}
    assert finished.index((KEY, 200)) <= shares.HEAVY_AT_ONCE_FOR_ONE


def test_heavy_work_past_its_share_is_refused_at_once_and_changes_nothing(instance, api):
    table, quiet, places = frozen(api), api.create(key=KEY), instance.service.places
    places.waiting_heavy = Shares("heavy requests", 5)
    before, path = table.view(), f"/v1/sandbox/games/{table.id}/autoplay"
    with ExitStack() as stack:
        for _ in range(shares.HEAVY_AT_ONCE_FOR_ONE):
            stack.enter_context(places.heavy("tester"))
        asked = [gevent.spawn(status_of, instance, "/v1/results", SANDBOX_KEY) for _ in range(6)]
        assert [one.value for one in gevent.wait(asked, 30, count=2)] == [503, 503]

        refused = api.post(path, auth=SANDBOX_KEY, json={"turns": 1})
        assert (code(refused), refused.headers["Retry-After"]) == ("unavailable", "1")
        assert metric(api, "shed_requests_total", reason="over_share") == 3
        ok(api.get("/v1/results", auth=KEY))
        quiet.take_turn()
        ok(table.get("/events", table.host))
    assert Counter(one.get() for one in asked) == {200: 4, 503: 2}
    assert table.view() == before


def test_a_players_heavy_reads_stop_neither_plays_with_bots_nor_the_tenant(instance, api):
    over, playing = long_game(api), api.create([HUMAN, BOT, BOT, BOT], SANDBOX_KEY)
    places = instance.service.places
    places.waiting_heavy, places.waiting = Shares("heavy requests", 5), Shares("requests", 5)
    with ExitStack() as stack:
        for _ in range(shares.HEAVY_AT_ONCE_FOR_ONE):
            stack.enter_context(places.heavy(shares.players_of("tester")))
        record = (instance, f"{over.path}/record", over.tokens[0])
        asked = [gevent.spawn(status_of, *record) for _ in range(5)]
        assert [one.value for one in gevent.wait(asked, 30, count=1)] == [503]
        playing.take_turn()
        ok(api.get("/v1/results", auth=SANDBOX_KEY))
    assert [one.get() for one in asked] == [200] * 4 + [503]


def test_replays_that_are_not_read_use_up_only_their_owners_share(instance, api):
    path = f"{long_game(api).path}/stream?after=0"
    instance.service.places.unsent = Shares("answers", 10 * BYTES_TO_CATCH_UP)
    with ExitStack() as stack:
        unread = [stack.enter_context(ask(instance, path)) for _ in range(10)]
        firsts = [next(iter(one.response)) for one in unread]
        assert [one.startswith(b"retry:") for one in firsts] == [False] * 8 + [True] * 2
        assert firsts[-1].endswith(b"id: 0\n\n")
        assert "game_finished" in api.get(path, auth=SANDBOX_KEY).text


def test_a_refused_body_is_freed_at_once(instance):
    body = {"seats": [HUMAN] * 4, "options": {f"f{number}": 0 for number in range(3000)}}
    while gc.collect() > 100:  # Earlier tests' garbage can take several passes to collect.
        pass
    gc.disable()
    try:
        assert status_of(instance, "/v1/games", None, "POST", body) == 422
        assert gc.collect() < 1000
    finally:
        gc.enable()


def test_old_garbage_is_collected_once_the_worker_has_grown():
    class Cycle(list):
        pass

    collector, cycle = Collector(), Cycle()
    cycle.append(cycle)
    watched = weakref.ref(cycle)
    gc.collect(0)
    del cycle
    collector.collect_if_due()
    assert watched() is not None
    watched().extend(map(str, range(400_000)))
    collector.collect_if_due()
    assert watched() is None


@pytest.mark.usefixtures("shortest_slices")
def test_an_address_has_no_more_turns_for_having_more_games(instance, api):
    noisy, quiet, answered = [api.create() for _ in range(40)], api.create(key=KEY), []
    reads = [(one.path, auth) for one in noisy for auth in (None, one.host)] + [(quiet.path, KEY)]

    def read(one):
        status_of(instance, *one)
        answered.append(one)

    Group().map(read, reads)
    assert answered.index(reads[-1]) < 20


def test_heavy_work_that_finds_no_place_in_time_is_refused(instance, api, monkeypatch):
    monkeypatch.setattr(shares, "HEAVY_WAIT_SECONDS", 0)
    with ExitStack() as stack:
        for number in range(shares.HEAVY_AT_ONCE):
            stack.enter_context(instance.service.places.heavy(f"owner {number}"))
        assert code(api.get("/v1/games")) == "unavailable"
    for _ in range(shares.HEAVY_AT_ONCE_FOR_ONE + 1):
        ok(api.get("/v1/games"))


@pytest.mark.parametrize("tail", ["/record", "/events?limit=1000"])
def test_answers_that_are_not_read_use_up_only_their_owners_share(instance, api, tail):
    path = long_game(api).path + tail
    size = len(api.get(path).content)
    instance.service.places.unsent = Shares("answers", 10 * size + size // 2)
    with ExitStack() as stack:
        unread = [stack.enter_context(ask(instance, path)) for _ in range(12)]
        assert [one.status_code for one in unread] == [200] * 8 + [503] * 4
        ok(api.get(path, auth=SANDBOX_KEY))
        unread[0].close()
        ok(api.get(path))


def test_a_worker_keeps_no_more_bytes_however_large_the_games_are(servers, redis, monkeypatch):
    monkeypatch.setattr(snapshots, "COPIES_BYTES", 1_000_000)
    instance = servers.instance(redis, tenants=TENANTS)
    instance.service.records = LRUCache(300_000, len)
    labels = {f"label {n}": "aé" * 128 for n in range(32)}
    body = {"seats": [HUMAN] * 6, "metadata": labels}

    def play_and_read():
        with ask(instance, "/v1/games", SANDBOX_KEY, "POST", body) as created:
            path = f"/games/{created.json['game']['id']}"
        played = (f"/v1/sandbox{path}/autoplay", SANDBOX_KEY, "POST", {"until": "game_end"})
        assert status_of(instance, *played) == 200
        assert {status_of(instance, f"/v1{path}{tail}", SANDBOX_KEY) for tail in HEAVY_READS} == {
            200
        }

    play_and_read()
    tracemalloc.start()
    try:
        for _ in range(12):  # Each is about 0.4 MB of events.
            play_and_read()
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 1_500_000


@pytest.mark.usefixtures("shortest_slices")
@pytest.mark.parametrize("delay", [0, 1000], ids=["unpaced", "paced"])
def test_a_tenants_bots_do_not_wait_behind_anothers(servers, redis, clock, monkeypatch, delay):
    monkeypatch.setattr(game_tasks, "WAITING_BYTES", 2_000_000)
    instance = servers.instance(redis, tenants=TENANTS)
    for _ in range(80):
        instance.api.create([BOT] * 8, SANDBOX_KEY, {"bot_delay_ms": delay})
    quiet = instance.api.create([BOT] * 4, KEY, {"bot_delay_ms": 1001})
    clock.skip(1.001)

    Group().map(lambda shard: instance.jobs.work(Queue.BOTS, shard), instance.jobs.pollers)
    instance.jobs.tasks.advancing.join()
    commits = [line for line in instance.log.splitlines() if '"message":"commit"' in line]
    assert [quiet.id in line for line in commits].index(True) < 10
    put_off = metric(instance.api, "turns_put_off_total", tenant="tester")
    assert 0 < put_off == 81 - len(commits)
    dues = [
        due
        for key in redis.client.keys("*:bots")
        for _, due in redis.client.zrangebyscore(
            key, clock.now + 1, clock.now + 999, withscores=True
        )
    ]
    assert len(set(dues)) == len(dues) == put_off


@pytest.mark.usefixtures("shortest_slices")
@pytest.mark.parametrize("where", ["another instance", "the worker that commits"])
def test_a_player_is_told_before_the_spectators_who_share_one_read(
    instance, api, other_api, redis, where
):
    table, answered = api.create(key=KEY, options={"spectators": True}), []
    play = table.view(0)["you"]["suggested"]

    def poll(auth):
        assert status_of(instance, f"{table.path}?after_version=4", auth) == 200
        answered.append(auth)

    polls = [gevent.spawn(poll, auth) for auth in [None] * 200 + [table.tokens[1]]]
    wait_for_readers(api, 201)
    wait_until(lambda: redis.client.pubsub_channels("*:game:*"), "the subscription")
    with commands_sent(redis) as sent:
        ok(table.through(other_api if where == "another instance" else api).play(0, play))
        gevent.joinall(polls, raise_error=True)
    assert answered.index(table.tokens[1]) < 100
    assert sent.count("EVALSHA") < 10


def test_a_class_behind_one_address_meets_no_limit(servers, redis):
    instance = servers.instance(redis, rate_limits=None)
    tables = [instance.api.create([HUMAN, BOT, BOT, BOT]) for _ in range(30)]
    with ExitStack() as stack:
        streams = [stack.enter_context(one.stream(one.tokens[0])) for one in tables]
        assert all(Group().map(next_view, streams))
        Group().map(lambda table: (table.take_turn(), table.manage("/abort")), tables)
    large = instance.api.create([BOT] * 16, options={"rounds": 2})
    large.finish()
    paths = [one + tail for one in [large.path] * 30 for tail in HEAVY_READS] + ["/v1/games"] * 30
    assert set(Group().map(lambda path: status_of(instance, path), paths)) == {200}
    assert metric(instance.api, "shed_requests_total") == 0


def test_a_tournament_of_a_thousand_tables_meets_no_limit(servers, redis, clock, monkeypatch):
    monkeypatch.setattr(shares, "HEAVY_WAIT_SECONDS", 120)  # The machine may be slow.
    instance = servers.instance(redis, rate_limits=None, max_streams=10_000)
    people = [{"name": f"Player {n}", "external_id": str(n) * 36} for n in range(4)]
    body = {"seats": people, "metadata": {"tournament": "spring"}}

    def seat_a_table(_):
        with ask(instance, "/v1/games", KEY, "POST", body) as created:
            path, tokens = created.location, created.json["seat_tokens"]
        return [ask(instance, f"{path}/stream", one["token"]) for one in tokens]

    streams = [
        one for table in gevent.pool.Pool(50).map(seat_a_table, range(1000)) for one in table
    ]
    assert metric(instance.api, "open_readers") == 4000
    clock.skip(60)
    clock.run_jobs(Queue.CLOCKS)
    assert metric(instance.api, "timeouts_total") == 1000
    assert metric(instance.api, "turns_put_off_total") == 0
    Group().map(lambda one: one.close(), streams)
    lists = Group().map(lambda _: status_of(instance, "/v1/games?limit=1", KEY), range(1000))
    assert set(lists) == {200}


@pytest.mark.parametrize(("blocks", "generation"), [(600_000, 2), (3_000_000, 0)])
def test_a_worker_that_does_not_grow_collects_its_garbage_once_a_minute(
    request, monkeypatch, blocks, generation
):
    """A small worker collects even its oldest garbage."""

    class Cycle:
        pass

    monkeypatch.setattr("sys.getallocatedblocks", lambda: blocks)
    gc.disable()
    request.addfinalizer(gc.enable)
    collector, cycle = Collector(), Cycle()
    cycle.own, seen = cycle, weakref.ref(cycle)
    gc.collect(generation)
    del cycle
    for _ in range(60):
        assert seen()
        collector.collect_if_due()
    assert seen() is None
