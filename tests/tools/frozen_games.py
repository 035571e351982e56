"""Makes the games that freeze.py saves as fixtures. Most functions return games by name."""

import json
from contextlib import contextmanager

from rednines.store.keys import Keys
from tests.support.client import BOT, HUMAN, OPEN, Table, new_key, ok
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay
from tests.support.sandbox import advance, autoplay, drop_streams, frozen
from tests.support.servers import KEY, NAMED_KEY, OTHER_KEY, rednines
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
SEARCHES = (
    "/v1/results",
    "/v1/games?metadata_name=table&metadata_value=t7",
    "/v1/games?metadata_name=match&metadata_value=8841",
)


@contextmanager
def recording(api, requests):
    """Give every write request an idempotency key, and add those that succeed to `requests`."""

    def add_key(request):
        if request.method != "GET":
            request.headers.setdefault("Idempotency-Key", new_key())

    def note(response):
        request = response.request
        if request.method != "GET" and response.is_success:
            kept = ("Authorization", "Idempotency-Key")
            requests.append(
                {
                    "method": request.method,
                    "url": request.url.raw_path.decode(),
                    "headers": {
                        one: request.headers[one] for one in kept if one in request.headers
                    },
                    "json": json.loads(request.content or "null"),
                }
            )

    usual, api.event_hooks = api.event_hooks, {"request": [add_key], "response": [note]}
    yield
    api.event_hooks = usual


def lists(api):
    return [
        [game["id"] for game in ok(api.get(f"/v1/games?{query}", auth=key))["games"]]
        for query, key in LISTS
    ]


def searches(api):
    return {url: [game["id"] for game in ok(api.get(url, auth=KEY))["games"]] for url in SEARCHES}


def deliveries(api, table):
    """List the game's failing deliveries, without the fields that vary with address or time."""
    listed = ok(api.get("/v1/deliveries", auth=KEY, params={"game_id": table.id}))["deliveries"]
    return [
        {name: value for name, value in one.items() if name not in ("host", "next_attempt_at")}
        for one in listed
    ]


def ended_by_the_service(instance):
    """Make a game that will expire, and one that the operator aborts.

    The instance must give games a short lifetime, and must be stopped before that lifetime ends.
    """
    api = instance.api
    stalled = _dealt(api, [*PLAYERS, BOT, BOT], {"rounds": 1})
    if api.release != "2.0.0":  # Since 3.0.0, a tenant's running game never expires.
        stalled.manage("/pause")
    aborted = api.create([HUMAN, BOT, BOT, BOT], OTHER_KEY)
    usual = instance.settings | {"game_ttl_seconds": None}
    done = rednines("games", "abort", "--all", "--tenant", "zenith", "--yes", **usual)
    assert done.stdout == "Aborted 1 game.\n", done.stderr
    return {"expired": stalled, "aborted by the operator": aborted}


def with_failed_webhooks(api, receiver):
    receiver.answer = lambda handler: 500 if handler.attempt.event["seq"] == 1 else 204
    table = api.create([PLAYERS[0], OPEN, OPEN, BOT], KEY, {"rounds": 1})
    table.join(KEY, external_id="u3")
    _wait_for_webhooks(api, failed=1)
    receiver.answer = lambda handler: 204
    return {"failed webhook": table}


def at_rest(api, receiver):
    """Make games in every status, with every kind of receipt (the record of an idempotency key)."""
    options = {"rounds": 1, "listed": True, "public_join": True, "sets_on_restart": True}
    waiting = api.create([PLAYERS[0], OPEN, OPEN, BOT], KEY, options, metadata={"table": "t7"})
    ana = waiting.join(KEY, external_id="u4", name="Ana")["seat"]
    _leave(waiting, ana, waiting.host)  # Since 3.0.0, she cannot leave by herself.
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
    _wait_for_webhooks(api, failed=1)  # A turn is not announced once its player has left.
    _leave(forfeited, 0)

    body = {"options": {"rounds": 1, "turn_seconds": WEEK, "manual_start": True}, "host_seat": 1}
    stopped = api.create([*PLAYERS, BOT, BOT], KEY, first_deal=QUICK_DEAL, **body)
    stopped.manage("/start")
    ok(stopped.play(0, "AS", end_turn=False))
    stopped.manage("/pause")

    seats = [PLAYERS[0], {"name": "Eve", "external_id": "u9"}, BOT, BOT]
    body = {"first_deal": QUICK_DEAL, "metadata": {"match": "8841"}}
    erased = api.create(seats, NAMED_KEY, {"rounds": 1}, **body)
    ok(erased.post("/plays", NAMED_KEY, {"cards": cards_to_lay(OUT_IN_ONE)}, seat=0))
    ok(api.post("/v1/erasures", json={"external_id": "u9"}, auth=NAMED_KEY))
    del erased.tokens[1]

    declined = api.create([HUMAN, HUMAN, BOT, BOT], options={"rounds": 1}, first_deal=QUICK_DEAL)
    ok(declined.play(0, OUT_IN_ONE))
    rematch = declined.rematch(0)
    ok(declined.send("DELETE", "/rematch", declined.tokens[1]), 204)

    shuffled = api.create([OPEN, BOT, BOT, BOT], options={"rounds": 1})
    shuffled.join(entropy="abc")
    # This changes nothing. The game counts the receipts of such requests.
    shuffled.manage("/seats/0/back")

    _wait_for_webhooks(api, failed=1)
    return {
        "forfeited": forfeited,
        "clock stopped": stopped,
        "erased": erased,
        "with a declined rematch": declined,
        "declined rematch": rematch,
        "shuffled by a player": shuffled,
        **_from_positions(api),
        **_in_the_sandbox(api),
    }


