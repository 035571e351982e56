"""What any release stored must open whole, and play on, in this one."""

import json
import time

import pytest

from rednines.settings.endpoints import parse_endpoints
from rednines.store.format import FORMAT
from rednines.table.verify import verify_record
from rednines.table.view import timestamp
from tests.support.client import BOT, OPEN, Table, code, ok
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE
from tests.support.onlooker import millis
from tests.support.receiver import Receiver, owed, webhooks
from tests.support.release import FIRST_TYPES, known_part
from tests.support.servers import KEY, TENANTS, WITHOUT_JOBS, rednines
from tests.support.waiting import wait_until
from tests.tools.freeze import FIXTURES, as_shown, repeat, restore, split_off_queues
from tests.tools.frozen_games import deliveries, lists, searches

FILES = sorted(FIXTURES.glob("*.json"))
# It was frozen before fixtures kept their requests and their due work.
FIRST = FIXTURES / "1.json"


def test_every_format_so_far_has_a_fixture():
    formats = {int(file.stem.partition("-")[0]) for file in FILES}
    assert formats == set(range(1, FORMAT + 1))


@pytest.mark.parametrize("file", sorted({*FILES} - {FIRST}), ids=lambda file: file.stem)
def test_stored_games_open_and_their_work_is_done(servers, file):
    redis, receiver = servers.redis(appendfsync="no"), servers.run(Receiver())
    frozen = _thaw(file, receiver, redis.client.time()[0] * 1000)
    keys, queues = split_off_queues(frozen["keys"])
    assert {key.rpartition(":")[2] for key in queues} >= {"clocks", "bots", "outbox", "expiry"}
    restore(redis.client, keys)
    for key, lifetime in frozen["lifetimes"].items():
        redis.client.pexpire(key, lifetime)
    settings = {"webhooks": webhooks(receiver.endpoint(types=FIRST_TYPES)), "tenants": TENANTS}
    if "rednines:secret" in keys:
        settings["secret_key"] = None
    instance = servers.instance(redis, command=WITHOUT_JOBS, **settings)
    api = instance.api

    tables = _open(api, frozen["games"])
    assert lists(api) == frozen["lists"]
    if "searches" in frozen:
        assert searches(api) == frozen["searches"]
    for one in frozen["repeats"]:
        assert known_part(repeat(api, one["request"]), one["answer"]) == one["answer"]
    _open(api, frozen["games"])

    # The queues and the jobs come only now, since their work changes the games.
    restore(redis.client, queues)
    for name, then in frozen.get("deliveries", {}).items():
        assert known_part(deliveries(api, tables[name]), then) == then
    instance.stop()
    instance = servers.instance(redis, port=instance.port, **settings)
    if any("held" in stored.get("hash", ()) for stored in keys.values()):
        assert metric(api, "clocks_held") == 1
        assert rednines("clocks", "release", redis_url=redis.url).returncode == 0
    wait_until(lambda: tables["clock"].view()["seats"][0]["timeouts"], "a timeout", 60)
    _accept_rematch(tables.pop("finished"), tables["rematch"])
    for name, table in tables.items():
        was_abandoned = frozen["games"][name]["game"]["status"] == "abandoned"
        assert _finish(table)["status"] == ("abandoned" if was_abandoned else "finished")
        verify_record(ok(table.get("/record", _manager(table))))

    wait_until(lambda: metric(api, "webhook_backlog") == 0, "the webhooks", 60)
    resent = rednines("webhooks", "resend", redis_url=redis.url, **settings)
    assert resent.stdout.count("  delivered") == 1, resent.stdout + resent.stderr
    for name, table in tables.items():
        sent = frozen["webhooks"]["delivered"][name] + _seqs(receiver.events_of(table))
        if name in ("failed webhook", "retried webhook"):
            sent.insert(0, sent.pop())  # Its first event came last, when it was sent again.
        humans = {*table.tokens, 0} if name == "forfeited" else table.tokens  # Seat 0 left on turn.
        wanted = owed(table.events(), FIRST_TYPES, humans) if _manager(table) == KEY else []
        assert sent == _seqs(wanted), name
    assert len(receiver.accepted) == len({one.id for one in receiver.accepted})
    assert metric(api, "unreadable_games") == 0
    assert '"level":"error"' not in instance.log.lower()


