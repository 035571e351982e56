"""Tenants, keys, limits and endpoints change while two workers serve games."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import pairwise
from threading import Event

import pytest
from standardwebhooks import Webhook

from rednines.settings.tenants_file import parse_tenants
from tests.support.client import BOT, HUMAN, Api, code, next_view
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.receiver import DEFAULT_TYPES, Receiver, new_secret, owed, webhooks
from tests.support.servers import KEY, NEXT_KEY, OTHER_KEY, is_running
from tests.support.waiting import wait_until

# The promise is 5 s. The rest is for a slow machine.
RELOAD_SECONDS = 15
WORKERS = 2


def tenant(name, *keys, more=""):
    return f"[tenants.{name}]\nkeys = {list(keys)}\n{more}\n"


def change(instance, file, text, logged="tenants reloaded"):
    """Write the file, and wait until the master and each worker have seen it."""
    goal = instance.log.count(logged) + instance.settings["workers"] + 1
    file.write_text(text)
    wait_until(lambda: instance.log.count(logged) >= goal, logged, RELOAD_SECONDS)


def statuses(instance, key):
    """Over new connections, so that every worker gets some."""
    with Api(instance.url, headers={"Connection": "close"}) as api:
        return {api.get("/v1/games?limit=1", auth=key).status_code for _ in range(20)}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "tenants.toml").write_text(tenant("acme", KEY))
    return tmp_path / "tenants.toml"


@pytest.fixture
def instance(servers, redis, file):
    unset = dict.fromkeys(("api_keys", "allow_anonymous", "rate_limits"))
    instance = servers.instance(redis, workers=WORKERS, tenants_file=file, **unset)
    wait_until(lambda: len(instance.workers()) == WORKERS, "both workers")
    return instance


def test_a_tenant_is_added_a_key_rotated_and_a_limit_changed_under_play(servers, instance, file):
    api, workers, receiver = instance.api, instance.workers(), servers.run(Receiver())
    assert code(api.post("/v1/games", json={"seats": [HUMAN] * 4})) == "unauthorized"
    key_in_use, games_by_key, is_over = [KEY], [], Event()

    def play():
        with Api(instance.url, headers={"Connection": "close"}) as own_api:
            while not is_over.wait(0.05):
                key = key_in_use[0]
                quick_game(own_api, key)
                games_by_key.append(key)

    zenith = tenant(
        "zenith",
        OTHER_KEY,
        more=f"game_ttl_seconds = 600\nlimits = {{ tenant_games = 2 }}\n"
        f'[[tenants.zenith.webhooks]]\nurl = "{receiver.url}"\nsecret = "{receiver.secret}"',
    )
    with ThreadPoolExecutor(1) as pool:
        player = pool.submit(play)
        try:
            assert statuses(instance, OTHER_KEY) == {401}
            change(instance, file, tenant("acme", KEY, NEXT_KEY) + zenith)
            assert statuses(instance, OTHER_KEY) == statuses(instance, NEXT_KEY) == {200}
            theirs, _ = quick_game(api, OTHER_KEY), quick_game(api, OTHER_KEY)
            refused = api.post("/v1/games", json={"seats": [HUMAN] * 4}, auth=OTHER_KEY)
            assert code(refused) == "rate_limited"
            receiver.wait_for(theirs, owed(theirs.events(), DEFAULT_TYPES))

            key_in_use[0] = NEXT_KEY
            wait_until(lambda: NEXT_KEY in games_by_key or player.done(), "the new key's use")
            table = api.create([HUMAN, BOT, BOT, BOT], KEY)
            with table.stream(KEY) as old, table.stream(NEXT_KEY) as new:
                next_view(old), next_view(new)
                good = tenant("acme", NEXT_KEY) + zenith.replace("games = 2", "games = 100")
                change(instance, file, good)
                assert not [message for message in old if message.data]
                version = table.take_turn()["version"]
                assert next_view(new)["version"] == version
            assert statuses(instance, KEY) == {401}
            quick_game(api, OTHER_KEY)

            change(
                instance, file, good.replace("600", "0"), logged=f"{file}: tenants.zenith.game_ttl"
            )
            assert statuses(instance, OTHER_KEY) == {200}
        finally:
            is_over.set()
        player.result()

    assert (set(games_by_key), instance.workers()) == ({KEY, NEXT_KEY}, workers)
    assert (lifetime(theirs), lifetime(quick_game(api, NEXT_KEY))) == (600, 30 * 24 * 3600)


def lifetime(table):
    game = table.view()
    ended, expires = (datetime.fromisoformat(game[name]) for name in ("ended_at", "expires_at"))
    return (expires - ended).total_seconds()


def test_a_worker_that_starts_while_the_file_is_broken_has_the_last_good_one(instance, file):
    change(instance, file, tenant("zenith", OTHER_KEY))
    change(instance, file, "[tenants.zenith", logged=f"{file}: is not valid TOML")

    def replace_workers(how):
        old = instance.workers()
        how(old)
        wait_until(lambda: not any(map(is_running, old)), "the old workers to end")
        assert (statuses(instance, OTHER_KEY), statuses(instance, KEY)) == ({200}, {401})

    replace_workers(lambda old: [worker.kill() for worker in old])
    replace_workers(lambda old: instance.process.send_signal(signal.SIGHUP))


def test_the_keys_and_webhooks_files_are_followed_too(servers, redis, tmp_path):
    keys, hooks = tmp_path / "keys", tmp_path / "hooks"
    receiver = servers.run(Receiver(lambda handler: 410))
    keys.write_text(f"acme:{KEY}")
    hooks.write_text(webhooks(receiver.endpoint()))
    instance = servers.instance(redis, api_keys=None, api_keys_file=keys, webhooks_file=hooks)
    instance.api.create(key=KEY)
    wait_until(lambda: "webhook given up" in instance.log, "the endpoint to be disabled")

    receiver.answer, secret = lambda handler: 204, new_secret()
    change(instance, keys, f"acme:{NEXT_KEY}")
    change(instance, hooks, webhooks(receiver.endpoint(secret=secret, types=["game_finished"])))

    assert statuses(instance, KEY) == {401}
    quick_game(instance.api, NEXT_KEY)
    (attempt,) = wait_until(lambda: receiver.accepted, "a delivery")
    assert Webhook(secret).verify(attempt.raw, attempt.headers)["type"] == "game_finished"


def test_a_file_that_stays_wrong_shows_in_a_metric(servers, redis, tmp_path):
    (file := tmp_path / "keys").write_text(f"acme:{KEY}\nzenith:{OTHER_KEY}")
    instance = servers.instance(redis, api_keys=None, api_keys_file=file)
    for text, is_wrong in ((f"acme {KEY}", 1), (f"# acme:{KEY}\nzenith:{OTHER_KEY}", 0)):
        change(instance, file, text, "last good settings" if is_wrong else "tenants reloaded")
        assert metric(instance.api, "settings_file_wrong", setting="api_keys") == is_wrong
    assert (statuses(instance, KEY), statuses(instance, OTHER_KEY)) == ({401}, {200})


def test_a_worker_goes_on_answering_while_it_reads_10000_tenants(servers, redis, file):
    file.write_text(tenant("acme", KEY))
    api = servers.instance(redis, api_keys=None, tenants_file=file).api
    hook = f'webhooks = [{{url = "http://127.0.0.1:1", secret = "{new_secret()}"}}]'
    others = "".join(tenant(f"t{n}", f"{KEY}-{n}", more=hook) for n in range(10_000))
    started = time.monotonic()
    parse_tenants(others)
    reading = time.monotonic() - started

    def longest_wait(key):
        file.write_text(others + tenant("acme", key))
        times = [time.monotonic()]
        while not api.get("/v1/games?limit=1", auth=key).is_success:
            times.append(time.monotonic())
            assert times[-1] - times[0] < 120
        return max(later - earlier for earlier, later in pairwise([*times, time.monotonic()]))

    # The better of two, since a busy machine can delay any one answer.
    assert any(longest_wait(key) < reading / 2 for key in (NEXT_KEY, OTHER_KEY))
