"""What any release stored must open whole, and play on, in this one."""

import json

import pytest

from rednines.store.format import FORMAT
from rednines.table.verify import verify_record
from tests.store.freeze import CREATE, FIXTURES
from tests.support.client import Table, ok
from tests.support.notation import OUT_IN_ONE
from tests.support.servers import KEY

FILES = sorted(FIXTURES.glob("*.json"))


def restore(client, keys):
    """The queues are left out: what was due then is long overdue, and would change the games."""
    for key, stored in keys.items():
        ((kind, value),) = stored.items()
        if kind == "hash":
            client.hset(key, mapping=value)
        elif kind == "list":
            client.rpush(key, *value)
        elif key.endswith(":index"):
            client.zadd(key, value)


def known_part(now, then):
    """`now` without the fields that were added since `then`."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: known_part(now.get(name, "missing"), value) for name, value in then.items()}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(known_part, now, then))
    return now


def test_every_format_so_far_has_a_fixture():
    assert {file.stem for file in FILES} == {str(number) for number in range(1, FORMAT + 1)}


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_stored_games_open_and_finish(servers, file):
    frozen, redis = json.loads(file.read_text(encoding="utf-8")), servers.redis()
    restore(redis.client, frozen["keys"])
    api = servers.instance(redis).api
    tables = {name: Table(api, then) for name, then in frozen["games"].items()}
    statuses = {then["game"]["status"] for then in frozen["games"].values()}
    assert statuses == {"waiting", "playing", "finished", "abandoned"}

    for name, table in tables.items():
        then = frozen["games"][name]
        now = then | {
            "game": table.view(),
            "seat_views": [table.view(seat) for seat in table.tokens],
            "events": table.events(),
            "record": then["record"] and ok(table.get("/record")),
        }
        assert known_part(now, then) == then
        if then["record"]:
            verify_record(then["record"])

    waiting, playing, finished, rematch = (
        tables[name] for name in ("waiting", "playing", "finished", "rematch")
    )
    for query, auth in (("tenant=acme", None), ("external_id=u1&status=waiting", KEY)):
        assert [game["id"] for game in ok(api.get(f"/v1/games?{query}", auth=auth))["games"]] == [
            waiting.id
        ]
    repeat = api.post("/v1/games", json=CREATE, auth=KEY, headers={"Idempotency-Key": "create"})
    assert ok(repeat, 201)["host_token"] == waiting.host
    assert playing.play(0, OUT_IN_ONE, "play").headers["Idempotency-Replayed"] == "true"

    waiting.join()
    rematch.tokens[1] = ok(finished.post("/rematch", finished.tokens[1]))["token"]
    for table in (waiting, playing, rematch):
        assert table.finish()["status"] == "finished"
        verify_record(ok(table.get("/record")))
