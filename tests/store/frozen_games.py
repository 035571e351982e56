"""The games that `freeze` keeps. Each function returns some, by name."""

import json

from rednines.store.keys import Keys
from tests.support.client import BOT, HUMAN, OPEN, Api, Table, new_key, ok
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import KEY, OTHER_KEY
from tests.support.waiting import wait_until

WEEK = 604800
PLAYERS = [{"name": "Zoë", "external_id": "u1"}, {"name": "李", "external_id": "u2"}]
LISTS = (
    ("tenant=acme", None),
    ("limit=100", KEY),
    ("limit=100", OTHER_KEY),
    ("status=playing", KEY),
    ("external_id=u1", KEY),
    ("external_id=u2&status=finished", KEY),
)


class Recorder(Api):
    """Gives every change an idempotency key, and notes those that succeed in `requests`."""

    def __init__(self, url, requests, release=None):
        super().__init__(url)
        self.release = release
        self._requests = requests
        self.event_hooks = {"request": [self._add_key], "response": [self._note]}

    def _add_key(self, request):
        if request.method != "GET":
            request.headers.setdefault("Idempotency-Key", new_key())

    def _note(self, response):
        request = response.request
        if request.method != "GET" and response.is_success:
            kept = ("Authorization", "Idempotency-Key")
            self._requests.append(
                {
                    "method": request.method,
                    "url": request.url.raw_path.decode(),
                    "headers": {
                        one: request.headers[one] for one in kept if one in request.headers
                    },
                    "json": json.loads(request.content or "null"),
                }
            )


def lists(api):
    return [
        [game["id"] for game in ok(api.get(f"/v1/games?{query}", auth=key))["games"]]
        for query, key in LISTS
    ]


def with_failed_webhooks(api, receiver):
    receiver.answer = lambda handler: 500 if handler.attempt.event["seq"] == 1 else 204
    table = api.create([PLAYERS[0], OPEN, OPEN, BOT], KEY, {"rounds": 1})
    table.join(KEY, external_id="u3")
    _wait_for_webhooks(api, failed=1)
    receiver.answer = lambda handler: 204
    return {"failed webhook": table}


def at_rest(api, receiver):
    """Every status, and every kind of receipt."""
    options = {"rounds": 1, "listed": True, "public_join": True, "sets_on_restart": True}
    waiting = api.create([PLAYERS[0], OPEN, OPEN, BOT], KEY, options, metadata={"table": "t7"})
    _leave(waiting, waiting.join(KEY, external_id="u4", name="Ana")["seat"])
    waiting.join(entropy="abc", name="李")

    vacated = api.create([HUMAN, OPEN, OPEN, BOT], options={"rounds": 1, "listed": True})
    _leave(vacated, 0)

    started = api.create([HUMAN, OPEN, OPEN, BOT], OTHER_KEY, {"rounds": 1})
    ok(started.post("/start", started.host))

    options = {"rounds": 2, "turn_seconds": WEEK, "auto_pass": True}
    playing = _dealt(api, [HUMAN, *PLAYERS, BOT], options)
    ok(playing.play(0, OUT_IN_ONE))
    playing.tokens[1] = ok(playing.post("/seats/1/token", KEY))["token"]
    _leave(playing, 2)
    ok(playing.play(1, playing.view(1)["you"]["playable"][:1], end_turn=False))

    finished = _finished(api)
    answer = ok(finished.post("/rematch", finished.tokens[0]))
    created = {"game": answer["game"], "host_token": finished.host, "seat_tokens": [answer]}

    abandoned = api.create([HUMAN, BOT, BOT, BOT])
    abandoned.take_turn()
    _leave(abandoned, 0)
    _wait_for_webhooks(api, failed=1)
    return {
        "waiting": waiting,
        "vacated": vacated,
        "started early": started,
        "playing": playing,
        "finished": finished,
        "rematch": Table(api, created),
        "abandoned": abandoned,
    }


def since_format_2(api, redis):
    archived = _finished(api, sealed=True, rematch=False, hints=True)

    options = {"rounds": 1, "auto_start": False, "players_manage": True, "max_timeouts": 100}
    ready = api.create([*PLAYERS, BOT, BOT], KEY, options)
    ok(ready.post("/ready", ready.tokens[0], {"entropy": "xyz"}))
    ok(api.patch(ready.path, auth=KEY, json={"listed": True}))

    paused = _dealt(api, [*PLAYERS, BOT, BOT], {"rounds": 1, "turn_seconds": WEEK})
    ok(paused.post("/seats/1/away", paused.tokens[1]))
    ok(paused.post("/pause", KEY))

    away = _dealt(api, [HUMAN, BOT, BOT, BOT], {"rounds": 1, "bot_delay_ms": 1})
    ok(away.post("/seats/0/away", away.host))

    in_break = _dealt(api, [*PLAYERS, BOT, BOT], {"rounds": 2, "break_seconds": 600})
    ok(in_break.play(0, OUT_IN_ONE))
    ok(in_break.post("/ready", in_break.tokens[1]))

    aborted = _dealt(api, [*PLAYERS, BOT, BOT], {"rounds": 1})
    ok(aborted.post("/abort", KEY))

    keys = [Keys("rednines").of_game(one.id).game(one.id) for one in (archived, aborted)]
    wait_until(lambda: all(redis.client.hexists(key, "archive") for key in keys), "the archives")
    _wait_for_webhooks(api, failed=1)
    return {
        "archived": archived,
        "ready": ready,
        "paused": paused,
        "away": away,
        "in a break": in_break,
        "aborted": aborted,
    }


def since_format_3(api):
    forfeited = _dealt(api, [*PLAYERS, BOT, BOT], {"rounds": 1})
    _leave(forfeited, 0)

    body = {"options": {"rounds": 1, "turn_seconds": WEEK, "manual_start": True}, "host_seat": 1}
    stopped = api.create([*PLAYERS, BOT, BOT], KEY, first_deal=QUICK_DEAL, **body)
    stopped.manage("/start")
    ok(stopped.play(0, "AS", end_turn=False))
    stopped.manage("/pause")
    _wait_for_webhooks(api, failed=1)
    return {"forfeited": forfeited, "clock stopped": stopped}


def with_work_due(api, receiver):
    """The instance must be killed at once, before it does this work."""
    receiver.answer = lambda handler: 500 if handler.attempt.event["seq"] > 2 else 204
    owed = _finished(api)
    wait_until(lambda: len(receiver.attempts_for(owed)) == 3, "a failed attempt")
    receiver.answer = lambda handler: 500
    return {
        "owed webhooks": owed,
        "clock": _dealt(api, [PLAYERS[0], BOT, BOT, BOT], {"rounds": 1, "turn_seconds": 3}),
        "bots": api.create([BOT] * 8, options={"rounds": 12}),
    }


def _dealt(api, seats, options):
    if api.release != "1.0.0":  # These were the defaults until 2.0.0.
        options = {"sealed": False, "rematch": True} | options
    return api.create(seats, KEY, options, first_deal=QUICK_DEAL, seed="00" * 32)


def _finished(api, **options):
    table = _dealt(api, [*PLAYERS, BOT, BOT], {"rounds": 1} | options)
    ok(table.play(0, OUT_IN_ONE))
    return table


def _leave(table, seat):
    ok(table.leave(seat), 204)
    del table.tokens[seat]


def _wait_for_webhooks(api, failed):
    wait_until(lambda: metric(api, "webhook_backlog") == 0, "the webhooks")
    assert metric(api, "webhook_failed") == failed
