"""Rate limits, which apply across instances and cannot be escaped with a header."""

from ipaddress import ip_network

import pytest

from rednines.access.tokens import Grant, Signer
from rednines.api.proxies import client_address
from tests.support.client import BOT, HUMAN, code, new_key, next_view, ok
from tests.support.servers import KEY, NEXT_KEY, OTHER_KEY

GAME = {"seats": [HUMAN] * 4}


def pair(servers, redis, **settings):
    return [servers.instance(redis, **settings).api for _ in range(2)]


def statuses(responses):
    return [response.status_code for response in responses]


def is_put_off(table, auth=None):
    with table.stream(auth) as messages:
        return next(messages).retry is not None


def test_limits_spent_on_one_instance_hold_on_the_other(servers, redis, clock):
    limits = "token_requests=3, address_games=2, TENANT_GAMES=2, address_requests=6"
    first, second = pair(servers, redis, rate_limits=limits)

    table = first.create()
    ways = [table, table.through(second)]
    assert statuses(ways[n % 2].get(auth=table.tokens[0]) for n in range(4)) == [200] * 3 + [429]
    refused = table.play(0, "")
    assert code(refused) == "rate_limited"
    assert 1 <= int(refused.headers["Retry-After"]) <= 60
    assert is_put_off(table, table.tokens[0])
    ok(table.get(auth=table.tokens[1]))

    once = {"Idempotency-Key": new_key()}
    ok(second.post("/v1/games", json=GAME, headers=once), 201)
    forged = {"X-Forwarded-For": "203.0.113.9", "X-Real-IP": "203.0.113.9", "Forwarded": "for=x"}
    assert code(first.post("/v1/games", json=GAME, headers=forged)) == "rate_limited"
    ok(first.post("/v1/games", json=GAME, headers=once), 201)
    assert statuses(ways[n % 2].get(headers=forged) for n in range(3)) == [200, 200, 429]

    creates = [(first, KEY), (second, NEXT_KEY), (first, KEY), (first, OTHER_KEY)]
    responses = (api.post("/v1/games", json=GAME, auth=key) for api, key in creates)
    assert statuses(responses) == [201, 201, 429, 201]
    assert statuses([first.get("/healthz"), first.get("/readyz")]) == [200, 200]

    clock.skip(60)
    assert statuses(way.get(auth=table.tokens[0]) for way in ways) == [200, 200]
    ok(second.post("/v1/games", json=GAME), 201)


def test_made_up_tokens_count_against_the_address_and_get_no_counter(servers, redis):
    table = servers.instance(redis, rate_limits="address_requests=3").api.create()
    keys = set(redis.keys_of_games())
    made_up = (Signer(b"guess").token(table.id, Grant(0, str(n))) for n in range(4))
    assert statuses(table.get(auth=token) for token in made_up) == [401, 401, 429, 429]
    assert set(redis.keys_of_games()) == keys
    ok(table.get(auth=table.tokens[0]))


def test_behind_a_declared_proxy_each_client_has_its_own_limit(servers, redis):
    api = servers.instance(redis, rate_limits="address_games=1", trusted_proxies="127.0.0.1").api
    chains = ["203.0.113.1", "203.0.113.2", "198.51.100.7, 203.0.113.1"]
    responses = (
        api.post("/v1/games", json=GAME, headers={"X-Forwarded-For": one}) for one in chains
    )
    assert statuses(responses) == [201, 201, 429]


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("203.0.113.1", "198.51.100.7", "203.0.113.1"),
        ("10.0.0.1", "forged, 198.51.100.7, 10.0.0.2", "198.51.100.7"),
        ("10.0.0.1", "198.51.100.7:4711", "198.51.100.7"),
        ("10.0.0.1", "nonsense", "10.0.0.1"),
        ("10.0.0.1", "", "10.0.0.1"),
        ("::ffff:10.0.0.1", "[2001:db8::1:2]:80", "2001:db8::/64"),
        ("", "198.51.100.7", "198.51.100.7"),
    ],
)
def test_the_clients_address(peer, forwarded, client):
    environ = {"REMOTE_ADDR": peer, "HTTP_X_FORWARDED_FOR": forwarded}
    assert client_address(environ, [ip_network("10.0.0.0/8")]) == client


def test_a_caller_has_only_so_many_streams_over_all_instances(servers, redis):
    first, second = pair(servers, redis, rate_limits="token_streams=2")
    table = first.create()
    there, token = table.through(second), table.tokens[0]
    with table.stream(token) as one:
        next_view(one)
        with there.stream(token) as two:
            next_view(two)
            assert is_put_off(table, token)
            assert code(table.get(auth=token, after_version=4, wait=5)) == "rate_limited"
            assert not is_put_off(table, table.tokens[1])
        assert not is_put_off(table, token)


def test_a_full_worker_puts_readers_off_and_still_serves_plays(servers, redis):
    table = servers.instance(redis, max_streams=1).api.create()
    with table.stream() as messages:
        next_view(messages)
        assert is_put_off(table)
        assert code(table.get(after_version=4, wait=5)) == "unavailable"
        assert table.take_turn()["version"] > 4


def test_a_household_that_plays_flat_out_meets_no_default_limit(api):
    tables = [api.create([HUMAN, HUMAN, HUMAN, BOT], seed=digit * 64) for digit in "12"]
    assert [table.finish()["status"] for table in tables] == ["finished"] * 2


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("/v1/games", "Bearer guess"),
        ("/v1/results", "Token guess"),
        ("/v1/games/ID", "Bearer guess"),
        ("/v1/games/ID?access_token=guess", None),
        ("/metrics", "Bearer guess"),
    ],
)
def test_every_wrong_credential_counts_against_the_address(servers, redis, clock, path, header):
    api = servers.instance(redis, rate_limits="address_requests=5").api
    table = api.create(key=KEY)
    url, headers = path.replace("ID", table.id), {"Authorization": header} if header else {}
    assert statuses(api.get(url, headers=headers) for _ in range(10)) == [401] * 5 + [429] * 5
    assert statuses(table.get(auth=one) for one in (KEY, table.host)) == [200, 200]
    clock.skip(60)
    assert code(api.get(url, headers=headers)) == "unauthorized"


def test_a_wrong_key_is_told_so_while_redis_is_away(servers):
    redis = servers.redis()
    api = servers.instance(redis).api
    redis.kill()
    assert code(api.get("/v1/games", auth="guess")) == "unauthorized"
