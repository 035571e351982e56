"""Each rule of the documented ACL is missing in turn."""

import re
from urllib.parse import quote

import pytest

from rednines.preflight import check_redis
from rednines.settings import SettingError, Settings
from rednines.store.connection import acl
from rednines.store.keys import Queue
from rednines.table.verify import verify_record
from tests.support.client import HUMAN, OPEN, Table, is_repeat, new_key, ok
from tests.support.commands import one_line
from tests.support.matches import quick_table
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay
from tests.support.receiver import Receiver, webhooks
from tests.support.servers import KEY, SECRET, rednines
from tests.support.stored import shard_of
from tests.support.topologies import PASSWORD, documented_user

NEVER_EXPIRES = -1  # what PTTL returns for a key with no expiry
RULES = documented_user().split()[4:]
OF_OTHER_SET_UPS = {
    *("+spublish", "+ssubscribe", "+sunsubscribe", "+asking", "+cluster|slots"),
    *("+role", "+select", "+wait"),
}


class User:
    def __init__(self, redis):
        self._client = redis.client
        self.url = f"redis://rednines:{quote(PASSWORD, safe='')}@127.0.0.1:{redis.port}"
        self.lack()

    def lack(self, *missing):
        reset = ("on", f">{PASSWORD}", "-@all", "resetkeys", "resetchannels")
        kept = (rule for rule in RULES if rule not in missing)
        self._client.execute_command("ACL", "SETUSER", "rednines", *reset, *kept)


@pytest.fixture
def redis(servers):
    """A Redis of the test's own, which it may reconfigure."""
    return servers.redis()


@pytest.fixture
def user(redis):
    return User(redis)


def test_the_docs_give_the_commands_that_the_service_checks_for():
    assert sorted(RULES) == sorted(["~rednines:*", "&rednines:*", *map("+{}".format, acl.COMMANDS)])


def test_a_start_is_refused_whichever_rule_that_one_server_needs_is_missing(user):
    settings = Settings(redis_url=user.url, secret_key=SECRET)
    user.lack(*OF_OTHER_SET_UPS)
    check_redis(settings)
    for rule in set(RULES) - OF_OTHER_SET_UPS:
        user.lack(rule)
        with pytest.raises(SettingError, match=re.escape(rule)):
            check_redis(settings)


def test_one_server_plays_whole_games_without_the_rules_of_other_set_ups(servers, redis, user):
    user.lack(*OF_OTHER_SET_UPS)
    table = quick_table(servers.instance(redis, redis_url=user.url).api)
    with table.stream(table.host, view="false") as messages:
        version = table.finish()["version"]
        assert any(message.id == version for message in messages)
    assert redis.client.acl_log() == []


def test_the_refusal_names_every_missing_rule(user):
    missing = ("+rpush", "+pexpireat", "&rednines:*")
    user.lack(*missing)
    line = one_line(rednines("serve", "--bind", "127.0.0.1:0", redis_url=user.url))
    assert sorted(line.partition("Add: ")[2].split()) == sorted(missing)


def test_a_rule_that_is_removed_under_play_leaves_no_game_half_written(servers, redis, user):
    endpoints = webhooks(Receiver().endpoint())  # It is down, so deliveries stay pending.
    instance = servers.instance(redis, redis_url=user.url, webhooks=endpoints)
    api, tables, failures = instance.api, [], set()

    def send(rule, method, path, body=None, **query):
        """Send a request while the ACL lacks the rule.

        If it fails, retry with the rule restored.
        """
        request = {"json": body, "auth": KEY, "params": query}
        request["headers"] = {"Idempotency-Key": new_key()}
        user.lack(rule)
        answer = api.request(method, path, **request)
        user.lack()
        if not answer.is_success:
            assert answer.status_code in (500, 503), (rule, answer.text)
            failures.add(rule)
            answer = api.request(method, path, **request)
        assert (answer.is_success, is_repeat(answer)) == (True, False), (rule, path, answer.text)
        return answer

    options = {"rounds": 1, "turn_seconds": 30, "rematch": True}
    game = {"seats": [HUMAN, HUMAN, HUMAN, OPEN], "options": options, "first_deal": QUICK_DEAL}
    first, *rest = cards_to_lay(OUT_IN_ONE)
    for rule in RULES:
        tables.append(table := Table(api, send(rule, "POST", "/v1/games", game).json()))
        send(rule, "POST", f"{table.path}/seats", {"external_id": "u1"})
        send(rule, "POST", f"{table.path}/plays", {"cards": [first], "end_turn": False}, seat=0)
        send(rule, "POST", f"{table.path}/plays", {"cards": rest}, seat=0)
        rematch = send(rule, "POST", f"{table.path}/rematch", seat=0).json()["game"]["id"]
        send(rule, "DELETE", f"{table.path}/seats/3", erase="true")
        send(rule, "DELETE", f"/v1/games/{rematch}")
        assert redis.client.keys(f"*{rematch}") == []

    assert failures >= {"+rpush", "+pexpireat", "+zadd", "+publish", "~rednines:*", "&rednines:*"}
    assert "commit.lua: NOPERM (the ACL lacks +rpush)" in instance.log
    results = ok(api.get("/v1/results?limit=100", auth=KEY))["games"]
    assert sorted(one["id"] for one in results) == sorted(table.id for table in tables)
    for table in tables:
        verify_record(ok(table.get("/record", KEY)))
        assert table.story() == tables[0].story()
        # A key can expire meanwhile, and its PTTL is then -2 or 0.
        lifetimes = {key: redis.client.pttl(key) for key in redis.client.keys(f"*{table.id}")}
        assert lifetimes
        assert NEVER_EXPIRES not in lifetimes.values(), lifetimes
        queues = shard_of(table).queues
        assert table.id in str(redis.client.zrange(queues[Queue.OUTBOX], 0, -1))
        assert redis.client.zscore(queues[Queue.CLOCKS], table.id) is None