def since_rules_3(api):
    away_again = _dealt(api, [PLAYERS[0], BOT, BOT, BOT], {"rounds": 1})
    _wait_for_webhooks(api, failed=1)
    for step in ("away", "back", "away"):
        ok(away_again.post(f"/seats/0/{step}", away_again.tokens[0]))

    one_left = _dealt(api, [*PLAYERS, HUMAN, HUMAN], {"rounds": 1})
    _wait_for_webhooks(api, failed=1)
    for seat in (1, 2, 3):
        _leave(one_left, seat)
    _wait_for_webhooks(api, failed=1)

    filled = api.create([HUMAN, HUMAN, OPEN, OPEN], options={"rounds": 1, "bot_level": "easy"})
    _leave(filled, 1, filled.host)
    filled.manage("/start")
    return {"away again": away_again, "one player left": one_left, "filled with bots": filled}


def _from_positions(api):
    hands = (["9H", "QS"], ["2C", "3C"], ["4D"], ["5D", "7D"])
    seats = [{"hand": hand, "round_scores": [5 * seat]} for seat, hand in enumerate(hands)]
    position = {"seats": seats, "pile": cards_to_lay("JD"), "turn": 0}
    begun, played = (
        api.create([HUMAN, BOT, BOT, BOT], options={"rounds": 2}, position=position)
        for _ in range(2)
    )
    ok(played.play(0, "QS 9H"))
    return {"position": begun, "finished from a position": played}


def _in_the_sandbox(api):
    options = {"rounds": 1, "turn_seconds": 60, "max_timeouts": 1, "players_manage": True}
    table, played = frozen(api, **options), frozen(api, **options)
    for one in (table, played):
        ok(advance(one, 60))  # Seat 0 runs out of time, and so is away.
        ok(advance(one, 30))
        ok(one.post("/seats/1/away", one.tokens[2]))
        ok(one.post("/seats/1/back", one.tokens[1]))
        ok(advance(one, 59))
        one.manage("/pause")
        one.manage("/resume")  # The turn's last second is raised to five.
    ok(drop_streams(table), 204)
    ok(autoplay(played, until="game_end"))
    return {"frozen clock": table, "finished in the sandbox": played}


def with_a_retried_webhook(api, receiver):
    """Make a game whose first delivery was given up, retried by the tenant, and failed again."""
    receiver.answer = lambda handler: 410 if handler.attempt.event["seq"] == 1 else 204
    table = _finished(api)
    _wait_for_webhooks(api, failed=2)
    receiver.answer = lambda handler: 500
    ok(api.post("/v1/deliveries/retry", auth=KEY, params={"game_id": table.id}))
    wait_until(lambda: deliveries(api, table)[0]["attempts"] == 2, "the second attempt")
    return {"retried webhook": table}


def with_work_due(api, receiver):
    """Make games with pending work. The caller must kill the instance before it does that work."""
    receiver.answer = lambda handler: 500 if handler.attempt.event["seq"] > 2 else 204
    owed = _finished(api)
    wait_until(lambda: len(receiver.attempts_for(owed)) == 3, "a failed attempt")
    receiver.answer = lambda handler: receiver.stopped.wait() and None
    clock = _dealt(api, [PLAYERS[0], BOT, BOT, BOT], {"rounds": 1, "turn_seconds": 3})
    wait_until(lambda: receiver.attempts_for(clock), "a delivery that is under way")
    return {
        "owed webhooks": owed,
        "clock": clock,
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


def _leave(table, seat, auth=None):
    ok(table.leave(seat, auth), 204)
    del table.tokens[seat]


def _wait_for_webhooks(api, failed):
    wait_until(lambda: metric(api, "webhook_backlog") == 0, "the webhooks")
    assert metric(api, "webhook_failed") == failed
