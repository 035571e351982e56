"""Save what the service stores as a fixture: python -m tests.tools.freeze NAME [--release 1.0.0]

NAME starts with the number of the storage format. Never regenerate a release's fixture.
"""

import argparse
import json
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from rednines.store.keys import Queue
from tests.support.client import Api
from tests.support.receiver import Receiver, webhooks
from tests.support.release import FIRST_TYPES, RELEASES, checkout, command_of
from tests.support.servers import ROOT, TENANTS, Instance, RedisServer, rednines
from tests.support.waiting import wait_until
from tests.tools import frozen_games

FIXTURES = ROOT / "tests/formats"
_QUEUES = tuple(f"}}:{name}" for name in (*Queue, "alarms"))


def dump(client):
    """Read every key. A byte that is not UTF-8, as in an archive, becomes a lone surrogate."""

    def text(data):
        return data.decode(errors="surrogateescape")

    readers = {
        "string": lambda key: text(client.get(key)),
        "hash": lambda key: {text(name): text(one) for name, one in client.hgetall(key).items()},
        "list": lambda key: list(map(text, client.lrange(key, 0, -1))),
        "zset": lambda key: {text(one): at for one, at in client.zrange(key, 0, -1, False, True)},
    }
    kinds = {text(key): text(client.type(key)) for key in sorted(client.keys("*"))}
    return {key: {kind: readers[kind](key)} for key, kind in kinds.items() if kind in readers}


def snapshot(client):
    keys = dump(client)
    lifetimes = {key: left for key in keys if (left := client.pttl(key)) > 0}
    return {"at": int(time.time() * 1000), "keys": keys, "lifetimes": lifetimes}


def restore(client, keys):
    def data(text):
        return text.encode(errors="surrogateescape")

    for key, stored in keys.items():
        ((kind, value),) = stored.items()
        if kind == "string":
            client.set(key, data(value))
        elif kind == "hash":
            client.hset(key, mapping={name: data(one) for name, one in value.items()})
        elif kind == "list":
            client.rpush(key, *map(data, value))
        else:
            client.zadd(key, value)


def split_off_queues(keys):
    """Return (other keys, queues). Without its queues, a store gives the jobs nothing to do."""
    queues = {key: stored for key, stored in keys.items() if key.endswith(_QUEUES)}
    return {key: stored for key, stored in keys.items() if key not in queues}, queues


def freeze(release=None):
    with ExitStack() as stack:

        def folder():
            return Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def run(server):
            stack.callback(server.stop)
            return server.start()

        def serve(**settings):
            settings |= {"redis_url": redis.url, "webhooks": webhooks(endpoint)}
            if has_format_3:  # With no secret key, the service keeps one in Redis.
                settings |= {"tenants": TENANTS, "secret_key": None}
            instance = run(Instance(folder(), command, **settings))
            instance.api = stack.enter_context(Api(instance.url))
            instance.api.release = release
            stack.enter_context(frozen_games.recording(instance.api, requests))
            return instance

        has_format_3 = release not in ("1.0.0", "1.1.0")
        command = release and command_of(checkout(release, folder()), "serve")
        redis, receiver, requests = run(RedisServer(folder())), run(Receiver()), []
        endpoint = receiver.endpoint(types=FIRST_TYPES)

        instance = serve(webhook_retry_seconds=1)
        tables = frozen_games.with_failed_webhooks(instance.api, receiver)
        instance.stop()
        if has_format_3:
            instance = serve(game_ttl_seconds=6)
            tables |= frozen_games.ended_by_the_service(instance)
            instance.stop()
        instance = serve(webhook_retry_seconds=3600)
        tables |= frozen_games.at_rest(instance.api, receiver)
        if release != "1.0.0":
            tables |= frozen_games.since_format_2(instance.api, redis)
        failures = {}
        if has_format_3:
            expired = tables["expired"].through(instance.api)
            wait_until(lambda: expired.view()["end_reason"], "a game to expire")
            tables |= frozen_games.since_format_3(instance.api)
            if release != "2.0.0":
                tables |= frozen_games.since_rules_3(instance.api)
            tables |= frozen_games.with_a_retried_webhook(instance.api, receiver)
            for name in ("failed webhook", "retried webhook"):
                failures[name] = frozen_games.deliveries(instance.api, tables[name])
        tables |= frozen_games.with_work_due(instance.api, receiver)
        instance.kill()
        if has_format_3:  # Hold the clocks, as an operator does in an upgrade.
            rednines("clocks", "hold", redis_url=redis.url).check_returncode()

        frozen = snapshot(redis.client)
        redis.client.delete(*split_off_queues(frozen["keys"])[1])
        api = serve().api
        repeats = [{"request": one, "answer": repeat(api, one)} for one in list(requests)]
        repeats = [one for one in repeats if one["answer"]["replayed"]]  # Some tokens are revoked.
        games = {name: as_shown(table.through(api)) for name, table in tables.items()}
        lists = frozen_games.lists(api)
        if has_format_3:
            frozen |= {"searches": frozen_games.searches(api), "deliveries": failures}
        delivered = {
            name: [one.event["seq"] for one in receiver.accepted if _is_about(one, table)]
            for name, table in tables.items()
        }
    hooks = {"url": receiver.url, "delivered": delivered}
    return frozen | {"games": games, "repeats": repeats, "lists": lists, "webhooks": hooks}


def repeat(client, request):
    response = client.request(**request)
    return {
        "status": response.status_code,
        "replayed": response.headers.get("Idempotency-Replayed"),
        "body": response.json() if response.content else None,
    }


def as_shown(table):
    """The game's tokens, and all that the API shows of it."""
    record = table.get("/record", table.host)
    return {
        "host_token": table.host,
        "seat_tokens": [{"seat": seat, "token": one} for seat, one in table.tokens.items()],
        "game": table.view(),
        "seat_views": [table.view(seat) for seat in table.tokens],
        "events": table.events(),
        "record": record.json() if record.is_success else None,
    }


def _is_about(attempt, table):
    return attempt.body["data"]["game_id"] == table.id


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="of the file in tests/formats, without .json")
    parser.add_argument("--release", choices=RELEASES, help="run this, not the working tree")
    asked = parser.parse_args()
    target = FIXTURES / f"{asked.name}.json"
    if target.exists():
        parser.error(f"{target} exists. Delete it first, but only if no release wrote it.")
    target.write_text(json.dumps(freeze(asked.release), separators=(",", ":")) + "\n")
