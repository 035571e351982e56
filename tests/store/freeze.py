"""Keeps today's stored format as a fixture: python -m tests.store.freeze

Run it when FORMAT changes. The files of earlier formats are never written again.
"""

import json
import tempfile
from contextlib import ExitStack
from pathlib import Path

from redis import Redis

from rednines.store.format import FORMAT
from tests.support.client import BOT, HUMAN, OPEN, Api, Table, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import KEY, Instance, RedisServer

FIXTURES = Path(__file__).parent / "formats"
CREATE = {
    "seats": [{"name": "Zoë", "external_id": "u1"}, OPEN, OPEN, BOT],
    "options": {"rounds": 2, "listed": True, "sets_on_restart": True},
    "metadata": {"table": "t7"},
}


def _games(api):
    created = api.post("/v1/games", json=CREATE, auth=KEY, headers={"Idempotency-Key": "create"})
    waiting = Table(api, ok(created, 201))
    waiting.join(entropy="abc", name="李")

    options = {"rounds": 2, "turn_seconds": 604800, "auto_pass": True}
    playing = api.create(
        [HUMAN, HUMAN, HUMAN, BOT], KEY, options, first_deal=QUICK_DEAL, seed="00" * 32
    )
    ok(playing.play(0, OUT_IN_ONE, "play"))
    playing.tokens[1] = ok(playing.post("/seats/1/token", KEY))["token"]
    ok(playing.leave(2), 204)
    del playing.tokens[2]
    ok(playing.play(1, playing.view(1)["you"]["playable"][:1], end_turn=False))

    finished = api.create([HUMAN, HUMAN, BOT, BOT], KEY, {"rounds": 1}, seed="00" * 32)
    finished.finish()
    answer = ok(finished.post("/rematch", finished.tokens[0]))
    rematch = Table(
        api, {"game": answer["game"], "host_token": finished.host, "seat_tokens": [answer]}
    )

    abandoned = api.create([HUMAN, BOT, BOT, BOT])
    abandoned.take_turn()
    ok(abandoned.leave(0), 204)
    abandoned.tokens.clear()
    return {
        "waiting": waiting,
        "playing": playing,
        "finished": finished,
        "rematch": rematch,
        "abandoned": abandoned,
    }


def _dump(client):
    readers = {
        "hash": client.hgetall,
        "list": lambda key: client.lrange(key, 0, -1),
        "zset": lambda key: dict(client.zrange(key, 0, -1, withscores=True)),
    }
    return {key: {(kind := client.type(key)): readers[kind](key)} for key in sorted(client.keys())}


def freeze(file):
    with ExitStack() as stack:
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2)]
        server = RedisServer(folders[0]).start()
        stack.callback(server.stop)
        instance = Instance(
            folders[1],
            redis_url=server.url,
        ).start()
        stack.callback(instance.stop)
        games = {
            name: {
                "host_token": table.host,
                "seat_tokens": [{"seat": seat, "token": one} for seat, one in table.tokens.items()],
                "game": table.view(),
                "seat_views": [table.view(seat) for seat in table.tokens],
                "events": table.events(),
                "record": table.get("/record").json() if table.get("/record").is_success else None,
            }
            for name, table in _games(stack.enter_context(Api(instance.url))).items()
        }
        keys = _dump(Redis.from_url(server.url, decode_responses=True, protocol=2))
    frozen = {"games": games, "keys": keys}
    file.write_text(json.dumps(frozen, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    target = FIXTURES / f"{FORMAT}.json"
    if target.exists():
        raise SystemExit(f"{target} holds what a release stored. Raise FORMAT for a new one.")
    FIXTURES.mkdir(exist_ok=True)
    freeze(target)
