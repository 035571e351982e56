"""Puts a fixture into Redis, so that what follows is the same on any date."""

import json
import re

from rednines.migration import migrate
from rednines.settings.endpoints import parse_endpoints
from tests.support.client import Table
from tests.support.onlooker import millis
from tests.support.receiver import webhooks
from tests.support.release import FIRST_TYPES
from tests.support.servers import TENANTS
from tests.tools.freeze import FIXTURES, restore, split_off_queues

FILES = sorted(FIXTURES.glob("*.json"))
# This fixture was made before fixtures included their requests and their pending work.
FIRST = FIXTURES / "1.json"
DAY = 24 * 3600
_TIME = re.compile(r"(?<![\w-])\d{13}(?![\w-])")


class Fixture:
    """`frozen` is the content of the file, with `receiver` in the place of its endpoint."""

    def __init__(self, file, servers, redis):
        self._servers, self._redis, self.receiver = servers, redis, servers.receiver()
        text = file.read_text("utf-8")
        if hooks := json.loads(text).get("webhooks"):
            endpoints = (
                self.receiver.endpoint(url=url) for url in (hooks["url"], self.receiver.url)
            )
            then, now = parse_endpoints(webhooks(*endpoints))
            text = text.replace(then.id, now.id)
        self.frozen = json.loads(text)
        self.games = self.frozen["games"]
        self._at = self.frozen.get("at") or max(
            millis(one["events"][-1]["at"]) for one in self.games.values()
        )
        # Move ten years ahead, so that any bug that depends on the data's age shows up today.
        self._later = max(self._at, servers.clock.now) + 3653 * DAY * 1000
        self.settings = {
            "webhooks": webhooks(self.receiver.endpoint(types=FIRST_TYPES)),
            "tenants": TENANTS,
        }
        if "rednines:secret" in self.frozen["keys"]:
            self.settings["secret_key"] = None

    def as_it_was(self):
        """Start an instance on the exact stored bytes, with the clock at the time they were stored.

        Use it only for reading. A commit would set an expiry in the past, and Redis would delete
        the game.
        """
        instance = self._start(self.frozen["keys"], self._at)
        migrate(instance.service)
        return instance

    def years_later(self, is_migrated=True):
        """Start an instance ten years later, with deadlines and expiries moved by as much."""
        age = self._later - self._at
        keys = {key: self._moved(key, stored, age) for key, stored in self.frozen["keys"].items()}
        instance = self._start(keys, self._later)
        for key, lifetime in self.frozen.get("lifetimes", {}).items():
            self._redis.client.pexpireat(key, self._later + lifetime)
        if is_migrated:
            migrate(instance.service)
        return instance

    def tables(self, api):
        return {name: Table(api, then) for name, then in self.games.items()}

    def _start(self, keys, now):
        self._redis.client.flushall()
        with self._redis.client.pipeline(transaction=False) as pipeline:
            restore(pipeline, keys)
            pipeline.execute()
        self._servers.clock.step((now - self._servers.clock.now) / 1000)
        return self._servers.instance(self._redis, **self.settings)

    def _moved(self, key, stored, age):
        """Shift a key's future times by `age`. Logs, lists and ended games keep their times."""
        if split_off_queues({key: stored})[1] or key.endswith(":claimed"):
            return {"zset": {member: at + age for member, at in stored["zset"].items()}}
        if ":game:" not in key:
            return stored
        fields = dict(stored["hash"])
        for name in fields.keys() & {"expires", "failed_at"}:
            fields[name] = str(int(fields[name]) + age)
        (game,) = [one["game"] for one in self.games.values() if key.endswith(one["game"]["id"])]
        if game["status"] in ("waiting", "playing"):
            # Keep the creation time, which comes first and decides the game's position in the
            # lists.
            start, created_at, rest = fields["state"].partition(str(millis(game["created_at"])))
            fields["state"] = start + created_at + _TIME.sub(lambda at: str(int(at[0]) + age), rest)
        return {"hash": fields}
