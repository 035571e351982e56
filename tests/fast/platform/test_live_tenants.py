"""Tenants, keys, limits and endpoints change while the service runs."""

from datetime import datetime
from functools import partial

import gevent
import pytest
from gevent import monkey

from rednines import tenants
from tests.support.client import HUMAN, code, next_view
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.receiver import DEFAULT_TYPES, new_secret, owed, webhooks
from tests.support.servers import KEY, NEXT_KEY, OTHER_KEY
from tests.support.tenant_files import tenant
from tests.support.waiting import wait_until


def change(clock, instance, file, text, logged="tenants reloaded"):
    """Change the file. It is read once a second, and takes effect when two reads in a row agree."""
    clock.run_jobs()
    before = instance.log.count(logged)
    file.write_text(text)
    clock.advance(1)
    assert instance.log.count(logged) == before
    clock.advance(1)
    assert instance.log.count(logged) > before


def status(api, key):
    return api.get("/v1/games?limit=1", auth=key).status_code


@pytest.fixture
def file(tmp_path):
    (tmp_path / "tenants.toml").write_text(tenant("acme", KEY))
    return tmp_path / "tenants.toml"


def test_a_tenant_is_added_a_key_rotated_and_a_limit_changed_under_play(
    servers, redis, clock, file
):
    instance = servers.instance(redis, tenants_file=file, api_keys=None, allow_anonymous=None)
    api, receiver = instance.api, servers.receiver()
    assert code(api.post("/v1/games", json={"seats": [HUMAN] * 4})) == "unauthorized"
    table = api.create(key=KEY)
    zenith = tenant(
        "zenith",
        OTHER_KEY,
        more=f"game_ttl_seconds = 600\nlimits = {{ tenant_games = 2 }}\n"
        f'[[tenants.zenith.webhooks]]\nurl = "{receiver.url}"\nsecret = "{receiver.secret}"',
    )

    assert status(api, OTHER_KEY) == 401
    change(clock, instance, file, tenant("acme", KEY, NEXT_KEY) + zenith)
    assert [status(api, key) for key in (KEY, NEXT_KEY, OTHER_KEY)] == [200] * 3
    theirs, _ = quick_game(api, OTHER_KEY), quick_game(api, OTHER_KEY)
    refused = api.post("/v1/games", json={"seats": [HUMAN] * 4}, auth=OTHER_KEY)
    assert code(refused) == "rate_limited"
    receiver.wait_for(theirs, owed(theirs.events(), DEFAULT_TYPES))

    with table.stream(KEY) as old, table.stream(NEXT_KEY) as new:
        next_view(old), next_view(new)
        good = tenant("acme", NEXT_KEY) + zenith.replace("games = 2", "games = 100")
        change(clock, instance, file, good)
        assert not [message for message in old if message.data]
        version = table.take_turn()["version"]
        assert next_view(new)["version"] == version
    assert status(api, KEY) == 401
    quick_game(api, OTHER_KEY)

    wrong = good.replace("= 600", "= 0")
    change(clock, instance, file, wrong, logged=f"{file}: tenants.zenith.game_ttl")
    assert status(api, OTHER_KEY) == 200
    assert (lifetime(theirs), lifetime(quick_game(api, NEXT_KEY))) == (600, 30 * 24 * 3600)


def lifetime(table):
    game = table.view()
    ended, expires = (datetime.fromisoformat(game[name]) for name in ("ended_at", "expires_at"))
    return (expires - ended).total_seconds()


def test_the_keys_and_webhooks_files_are_followed_too(servers, redis, clock, tmp_path):
    keys, hooks = tmp_path / "keys", tmp_path / "hooks"
    receiver = servers.receiver(lambda handler: 410)
    keys.write_text(f"acme:{KEY}")
    hooks.write_text(webhooks(receiver.endpoint()))
    instance = servers.instance(redis, api_keys=None, api_keys_file=keys, webhooks_file=hooks)
    instance.api.create(key=KEY)
    clock.run_jobs()
    assert "webhook given up" in instance.log

    receiver.answer, secret = lambda handler: 204, new_secret()
    change(clock, instance, keys, f"acme:{NEXT_KEY}")
    change(
        clock, instance, hooks, webhooks(receiver.endpoint(secret=secret, types=["game_finished"]))
    )

    assert status(instance.api, KEY) == 401
    quick_game(instance.api, NEXT_KEY)
    clock.run_jobs()
    (attempt,) = receiver.accepted
    assert attempt.verified(secret)["type"] == "game_finished"


def test_a_file_that_stays_wrong_shows_in_a_metric(servers, redis, clock, tmp_path):
    (file := tmp_path / "keys").write_text(f"acme:{KEY}\nzenith:{OTHER_KEY}")
    instance = servers.instance(redis, api_keys=None, api_keys_file=file)
    for text, is_wrong in ((f"acme {KEY}", 1), (f"# acme:{KEY}\nzenith:{OTHER_KEY}", 0)):
        change(
            clock, instance, file, text, "last good settings" if is_wrong else "tenants reloaded"
        )
        assert metric(instance.api, "settings_file_wrong", setting="api_keys") == is_wrong
    assert (status(instance.api, KEY), status(instance.api, OTHER_KEY)) == (401, 200)


def test_a_worker_goes_on_answering_while_it_reads_10000_tenants(
    servers, redis, clock, file, monkeypatch
):
    api = servers.instance(redis, api_keys=None, tenants_file=file).api
    hook = f'webhooks = [{{url = "http://127.0.0.1:1", secret = "{new_secret()}"}}]'
    others = "".join(tenant(f"t{n}", f"{KEY}-{n}", more=hook) for n in range(10_000))
    file.write_text(others + tenant("acme", NEXT_KEY))
    # An unpatched queue blocks its whole thread, as the real work of loading the file does.
    held, answered = [], monkey.get_original("queue", "SimpleQueue")()

    def hold(step, *arguments):
        held.append(step)
        answered.get(timeout=30)
        return step(*arguments)

    long_steps = ("parse_setting", "Roster")
    for name in long_steps:
        monkeypatch.setattr(tenants, name, partial(hold, getattr(tenants, name)))
    reading = gevent.spawn(clock.advance, 1)
    for _ in long_steps:
        wait_until(lambda: held, "the next step of the reading", seconds=120).clear()
        assert status(api, KEY) == 200
        answered.put(True)
    reading.get()

    assert (status(api, KEY), status(api, NEXT_KEY)) == (401, 200)