def test_the_first_fixture_opens_and_finishes(servers):
    frozen, redis = json.loads(_with_whole_lifetimes(FIRST.read_text("utf-8"))), servers.redis()
    restore(redis.client, split_off_queues(frozen["keys"])[0])
    api = servers.instance(redis).api
    tables = _open(api, frozen["games"])
    waiting, playing = tables["waiting"], tables["playing"]

    for query, auth in (("tenant=acme", None), ("external_id=u1&status=waiting", KEY)):
        listed = ok(api.get(f"/v1/games?{query}", auth=auth))["games"]
        assert [game["id"] for game in listed] == [waiting.id]
    create = {
        "seats": [{"name": "Zoë", "external_id": "u1"}, OPEN, OPEN, BOT],
        "options": {"rounds": 2, "listed": True, "sets_on_restart": True},
        "metadata": {"table": "t7"},
    }
    again = api.post("/v1/games", json=create, auth=KEY, headers={"Idempotency-Key": "create"})
    assert ok(again, 201)["host_token"] == waiting.host
    assert playing.play(0, OUT_IN_ONE, "play").headers["Idempotency-Replayed"] == "true"

    _accept_rematch(tables["finished"], tables["rematch"])
    for table in (waiting, playing, tables["rematch"]):
        assert _finish(table)["status"] == "finished"
        verify_record(ok(table.get("/record", table.host)))


def _thaw(file, receiver, today):
    """The fixture with this receiver as its endpoint, no back-off left, and none of its age."""
    text = _with_whole_lifetimes(file.read_text())
    urls = (json.loads(text)["webhooks"]["url"], receiver.url)
    then, now = parse_endpoints(webhooks(*(receiver.endpoint(url=url) for url in urls)))
    frozen = json.loads(text.replace(then.id, now.id))
    age = today - frozen["at"]
    for key, stored in frozen["keys"].items():
        if key.endswith(":outbox"):
            stored["zset"] = dict.fromkeys(stored["zset"], frozen["at"])
        elif key.endswith(":alarms") and "outbox" in stored["zset"]:
            stored["zset"]["outbox"] = frozen["at"]
        elif "expires" in stored.get("hash", ()):
            stored["hash"]["expires"] = str(int(stored["hash"]["expires"]) + age)
    return frozen


def _with_whole_lifetimes(text):
    """However old the fixture is by now, its unfinished games have not expired."""
    frozen = json.loads(text)
    for name, then in frozen["games"].items():
        if (game := then["game"])["status"] in ("waiting", "playing"):
            stored = millis(game["expires_at"])
            moved = stored + int(time.time() * 1000) - millis(game["created_at"])
            frozen["games"][name] = _replaced(then, timestamp(stored), timestamp(moved))
            (key,) = [key for key in frozen["keys"] if key.endswith(f":game:{game['id']}")]
            frozen["keys"][key] = _replaced(frozen["keys"][key], str(stored), str(moved))
            for one in frozen.get("repeats", ()):
                if f'"id": "{game["id"]}"' in json.dumps(one["answer"]):
                    one["answer"] = _replaced(one["answer"], timestamp(stored), timestamp(moved))
    return json.dumps(frozen)


def _replaced(document, old, new):
    return json.loads(json.dumps(document).replace(old, new))


def _open(api, games):
    """Each game must look as it did to the release that stored it."""
    statuses = {then["game"]["status"] for then in games.values()}
    assert statuses == {"waiting", "playing", "finished", "abandoned"}
    tables = {name: Table(api, then) for name, then in games.items()}
    for name, then in games.items():
        assert known_part(as_shown(tables[name]), then) == then, name
        if then["record"]:
            verify_record(then["record"])
            verify_record(as_shown(tables[name])["record"])  # with the places that it has now
    return tables


def _accept_rematch(finished, rematch):
    rematch.tokens[1] = ok(finished.post("/rematch", finished.tokens[1]))["token"]


def _manager(table):
    is_acmes = table.get(auth=KEY, seat=0).status_code in (200, 409)  # 409: the player has left
    return KEY if is_acmes else table.host


def _finish(table):
    """Do whatever the game waits for, until it is over."""
    while (game := table.view())["status"] in ("waiting", "playing"):
        hold, seats = (game["hold"] or {}).get("reason"), game["seats"]
        if game["status"] == "waiting":
            ok(table.post("/start", table.host))
        elif hold in ("paused", "break"):
            ok(table.post("/resume", table.host))
        elif away := [seat["seat"] for seat in seats if seat["away"]]:
            ok(table.post(f"/seats/{away[0]}/back", table.host))
        elif (turn := game["round"]["turn"]) in table.tokens:
            view = table.view(turn)
            play = table.play(turn, view["you"]["suggested"], expected_version=game["version"])
            # Its clock may have run out meanwhile.
            assert play.is_success or code(play) in ("stale_version", "game_not_playing")
        else:
            ok(table.get(auth=table.host, after_version=game["version"], wait=10))
    return game


def _seqs(events):
    return [event["seq"] for event in events]
