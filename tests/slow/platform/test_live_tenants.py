"""The master and every worker follow the tenants file."""

import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.support.client import Api
from tests.support.matches import quick_game
from tests.support.servers import KEY, NEXT_KEY, OTHER_KEY, is_running
from tests.support.tenant_files import tenant
from tests.support.waiting import wait_until

WORKERS = 2


def change(instance, file, text, logged="tenants reloaded"):
    """Write the file, and wait until the master and each worker have seen it."""
    goal = instance.log.count(logged) + instance.settings["workers"] + 1
    file.write_text(text)
    wait_until(lambda: instance.log.count(logged) >= goal, logged)


def statuses(instance, key):
    """Send requests on new connections, so that every worker gets some, and return the statuses."""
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


def test_every_worker_takes_up_a_change_under_play_and_none_is_replaced(instance, file):
    workers, key_in_use, games_by_key, is_over = instance.workers(), [KEY], [], Event()

    def play():
        with Api(instance.url, headers={"Connection": "close"}) as own_api:
            while not is_over.wait(0.05):
                key = key_in_use[0]
                quick_game(own_api, key)
                games_by_key.append(key)

    zenith = tenant("zenith", OTHER_KEY)
    with ThreadPoolExecutor(1) as pool:
        player = pool.submit(play)
        try:
            wait_until(lambda: KEY in games_by_key or player.done(), "the old key's use")
            assert statuses(instance, OTHER_KEY) == {401}
            change(instance, file, tenant("acme", KEY, NEXT_KEY) + zenith)
            assert statuses(instance, OTHER_KEY) == statuses(instance, NEXT_KEY) == {200}

            key_in_use[0] = NEXT_KEY
            wait_until(lambda: NEXT_KEY in games_by_key or player.done(), "the new key's use")
            good = tenant("acme", NEXT_KEY) + zenith
            change(instance, file, good)
            assert statuses(instance, KEY) == {401}

            wrong = good + "game_ttl_seconds = 0"
            change(instance, file, wrong, logged=f"{file}: tenants.zenith.game_ttl")
            assert statuses(instance, OTHER_KEY) == {200}
        finally:
            is_over.set()
        player.result()

    assert (set(games_by_key), instance.workers()) == ({KEY, NEXT_KEY}, workers)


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
